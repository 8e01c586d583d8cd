"""The metrics and the alert rules, with real promtool and Prometheus."""

import re
import subprocess
from contextlib import suppress
from pathlib import Path

import httpx
import pytest
import yaml

from producers.synthetic import synthetic_reviews
from tests.driving import new_engine
from tests.monitoring.watching import served, watch
from tests.servers.launch import Process, free_ports, wait_until
from worker.serve.access import Access

DOCS = Path(__file__).parents[2] / "docs"
ALERTS = DOCS / "alerts.yml"
RULES = {rule["alert"]: rule for rule in yaml.safe_load(ALERTS.read_text())["groups"][0]["rules"]}

# A sample a minute, for two hours.
HEALTHY = {
    "model_up": "1x120",
    "learning": "1x60 0 1x60",  # a takeover
    "lag_messages": "0x110 50000x3 0x10",  # a burst
    "last_star_age_seconds": "1x120",
    "reviews_total": "0+1000x120",
    "rated_total": "0+1000x120",
    "dead_letters_total": "900x110 899x5 900x5",  # Redis lost a commit.
    "drift_alarms_total": "0x30 1x90",
    "bombing_alarms_total": "0x120",
}
TROUBLE = {
    "StarcastUnreadable": {"model_up": "1x110 0x10"},
    "StarcastNoLiveWorker": {"learning": "1x115 0x5"},
    "StarcastLagging": {"lag_messages": "0+1000x120"},
    "StarcastReviewsButNoStars": {"rated_total": "0+1000x30 30000x90"},
    "StarcastSilent": {
        "last_star_age_seconds": "20000+60x120",
        "reviews_total": "7x120",
        "dead_letters_total": "0x120",
    },
    "StarcastDeadLetters": {"dead_letters_total": "0x110 0+10x10"},
    "StarcastDrift": {"drift_alarms_total": "0x110 1x10"},
    "StarcastReviewBombing": {"bombing_alarms_total": "0x110 1x10"},
}


def check(promtool, *arguments, **options):
    done = subprocess.run([promtool, *arguments], capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr


def test_each_alert_has_its_entry_in_the_runbook():
    entries = re.findall(r"^## (\w+)$", (DOCS / "runbook.md").read_text(), re.MULTILINE)
    assert entries == list(RULES) == list(TROUBLE)
    for name, rule in RULES.items():
        assert rule["annotations"]["runbook"] == f"docs/runbook.md#{name.lower()}"


def test_each_alert_fires_on_its_own_trouble_and_no_other(prometheus, tmp_path):
    def case(alert, trouble, *more):
        series = [
            {"series": f'starcast_{name}{{model="shop"}}', "values": values}
            for name, values in (HEALTHY | trouble).items()
        ]
        series += [{"series": f"starcast_{name}", "values": values} for name, values in more]
        firing = [{"labels": f'{{alertname="{alert}"}}', "value": 1}] * bool(alert)
        query = 'count by (alertname) (ALERTS{alertstate="firing"})'
        expected = [{"expr": query, "eval_time": "119m", "exp_samples": firing}]
        return {"interval": "1m", "input_series": series, "promql_expr_test": expected}

    cases = [case(None, {}), *(case(*each) for each in TROUBLE.items())]
    cases.append(case("StarcastUnreadable", {}) | {"input_series": []})
    cases.append(case("StarcastUnreadable", {}, ('model_up{model="other"}', "1x100 stale")))
    next_server = 'drift_alarms_total{model="shop", instance="next"}', "_x110 1x10"
    cases.append(case("StarcastDrift", {"drift_alarms_total": "0x105 stale"}, next_server))
    (tmp_path / "t.yml").write_text(yaml.safe_dump({"rule_files": [str(ALERTS)], "tests": cases}))
    check(prometheus[1], "check", "rules", ALERTS)
    check(prometheus[1], "test", "rules", tmp_path / "t.yml")


def test_prometheus_scrapes_all_that_the_rules_need(prometheus, tmp_path):
    engine, token, (port,) = new_engine(), "a-token-for-prometheus", free_ports(1)
    watch(engine, synthetic_reviews(1500))

    def query(expression):
        with suppress(httpx.TransportError, ValueError):
            url = f"http://127.0.0.1:{port}/api/v1/query"
            return httpx.get(url, params={"query": expression}, trust_env=False).json()["data"]

    with served(engine.store, access=Access(token=token)) as client:
        check(
            prometheus[1], "check", "metrics", input=client.get("/metrics", auth=("", token)).text
        )
        job = {
            "job_name": "starcast",
            "scrape_interval": "200ms",
            "authorization": {"credentials": token},
            "static_configs": [{"targets": [client.base_url.netloc.decode()]}],
        }
        config = tmp_path / "prometheus.yml"
        config.write_text(yaml.safe_dump({"rule_files": [str(ALERTS)], "scrape_configs": [job]}))
        command = [prometheus[0], f"--config.file={config}", f"--storage.tsdb.path={tmp_path}/data"]
        with Process(
            [*command, f"--web.listen-address=127.0.0.1:{port}"], tmp_path, lambda: query("1")
        ):
            rmse = 'starcast_rmse{window="last_day",history="all",predictor="starcast"}'
            (sample,) = wait_until(lambda: query(rmse)["result"])
            assert float(sample["value"][1]) == pytest.approx(engine.summary().rmse)
            assert not query('starcast_rmse{history="20+"}')["result"]  # no data, so no sample
            for name in set(re.findall(r"starcast_\w+", ALERTS.read_text())):
                assert query(f'{name}{{model="shop"}}')["result"], name
