"""The GPU tests, then the speed benchmark on the GPU. It needs pytest, and not gradio.

PYTHONPATH=core python -m benchmarks.gpu --data FOLDER
"""

import subprocess
import sys

from benchmarks import speed
from sentilab.nn import devices

if __name__ == "__main__":
    if (device := devices.choose().type) == "cpu":
        sys.exit(f"There is no GPU: {devices.unavailable('cuda')}.")
    tests = subprocess.run([sys.executable, "-m", "pytest", "tests/gpu", "--noconftest"])
    speed.main([*sys.argv[1:], "--device", device])
    sys.exit(tests.returncode)
