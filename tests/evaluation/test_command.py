"""`starcast evaluate`. All but the last test are on synthetic reviews."""

import json
import subprocess
import sys

import pytest

from producers.events import Review
from producers.synthetic import synthetic_reviews
from tests.driving import error_of, in_process, starcast_json, write_dump
from tests.html_page import MARKUP, Page
from worker.evaluation.methods import METHODS


@pytest.fixture
def evaluate(tmp_path):
    """In this process, which has already waited for scikit-learn's import."""

    def evaluate(reviews, *options, fails=False):
        dump = write_dump(tmp_path / f"{MARKUP}.jsonl", reviews)
        return in_process("evaluate", dump, *options, fails=fails)

    return evaluate


def test_the_terminal_and_the_report_show_what_the_json_holds(evaluate, tmp_path):
    reviews, options = list(synthetic_reviews(600)), ["--methods", "starcast,svm+psp,REG"]
    found = json.loads(evaluate(reviews, *options, "--studies", "--json"))
    shown = " ".join(evaluate(reviews, *options, "--report", tmp_path / "report.html").split())
    page = Page(tmp_path / "report.html")

    assert list(found["methods"]) == ["Reg", "starcast"]
    assert len(found["studies"]["ablation"]) == 6
    for name, s in (found["methods"] | found["studies"]["ablation"]).items():
        assert f"{name} {s['mae']:.3f} ± {s['mae_sd']:.3f} {s['rmse']:.3f} ±" in shown
        assert f"<th>{name}</th><td>{s['rmse']:.3f} <small>± {s['rmse_sd']:.3f}" in page.source
    studies = {"popularity": "product popularity", "activity": "reviewer activity"}
    for study, title in (
        studies | {"density": "matrix density", "dimensions": "dimensions"}
    ).items():
        last = found["studies"][study][-1]
        maes = " ".join(f"{score['mae']:.3f}" for score in last["methods"].values())
        assert f"{last['reviews']} {maes}" in shown
        assert " ".join(page.figure(f"MAE by {title}")).endswith(f"{last['reviews']} {maes}")
    (note,) = found["notes"]
    assert note.startswith("left out SVM+PSP")
    assert note in shown
    assert note in page.source
    assert page.source.count("<svg") == 4
    page.assert_loads_and_runs_nothing()


def test_the_seed_alone_decides_a_rows_result(evaluate, sentences):
    def found(*options):
        options = *options, "--sentences", sentences, "--count", 300, "--json"
        return json.loads(evaluate(synthetic_reviews(400), *options))

    every = found()
    assert every["reviews"] + every["copies"] == 300
    assert list(every["methods"]) == list(METHODS)
    some = found("--methods", "Random,SVM+PSP", "--methods", "MF")["methods"]
    assert some == {name: every["methods"][name] for name in ("Random", "MF", "SVM+PSP")}
    assert found("--methods", "MF", "--seed", 1)["methods"]["MF"]["mae"] != some["MF"]["mae"]


@pytest.mark.parametrize(
    "review",
    [
        lambda n: Review(n, f"u{n % 3}", f"p{n}", text=f"Fine {n}", rating=5),
        lambda n: Review(n, text=".", rating=1 + 4 * (n % 2)),
        lambda n: Review(n, f"u{n}", "p", text=f"好{n}", rating=n * 4.7),
    ],
    ids=["one star", "two stars, no ids and no words", "a fine scale and one product"],
)
def test_any_twenty_reviews_get_a_table_and_a_report(evaluate, sentences, tmp_path, review):
    reviews, options = list(map(review, range(20))), ["--sentences", sentences, "--json"]
    assert "null" not in json.dumps(json.loads(evaluate(reviews, *options))["methods"])
    evaluate(reviews, "--methods", "MF,Reg", "--report", tmp_path / "report.html")
    Page(tmp_path / "report.html").assert_loads_and_runs_nothing()


@pytest.mark.parametrize(
    ("count", "options", "says"),
    [
        (19, [], "needs at least 20 rated reviews that are no reposts, and found 19"),
        (20, ["--methods", "Reg,lasso"], "no method 'lasso'; choose from Random, Majority"),
        (20, ["--methods", "Reg+PSP"], "PSP needs labelled sentences, from --sentences DIR"),
        (20, ["--report", "/no/such/folder.html"], "cannot write /no/such/folder.html"),
    ],
)
def test_what_cannot_be_done_is_explained(evaluate, count, options, says):
    assert says in evaluate(synthetic_reviews(count), *options, fails=True)


def test_without_the_extra_all_else_imports_and_evaluate_says_what_to_install():
    program = """
import importlib, pkgutil, sys, worker
sys.modules["sklearn"] = sys.modules["threadpoolctl"] = None
for module in pkgutil.walk_packages(worker.__path__, "worker."):
    if "evaluation" not in module.name:
        importlib.import_module(module.name)
worker.cli.main.main(["evaluate", "reviews.csv"])
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert error_of(done).endswith("pip install '.[evaluate]'")


def test_on_real_reviews_each_method_reaches_its_reference_error(data):
    dump = data / "instruments.jsonl.gz"
    found = starcast_json("evaluate", dump, "--sentences", data / "sentences")["methods"]
    reference = [2.229, 1.030, 0.864, 0.710, 0.838, 0.783, 0.842, 0.696, 0.595]
    assert [found[name]["rmse"] for name in METHODS] == pytest.approx(reference, rel=0.015)
