"""`sentilab predict` on files of 100,000 and 1,000,000 sentences: seconds and peak memory."""

import os
import subprocess
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from benchmarks import common

SIZES = 100_000, 1_000_000


def write(folder, rows, file):
    import pandas as pd

    texts = common.load(folder, "sst5/train").texts
    frame = pd.DataFrame({"id": range(rows), "text": (texts * (rows // len(texts) + 1))[:rows]})
    if file.suffix == ".jsonl":
        frame.to_json(file, orient="records", lines=True)
    else:
        getattr(frame, f"to_{file.suffix[1:]}")(file, index=False)


def score(file, model):
    """The command's peak memory in GB."""
    arguments = "predict", "--file", file, "--output", file.with_stem("out"), "--model", model
    process = subprocess.Popen(
        [sys.executable, "-m", "sentilab", *arguments],
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    )
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0
    return usage.ru_maxrss / (1e9 if sys.platform == "darwin" else 1e6)


if __name__ == "__main__":
    options = common.parser(__doc__)
    options.add_argument("--model", default="sakcnn-en")
    chosen, rows = options.parse_args(), []
    # Files are made elsewhere, since a child's peak memory starts from its parent's.
    with tempfile.TemporaryDirectory() as scratch, ProcessPoolExecutor(1) as maker:
        for suffix in ".csv", ".jsonl", ".parquet":
            rows.append([f"`{suffix}`"])
            for size in SIZES:
                maker.submit(
                    write, chosen.data, size, file := Path(scratch, f"in{suffix}")
                ).result()
                peak, seconds = common.timed(score, file, chosen.model)
                rows[-1].append(f"{seconds:.1f} s, {peak:.2f} GB")
    print(common.table([chosen.model, *(f"{size:,} rows" for size in SIZES)], rows))
