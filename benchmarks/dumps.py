"""`replay` on each kind of dump, small and large: python -m benchmarks.dumps STREAM SCALE

The large input is ten shuffled copies of the stream, with fresh review and reviewer ids in each.
"""

import csv
import json
import shutil
import statistics
import sys
import tempfile
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
from xopen import xopen

from benchmarks.measure import RUNS, starcast, write_copies


def write_formats(path):
    with path.open() as lines:
        reviews = list(map(json.loads, lines))
    with path.with_suffix(".csv").open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, list({key: None for r in reviews for key in r}))
        writer.writeheader()
        writer.writerows(reviews)
    pq.write_table(pa.Table.from_pylist(reviews), path.with_suffix(".parquet"))
    with path.open("rb") as plain, xopen(path.with_suffix(".gz"), "wb", compresslevel=1) as packed:
        shutil.copyfileobj(plain, packed)


def main(stream, scale, folder):
    starcast("demo", "--count", 1)  # compiles the model
    path = folder / "reviews.jsonl"
    cases = {
        "--order file --scale": [path, "--order", "file", "--scale", scale],
        "no flags": [path],
        "gzip": [path.with_suffix(".gz")],
        "CSV": [path.with_suffix(".csv")],
        "Parquet": [path.with_suffix(".parquet")],
        "--delay 3d": [path, "--delay", "3d"],
        "--predictions": [path, "--predictions", folder / "predictions.jsonl"],
        "--report": [path, "--report", folder / "report.html"],
    }
    for copies in (1, 10):
        count = write_copies(stream, copies, path, shuffled=True)
        write_formats(path)
        for case, arguments in cases.items():
            runs = [starcast("replay", *arguments) for _ in range(RUNS)]
            times_s, peaks_mb = zip(*runs, strict=True)
            time_s, peak_mb = statistics.median(times_s), max(peaks_mb)
            print(
                f"{case:<22}{count:>10,} reviews {time_s:>6.1f} s {peak_mb:>6,.0f} MB", flush=True
            )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(prefix="starcast-") as scratch:
        main(sys.argv[1], sys.argv[2], Path(scratch))
