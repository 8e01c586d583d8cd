import logging

import pytest


@pytest.fixture
def save(tmp_path):
    def save(content, name="reviews.txt"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save


@pytest.fixture(autouse=True)
def _remarks_are_kept(caplog):
    caplog.set_level(logging.INFO)
