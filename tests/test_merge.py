from collections import namedtuple

from hypothesis import given
from hypothesis import strategies as st

from worker.live.merge import Lane, merge
from worker.offsets import Mark, Place

Record = namedtuple("Record", "timestamp lane offset leader_epoch", defaults=[0])
NOW = 100


def lane_of(*records):
    lane = Lane(Place(0), end=9)
    lane.fill(records, fetched_to=9)
    return lane


@given(st.lists(st.lists(st.integers(0, 9)).map(sorted), max_size=4), st.randoms())
def test_records_come_oldest_first_in_whatever_order_they_are_fetched(partitions, rng):
    logs = [
        [Record(time, number, offset) for offset, time in enumerate(times)]
        for number, times in enumerate(partitions)
    ]
    lanes, taken = [Lane(Place(0), end=len(log)) for log in logs], []
    while behind := [number for number, lane in enumerate(lanes) if lane.fetched_to < lane.end]:
        number = rng.choice(behind)
        lane = lanes[number]
        fetched = logs[number][lane.fetched_to :][: rng.randint(1, 4)]
        lane.fill(fetched, lane.fetched_to + len(fetched))
        taken += merge(lanes, NOW)
    assert taken == sorted(record for log in logs for record in log)


def test_a_record_from_the_future_does_not_hold_up_its_partition():
    lanes = [lane_of(Record(2**62, 0, 0), Record(1, 0, 1)), lane_of(Record(2, 1, 0))]
    assert [record.timestamp for record in merge(lanes, NOW)] == [2**62, 1, 2]


def test_the_place_is_that_of_the_first_record_not_taken():
    lane = lane_of(Record(0, 0, 4), Record(0, 0, 7, leader_epoch=1))
    assert [lane.place for _ in merge([lane], NOW)] == [(7, Mark(4, 0)), (9, Mark(7, 1))]


def test_the_last_record_read_is_fetched_again_and_not_taken_again():
    start = Place(6, Mark(4, 0))
    lane = Lane(start, end=9)
    assert (lane.fetched_to, lane.place) == (4, start)
    assert not lane.fill([Record(0, 0, 4, leader_epoch=1)], 5)
    assert lane.fill([Record(0, 0, 4), Record(0, 0, 8)], 9)
    assert [record.offset for record in merge([lane], NOW)] == [8]
