"""`replay --model`, on synthetic reviews."""

import random

import pytest
from msgspec.structs import replace

from model_store import model_file
from producers.events import Review
from producers.synthetic import synthetic_reviews
from tests.driving import feed, in_process, in_process_json, new_engine, write_dump
from worker.upkeep.checked_file import load

DAY_S = 86_400


def history(timed):
    """With copies, reused ids, bad rows, and stars that come late, too late or never."""
    rng, rows = random.Random(0), []
    for number, review in enumerate(synthetic_reviews(600)):
        time_s = 1.6e9 + number * DAY_S / 10 if timed else None
        earlier = replace(rng.choice(rows or [review]), timestamp=time_s)
        rows.append(replace(review, timestamp=time_s, signals={"n": number % 7}))
        match number % 10:
            case 1 | 2:
                rows[-1].rating = None
            case 3 | 4:
                rows.append(replace(earlier, rating=2.0))
            case 5:
                rows.append(replace(earlier, review_id=f"copy-{number}"))
            case 6:
                rows.append(replace(earlier, reviewer_id="another", text=f"Other {number}"))
            case 7 if number % 200 == 7:
                rows[-1].rating = 9.0
    return rows


@pytest.mark.parametrize(
    ("timed", "options"),
    [(True, []), (True, ["--delay", "3d"]), (False, ["--order", "file", "--learner", "paper"])],
)
def test_going_on_from_a_file_gives_exactly_what_one_run_gives(tmp_path, timed, options):
    def replay(name, rows, *more):
        dump, written = write_dump(tmp_path / f"{name}.jsonl", rows), tmp_path / f"{name}.csv"
        summary = in_process_json("replay", dump, *options, *more, "--predictions", written)
        # An id that the reader makes comes from its file, so each line is compared without it.
        return summary, [line.partition(",")[2] for line in written.read_text().splitlines()[1:]]

    rows, one, pieces = history(timed), tmp_path / "one.model", tmp_path / "pieces.model"
    whole, predictions = replay("whole", rows, "--scale", "1:5", "--save", one)
    _, first = replay("first", rows[:300], "--scale", "1:5", "--save", pieces)
    _, second = replay("second", rows[300:500], "--model", pieces, "--save", pieces)
    summary, third = replay("third", rows[500:], "--model", pieces, "--save", pieces)

    assert all(whole[count] for count in ("repeats", "rejected", "pending"))
    assert whole["expired" if timed else "copies"]
    assert summary == whole
    assert first + second + third == predictions
    (header, terms), (same_header, same_terms) = (load(path).store.load() for path in (one, pieces))
    assert header == same_header
    assert (terms == same_terms).all()


def test_a_dump_again_adds_nothing_and_other_settings_are_refused(tmp_path):
    rows = [Review(f"r{n}", "ann", text="Fine", timestamp=1.6e9 + n, rating=3) for n in range(9)]
    dump, model = write_dump(tmp_path / "d.jsonl", rows), tmp_path / "m"
    before = in_process_json("replay", dump, "--scale", "1:10", "--save", model)
    again = in_process_json("replay", dump, "--model", model)
    assert (again["scale"], again["rmse"], again["copies"]) == ("1:10", before["rmse"], 9)
    for options, says in [
        (["--scale", "1:5"], "made with --scale 1:10 (not 1:5)"),
        (["--report", tmp_path / "r.html"], "takes no --model"),
        (["--predictions", model], "is part of the input"),
    ]:
        assert says in in_process("replay", dump, "--model", model, *options, fails=True)


def test_a_live_models_halves_wait_on_the_dumps_clock(tmp_path):
    engine = new_engine()
    feed(engine, [Review("met", text="Good"), Review("never", text="Bad")], times_s=[2e9, 2e9])
    with (tmp_path / "m").open("wb") as file:
        model_file.save(engine.store, file)
    rows = [
        Review("met", timestamp="2020-01-01", rating=5),
        Review("b", text="x", timestamp="2021-01-01"),
    ]
    found = in_process_json(
        "replay", write_dump(tmp_path / "d.jsonl", rows), "--model", tmp_path / "m"
    )
    assert [found[count] for count in ("rated", "expired", "pending")] == [1, 1, 1]
