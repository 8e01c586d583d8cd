"""`starcast` as the chaos run starts it: recording, and able to freeze at the worst moment.

Its first two arguments are the lease's length in milliseconds, and `checked` or `unchecked`.
"""

import os
import signal
import sys

from model_store import lease
from model_store.transaction import Transaction
from tests.proof.recording import record_commits, take_out_the_commits_checks
from worker.cli.main import main


def freeze_on_sigusr1():
    """Stop just before a commit that learns stars, where only the commit's checks can help."""
    asked, apply = [], Transaction.apply

    def freeze_and_apply(transaction, *arguments):
        if asked and transaction._keys.learned in transaction._arguments:
            asked.clear()
            os.kill(os.getpid(), signal.SIGSTOP)
        apply(transaction, *arguments)

    Transaction.apply = freeze_and_apply
    signal.signal(signal.SIGUSR1, lambda *_: asked.append(True))


if __name__ == "__main__":
    _, lease_ms, checks, *command = sys.argv
    lease.RENEW_EVERY_S *= int(lease_ms) / lease.LEASE_MS
    lease.LEASE_MS = int(lease_ms)
    record_commits(setattr)
    if checks == "unchecked":
        take_out_the_commits_checks(setattr)
    freeze_on_sigusr1()
    main(command)
