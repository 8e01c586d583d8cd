"""The HTML report. The reviews are synthetic."""

import numpy as np
import pytest
from msgspec.structs import replace

from producers.events import Review, encode
from producers.scale import Scale
from producers.synthetic import synthetic_reviews
from tests.driving import in_process_json
from tests.html_page import MARKUP, Page
from worker.replay.report import findings
from worker.replay.report.record import CONTENT_ONLY, PERSONAL, SCORED


@pytest.fixture
def report(tmp_path):
    def report(reviews, *options):
        dump = tmp_path / f"{MARKUP}.jsonl"
        dump.write_bytes(b"\n".join(map(encode, reviews)))
        summary = in_process_json("replay", dump, "--report", tmp_path / "report.html", *options)
        return Page(tmp_path / "report.html"), summary, dump

    return report


def test_the_report_shows_both_models_own_figures_and_loads_and_runs_nothing(report):
    reviews = [
        replace(review, timestamp=1.6e9 + 3600 * n, text=f"{review.text} &lt;script {MARKUP}")
        for n, review in enumerate(synthetic_reviews(5000))
    ]
    page, summary, dump = report(reviews, "--delay", "1d")
    assert summary == in_process_json("replay", dump, "--delay", "1d")
    plain = in_process_json("replay", dump, "--delay", "1d", "--content-only")
    table = " ".join(page.figure("By reviewer history"))
    for mine, theirs in zip(summary["by_history"], plain["by_history"], strict=True):
        assert f"{mine['rated']:,} {theirs['rmse']:.3f} {mine['rmse']:.3f}" in table
    assert "superb" in page.figure("Most positive")
    assert "dreadful" in page.figure("Most negative")
    assert "13 Sep 2020" in " ".join(page.figure("Rolling RMSE"))
    assert page.source.count("<svg") == 6

    page.assert_loads_and_runs_nothing()


@pytest.mark.parametrize(
    ("reviews", "shows"),
    [
        ([Review("r", text="Fine")], "nothing to score"),
        ([Review("r", text="Fine", rating=3)], "No review names a product"),
        ([Review(f"r{n}", text="好", rating=n % 101) for n in range(300)], "95–99"),
    ],
    ids=["no star", "one star", "a fine scale"],
)
def test_any_dump_gets_a_report(report, reviews, shows):
    assert shows in report(reviews, "--content-only")[0].source


def test_the_findings_of_a_record_that_can_be_worked_out_by_hand():
    scored = np.zeros(600, SCORED)
    scored["star"], scored["product"] = 4, [1] * 599 + [2]
    scored[PERSONAL] = [(3, 3)] * 300 + [(4, 4)] * 300
    scored[CONTENT_ONLY] = 2, 2

    assert findings.confusion(scored, Scale()).counts[3].tolist() == [0, 0, 300, 300, 0]
    assert findings.rating_calibration(scored, Scale()) == [(3, 4), (4, 4)]
    gains = findings.gains_by_popularity(scored)
    assert [gain.personal.rated for gain in gains] == [1, 0, 0, 0, 599]
    assert gains[-1].share == pytest.approx(1 - np.sqrt(300 / 599) / 2)
    rolling = findings.rolling(scored)
    maes = dict(zip(rolling.ends, (errors.mae for errors in rolling.errors[PERSONAL]), strict=True))
    assert (rolling.window, maes[300], maes[350], maes[600]) == (100, 1, 0.5, 0)
