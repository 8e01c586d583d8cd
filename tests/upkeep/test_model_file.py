import io
import zipfile

import msgspec
import numpy as np
import pytest

from model_store import model_file
from model_store.contract import Commit, Waiting, fingerprint
from model_store.errors import StoreError
from model_store.memory import MemoryStore
from producers.events import Review
from tests.driving import error_of, feed, new_engine, starcast, starcast_json
from tests.dumps.reading import FORMATS
from tests.test_engine import everything_in, untidy_stream
from worker.predictor import Predictor
from worker.upkeep.checked_file import load


@pytest.fixture(scope="module")
def saved():
    engine, (events, times_s), file = new_engine(), untidy_stream(300, seed=2), io.BytesIO()
    feed(engine, events, times_s=times_s)
    model_file.save(engine.store, file)
    return file.getvalue(), everything_in(engine.store, events), events


def test_a_model_file_holds_the_whole_model(saved, tmp_path):
    data, everything, events = saved
    (tmp_path / "m").write_bytes(data)
    assert everything_in(load(tmp_path / "m").store, events) == everything


def test_a_file_that_is_damaged_cut_short_or_newer_is_refused(saved, tmp_path):
    data, path, middle = saved[0], tmp_path / "m", len(saved[0]) // 2
    # One flipped bit may inflate to the very same bytes, as the table is mostly alike.
    overwritten = data[:middle] + bytes(range(64)) + data[middle + 64 :]
    for damaged in overwritten, data[:middle], b"":
        path.write_bytes(damaged)
        with pytest.raises(StoreError, match="not a model file, or is damaged"):
            load(path)
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("format", "3")
    with pytest.raises(StoreError, match=r"has format 3.*upgrade"):
        load(path)


def test_rows_of_the_wrong_size_never_reach_the_kernel():
    header, table = new_engine().store.load()
    for stored, row in [
        ((header, table[:8]), None),
        ((header._replace(shared_row=b"1234"), table), None),
        ((header, table), b"1234"),
    ]:
        store = MemoryStore()
        store.create(*stored)
        store.commit(Commit(stored[0], rows={"products": {"p": row}}))
        with pytest.raises(StoreError, match="do not fit"):
            Predictor.latest(store, [Review("", product_id="p")])


NAN = np.full(14, np.nan, np.float32).tobytes()  # of a product's size
SHORT = msgspec.msgpack.encode([None, ["r", "", "", None, None], bytes(8)])


@pytest.mark.parametrize(
    ("change", "says"),
    [
        ({"rows": {"signals": {"s": b"1234"}}}, "rows do not fit"),
        ({"rows": {"products": {"p": NAN}}}, "not a finite number"),
        ({"started_waiting": {fingerprint("r"): Waiting(0, SHORT)}}, "do not fit its scale"),
        ({"learned": [b"short"]}, "fingerprint has the wrong size"),
        ({"settings": b'{"dimensions": 4}'}, "terms do not fit"),
        ({"settings": b'{"learner": "other"}'}, "adaptive or paper"),
        ({"tally": b"[]"}, "Expected `object`"),
    ],
)
def test_a_file_with_good_checksums_and_bad_contents_is_refused(tmp_path, change, says):
    store = new_engine().store
    header = store.header()
    in_header = change.keys() <= set(header._fields)
    store.commit(Commit(header._replace(**change)) if in_header else Commit(header, **change))
    with (tmp_path / "m").open("wb") as file:
        model_file.save(store, file)
    with pytest.raises(StoreError, match=f"is damaged .*{says}"):
        load(tmp_path / "m")


def test_a_file_that_unpacks_to_too_much_is_refused_unread(saved, tmp_path, monkeypatch):
    (tmp_path / "m").write_bytes(saved[0])
    monkeypatch.setattr(model_file, "MAX_UNPACKED_BYTES", 1 << 20)
    with pytest.raises(StoreError, match="unpacks to over"):
        load(tmp_path / "m")


def test_predict_explains_from_the_file_that_replay_saved(tmp_path):
    path = tmp_path / "shop.model"
    starcast_json("replay", FORMATS / "yelp.json", "--save", path)
    done = starcast("predict", "-", "--model", path, input="so \x1b]0;good\x07 it is")
    assert "baseline" in done.stdout
    assert "so  ]0;good  it is" in done.stdout
    assert "No such file" in error_of(starcast("predict", "x", "--model", tmp_path / "none"))
