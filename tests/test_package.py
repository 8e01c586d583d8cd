import json
import os
import subprocess
import sys
import zipfile
from pathlib import Path

from hatchling.builders.wheel import WheelBuilder

from tests.dumps.reading import FORMATS


def test_the_wheel_runs_outside_the_checkout_with_no_cache_folder(tmp_path):
    (wheel,) = WheelBuilder(str(Path(__file__).parents[1])).build(
        directory=str(tmp_path), versions=["standard"]
    )
    site = tmp_path / "site"
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(site)
    # Files where numba would want folders: not even root can cache there.
    (site / "worker" / "model" / "__pycache__").touch()
    environment = {"PYTHONPATH": str(site), "XDG_CACHE_HOME": wheel, "NUMBA_CACHE_DIR": ""}

    program = f"""
import model_store, producers, worker.cli.main
assert all(m.__file__.startswith({str(site)!r}) for m in (model_store, producers, worker))
worker.cli.main.main(["replay", {str(FORMATS / "yelp.json")!r}, "--report", "r.html", "--json"])
"""
    output = subprocess.check_output(
        [sys.executable, "-c", program], cwd=tmp_path, env=os.environ | environment
    )
    assert json.loads(output)["rated"] == 6
    assert "<svg" in (tmp_path / "r.html").read_text("utf-8")
    assert not list(site.rglob("*.nbi"))
