"""`make chaos`: faults done to three workers on real servers, and then the checker's verdict."""

import argparse
import os
import random
import shutil
import signal
import statistics
import sys
import tempfile
import time
from pathlib import Path

from model_store.lease import LEASE_MS
from tests.proof.chaos import Chaos
from tests.proof.feed import reviews_of

SECONDS_PER_FAULT = 10  # on average, at most
SECONDS_TO_START_AND_CHECK = 200
MAX_TAKEOVER_S = {"SIGKILL": 10, "SIGTERM": 2}


def options():
    parser = argparse.ArgumentParser("python -m tests.proof", description=__doc__)
    data = os.environ.get("STARCAST_DATA")
    parser.add_argument("dump", nargs="?", default=data and f"{data}/movies.jsonl.gz")
    parser.add_argument("--kills", type=int, default=100)
    parser.add_argument("--others", type=int, default=5, help="times for each other fault")
    parser.add_argument("--lease-ms", type=int, default=LEASE_MS)
    parser.add_argument("--seed", type=int, default=0, help="chooses the faults' order")
    parser.add_argument("--folder", help="where to make the folder for servers and logs")
    parser.add_argument(
        "--unchecked", action="store_true", help="take out the commit's checks, and freeze once"
    )
    asked = parser.parse_args()
    if not asked.dump:
        parser.error("give a dump of real reviews (make chaos DUMP=FILE), or set STARCAST_DATA")
    return asked


def main(asked):
    faults = [Chaos.kill_the_learner] * asked.kills + list(Chaos.OTHER_FAULTS) * asked.others
    random.Random(asked.seed).shuffle(faults)
    if asked.unchecked:
        faults = [Chaos.freeze_the_learner_past_its_lease]
    folder = Path(tempfile.mkdtemp(prefix="starcast-chaos-", dir=asked.folder))
    print(f"logs are in {folder}, which is kept if the run fails", file=sys.stderr)
    for number in (signal.SIGALRM, signal.SIGTERM):
        signal.signal(number, lambda *_: sys.exit("FAILED: out of time"))
    signal.alarm(SECONDS_TO_START_AND_CHECK + SECONDS_PER_FAULT * len(faults))

    began_s = time.monotonic()
    with Chaos(folder, *reviews_of(asked.dump), asked.seed, asked.lease_ms, asked.unchecked) as run:
        for number, fault in enumerate(faults, 1):
            print(f"{number}/{len(faults)} {fault.__name__.replace('_', ' ')}", file=sys.stderr)
            run.do(fault)
        verdict = run.verdict()

    for name, times in run.takeovers_s.items():
        print(f"from {name} until another worker has learned a star: ", end="")
        print(f"median {statistics.median(times):.2f} s, worst {max(times):.2f} s")
    counts = {"seconds": round(time.monotonic() - began_s), **dict(sorted(run.counts.items()))}
    for name, count in (counts | verdict._asdict()).items():
        print(f"{count:>7,}  {name.replace('_', ' ')}")
    # A shortened run shares its machine with other tests, so its times say nothing.
    slow = asked.lease_ms == LEASE_MS and any(
        max(times) > MAX_TAKEOVER_S[name] for name, times in run.takeovers_s.items()
    )
    if any(verdict) or run.exited or slow:
        sys.exit(f"FAILED{': a takeover was too slow' * slow}; {run.exited} workers exited")
    shutil.rmtree(folder)


if __name__ == "__main__":
    main(options())
