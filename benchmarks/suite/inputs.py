"""Copies of a stream in each format. They take some GB, and are kept in `.cache/bench`."""

import csv
import json
import shutil
from functools import cached_property
from itertools import islice
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import xxhash
from xopen import xopen

from benchmarks.streams import STARS, read
from benchmarks.suite.peers import vowpal

KEPT = Path(__file__).parents[2] / ".cache" / "bench"
_FRESH_IDS = "review_id", "reviewer_id"


class Input:
    """Copies, one after another, of a stream or its `first` reviews. Each has fresh review and
    reviewer ids.
    """

    def __init__(self, stream, copies=1, first=None):
        self.originals, self._copies = list(islice(read(stream), first)), copies
        self.count, self.stars = copies * len(self.originals), STARS[stream]
        self.scale = f"1:{self.stars}"
        self.name = f"`{stream}`" + (f" × {copies}" if copies > 1 else "")
        content = xxhash.xxh32_hexdigest(json.dumps(self.originals).encode())
        self._stem = f"{stream}-{copies}-{content}"

    @property
    def streamed(self):
        """The flags with which a dump is read straight through."""
        return "--order", "file", "--scale", self.scale

    @cached_property
    def jsonl(self):
        return self._kept("jsonl", self._write_jsonl)

    @cached_property
    def gzip(self):
        return self._kept("jsonl.gz", self._write_gzip)

    @cached_property
    def csv(self):
        return self._kept("csv", self._write_csv)

    @cached_property
    def parquet(self):
        return self._kept("parquet", self._write_parquet)

    @cached_property
    def vowpal(self):
        return self._kept("vw", lambda path: vowpal.write(path, self._each_copy(), self.stars))

    def _kept(self, suffix, write):
        path = KEPT / f"{self._stem}.{suffix}"
        if not path.exists():
            KEPT.mkdir(parents=True, exist_ok=True)
            write(unfinished := path.with_name(f"unfinished-{path.name}"))
            unfinished.rename(path)
        return path

    def _each_copy(self):
        for copy in range(self._copies):
            yield [r | {key: f"{copy}-{r[key]}" for key in _FRESH_IDS} for r in self.originals]

    def _columns(self):
        return list({key: None for review in self.originals for key in review})

    def _write_jsonl(self, path):
        with path.open("w") as file:
            for reviews in self._each_copy():
                file.writelines(f"{json.dumps(review)}\n" for review in reviews)

    def _write_gzip(self, path):
        with self.jsonl.open("rb") as plain, xopen(path, "wb") as packed:
            shutil.copyfileobj(plain, packed)

    def _write_csv(self, path):
        with path.open("w", newline="", encoding="utf-8") as file:
            writer = csv.DictWriter(file, self._columns())
            writer.writeheader()
            for reviews in self._each_copy():
                writer.writerows(reviews)

    def _write_parquet(self, path):
        tables = [
            pa.table({key: [review.get(key) for review in reviews] for key in self._columns()})
            for reviews in self._each_copy()
        ]
        pq.write_table(pa.concat_tables(tables), path)
