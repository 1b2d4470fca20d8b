"""An n-gram's hash mixes in one token id at a time, and keeps the top bits.

Checkpoints hold these hashes, so the constants cannot change.
"""

import numpy as np

MIXER, HASH_BITS = np.uint64(0x9E3779B97F4A7C15), 31
UNUSED_BITS = np.uint64(64 - HASH_BITS)
