import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from producers.scale import Scale
from worker.rolling import over_sums
from worker.scoreboard import SHAPE, Scoreboard
from worker.tally import OUTCOME


@given(st.lists(st.lists(st.just(0.0) | st.floats(-9, 9), max_size=8), max_size=6))
def test_a_window_has_the_error_of_all_of_its_stars_and_an_empty_one_has_none(batches):
    boards = np.zeros((len(batches), *SHAPE))
    for board, errors in zip(boards, batches, strict=True):
        outcomes = np.zeros(len(errors), OUTCOME)
        outcomes["predicted_rating"], outcomes["reviewer_history"] = errors, range(len(errors))
        Scoreboard(board).add(outcomes, Scale(-9, 9))
    window = over_sums(boards)

    every = np.array([error for errors in batches for error in errors])
    assert window.rated == len(every)
    if len(every):
        assert window.mae == pytest.approx(np.mean(abs(every)), abs=1e-9)
        assert window.rmse == pytest.approx(np.sqrt(np.mean(every**2)), abs=1e-9)
        assert window.text_rating.rmse == 0  # only exact hits
    else:
        assert (window.mae, window.rmse, window.star_mae, window.gain) == (None,) * 4
