from collections import deque, namedtuple

from hypothesis import given
from hypothesis import strategies as st

from worker.live.merge import Lane, merge

Record = namedtuple("Record", "timestamp lane offset")


@given(st.lists(st.lists(st.integers(0, 9)).map(sorted), max_size=4), st.randoms())
def test_records_come_oldest_first_in_whatever_order_they_are_fetched(partitions, rng):
    logs = [
        [Record(time, number, offset) for offset, time in enumerate(times)]
        for number, times in enumerate(partitions)
    ]
    lanes, taken = [Lane(0, end=len(log)) for log in logs], []
    while behind := [number for number, lane in enumerate(lanes) if lane.fetched_to < lane.end]:
        number = rng.choice(behind)
        lane = lanes[number]
        fetched = logs[number][lane.fetched_to :][: rng.randint(1, 4)]
        lane.records += fetched
        lane.fetched_to += len(fetched)
        taken += merge(lanes)
    assert taken == sorted(record for log in logs for record in log)


def test_the_next_offset_is_that_of_the_first_record_not_taken():
    lane = Lane(9, end=9, records=deque([Record(0, 0, 4), Record(0, 0, 7)]))
    assert [lane.next_offset for _ in merge([lane])] == [7, 9]
