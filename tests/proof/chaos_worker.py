"""`starcast` as the chaos run starts it: recording, and able to freeze at the worst moment.

Its first arguments are the lease's length in milliseconds, `checked` or `unchecked`, and a file
whose existence asks the learner to freeze.
"""

import os
import signal
import sys
from contextlib import suppress
from pathlib import Path

from model_store import lease
from model_store.transaction import Transaction
from tests.proof.recording import record_commits, take_out_the_commits_checks
from worker.cli.main import main


def freeze_when_asked(flag):
    """Stop just before a commit that learns stars, where only the commit's checks can help."""
    apply = Transaction.apply

    def freeze_and_apply(transaction, *arguments):
        if transaction._keys.learned in transaction._arguments:
            with suppress(FileNotFoundError):
                flag.unlink()
                os.kill(os.getpid(), signal.SIGSTOP)
        apply(transaction, *arguments)

    Transaction.apply = freeze_and_apply


if __name__ == "__main__":
    _, lease_ms, checks, flag, *command = sys.argv
    lease.RENEW_EVERY_S *= int(lease_ms) / lease.LEASE_MS
    lease.LEASE_MS = int(lease_ms)
    record_commits(setattr)
    if checks == "unchecked":
        take_out_the_commits_checks(setattr)
    freeze_when_asked(Path(flag))
    main(command)
