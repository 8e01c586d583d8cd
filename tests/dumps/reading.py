"""Short ways for tests to write and read dumps."""

import csv
import io
import json
from pathlib import Path
from typing import NamedTuple

from producers.dump.reader import Dump, Reading
from producers.scale import Scale

FORMATS = Path(__file__).with_name("formats")


class Read(NamedTuple):
    reviews: list
    rejects: list
    dump: Dump

    def column(self, field):
        return [getattr(review, field) for review in self.reviews]


def read(*names, scale=None, **reading):
    rejects = []
    reading = Reading(scale=scale and Scale.parse(scale), **reading)
    with Dump(list(map(str, names)), reading, rejects.append) as dump:
        return Read([row.review() for rows in dump.chunks() for row in rows], rejects, dump)


def as_json_lines(records):
    return "".join(json.dumps(record) + "\n" for record in records)


def as_csv(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue()
