"""The one reader of dumps."""

import logging
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from itertools import chain, compress, islice
from typing import Self

import numpy as np
from numpy.typing import NDArray

from producers.dump import layouts
from producers.dump.columns import Overrides
from producers.dump.files import open_files
from producers.dump.identity import Identities, Seen
from producers.dump.order import by_time, keys_of
from producers.dump.remarks import Reject, Remarks
from producers.dump.row import Row
from producers.dump.rows import TableReader
from producers.dump.scales import MAX_STRAY_SHARE, infer_scale
from producers.dump.spool import Spool
from producers.dump.times import with_times
from producers.errors import BadRow, InputError
from producers.scale import Scale

log = logging.getLogger(__name__)

# In file order, the scale is inferred from this many chunks.
CHUNKS_AHEAD = 16

Stars = NDArray[np.float64]  # NaN for none


@dataclass(frozen=True)
class Reading:
    """What the user says of a dump. The rest is inferred."""

    columns: Overrides = field(default_factory=dict)
    scale: Scale | None = None
    by_time: bool = True
    date_order: str | None = None
    encoding: str | None = None
    seen: Seen = field(default_factory=Seen)


class Dump:
    """Files, folders, URLs or `-`, as one stream of reviews.

    Entering it reads as far as is needed to know the `scale` and the `order`, which by time is to
    the end. `chunks` can then be read once.
    """

    scale: Scale
    order: str
    length: int | None = None  # rows in the chunks, if that is known ahead

    def __init__(
        self,
        names: Sequence[str],
        reading: Reading,
        on_reject: Callable[[Reject], None] = lambda _: None,
        on_read: Callable[[int], object] = lambda _: None,
    ) -> None:
        self._names, self._reading, self._on_read = names, reading, on_read
        self._remarks = Remarks(on_reject)
        trust_ids = "review_id" in reading.columns
        self._identities = Identities(self._remarks, reading.seen, trust_ids=trust_ids)
        self._stack = ExitStack()
        self.files: list[str] = []
        self.accepted = self._found = self._strays = 0

    @property
    def rejected(self) -> int:
        return self._remarks.rejected

    @property
    def copies(self) -> int:
        return self._remarks.copies

    def __enter__(self) -> Self:
        with ExitStack() as stack:
            chunks = stack.enter_context(closing(self._read()))
            if self._reading.by_time:
                self._chunks = self._by_time(chunks, stack.enter_context(closing(Spool())))
            else:
                self._chunks = self._in_file_order(chunks)
            self._stack = stack.pop_all()
        log.info("order: %s", self.order)
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    def chunks(self) -> Iterator[list[Row]]:
        for chunk in self._chunks:
            if rows := self._on_scale(chunk):
                yield rows
        self._remarks.check()

    def seen(self) -> Seen:
        return self._identities.seen()

    def _read(self) -> Generator[list[Row]]:
        reading, remarks = self._reading, self._remarks
        for source in open_files(self._names):
            self.files.append(source.name)
            for table in layouts.tables(source, reading.columns, reading.encoding):
                reader = TableReader(source, table, reading.columns, remarks)
                timed = with_times(reader.chunks(), reading.date_order, remarks)
                for chunk in filter(None, self._identities.of_table(timed)):
                    self._found += len(chunk)
                    self._on_read(len(chunk))
                    yield chunk
                remarks.check(reader.file)
        if not (self._found or self.copies):
            raise InputError(f"found no reviews in {', '.join(self.files[:3])}")

    def _by_time(self, chunks: Iterable[list[Row]], spool: Spool) -> Iterator[list[Row]]:
        pieces = [keys_of([])]
        for chunk in chunks:
            spool.add(chunk)
            pieces.append(keys_of(chunk))
        keys = np.concatenate(pieces)
        self._settle_scale(keys["star"])
        stray = self._are_strays(keys["star"])
        kept = np.flatnonzero(~stray)
        numbers, self.order = by_time(keys[kept])
        self.length = len(kept)
        # The strays come first, so that a wrong scale stops the work before any is done.
        return spool.drain(np.concatenate([np.flatnonzero(stray), kept[numbers]]))

    def _in_file_order(self, chunks: Iterator[list[Row]]) -> Iterator[list[Row]]:
        ahead = deque(islice(chunks, 1 if self._reading.scale else CHUNKS_AHEAD))
        self._settle_scale(_stars(chain.from_iterable(ahead)))
        self.order = "as in the file"
        return chain((ahead.popleft() for _ in range(len(ahead))), chunks)

    def _settle_scale(self, stars: Stars) -> None:
        self.scale = self._reading.scale or infer_scale(stars)
        if not self._reading.scale:
            rated = np.count_nonzero(~np.isnan(stars))
            log.info("scale: %s, from %s ratings; --scale overrides it", self.scale, f"{rated:,}")

    def _are_strays(self, stars: Stars) -> NDArray[np.bool_]:
        return (stars < self.scale.low) | (stars > self.scale.high)

    def _on_scale(self, rows: list[Row]) -> list[Row]:
        if (stray := self._are_strays(_stars(rows))).any():
            self._reject_strays(list(compress(rows, stray)))
            rows = list(compress(rows, ~stray))
        self.accepted += len(rows)
        return rows

    def _reject_strays(self, rows: list[Row]) -> None:
        for row in rows:
            reason = f"rating {row.rating:g} is off the scale {self.scale}"
            self._remarks.reject_row(row, BadRow(reason, f"{self.scale} is not the file's --scale"))
        self._strays += len(rows)
        if self._reading.by_time:
            self._remarks.check()
        elif not self._reading.scale and self._strays > max(2, MAX_STRAY_SHARE * self._found):
            raise InputError(
                f"{self._strays:,} ratings are off the scale {self.scale} that the first ones "
                "suggested; give the scale, as in --scale 1:10"
            )


def _stars(rows: Iterable[Row]) -> Stars:
    return np.array([row.rating for row in rows], float)
