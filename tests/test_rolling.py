import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from worker.rolling import RollingError
from worker.tally import OUTCOME


@given(st.lists(st.lists(st.just(0.0) | st.floats(-9, 9), max_size=8), max_size=6))
def test_the_rolling_error_is_that_of_the_latest_stars(batches):
    rolling = RollingError(window=5)
    for errors in batches:
        outcomes = np.zeros(len(errors), OUTCOME)
        outcomes["predicted_rating"] = errors
        rolling.update(outcomes)

    latest = np.array([error for errors in batches for error in errors][-5:])
    if len(latest):
        assert rolling.mae == pytest.approx(np.mean(abs(latest)), abs=1e-6)
        assert rolling.rmse == pytest.approx(np.sqrt(np.mean(latest**2)), abs=1e-6)
    else:
        assert (rolling.mae, rolling.rmse) == (None, None)
