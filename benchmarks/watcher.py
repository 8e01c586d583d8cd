"""Runs a command, and then prints its seconds and the peak KiB of its processes, added up.

A child starts with its parent's peak memory, so this small process stands between the two.
"""

import resource
import subprocess
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path

LOOK_EVERY_S = 0.1


def peaks_kib(pid):
    """Of a running process and each of its children, so far. Only Linux tells."""
    peaks = {}
    with suppress(OSError, IndexError):
        for each in pid, *Path(f"/proc/{pid}/task/{pid}/children").read_text().split():
            status = Path(f"/proc/{each}/status").read_text()
            peaks[each] = int(status.partition("VmHWM:")[2].split()[0])
    return peaks


def main(command):
    def keep_looking():
        while True:
            time.sleep(LOOK_EVERY_S)
            peaks.update(peaks_kib(child.pid))

    peaks, began_s, child = {}, time.perf_counter(), subprocess.Popen(command)
    threading.Thread(target=keep_looking, daemon=True).start()
    status, seconds = child.wait(), time.perf_counter() - began_s
    largest_kib = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss  # which misses no moment
    print(f"\n{seconds}", largest_kib + sum(sorted(peaks.values())[:-1]))
    return status


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
