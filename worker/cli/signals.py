"""Stopping cleanly."""

import signal
import threading


def stop_on_signals() -> threading.Event:
    """The first SIGTERM or Ctrl-C asks for a clean stop. A second kills, which is safe."""
    stop = threading.Event()

    def ask(number: int, _frame: object) -> None:
        signal.signal(number, signal.SIG_DFL)
        # From another thread, as this one may have been interrupted holding the event's lock.
        threading.Thread(target=stop.set).start()

    signal.signal(signal.SIGTERM, ask)
    signal.signal(signal.SIGINT, ask)
    return stop
