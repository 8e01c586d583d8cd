"""`make services`: both servers in the foreground, until Ctrl-C. Their data is then deleted."""

import signal
import sys
import tempfile
from contextlib import ExitStack, suppress
from pathlib import Path

from tests.servers.install import NoServer
from tests.servers.kafka_server import start_kafka
from tests.servers.redis_server import start_redis


def main():
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.default_int_handler)
    with suppress(KeyboardInterrupt), ExitStack() as stack:

        def folder():
            return Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="starcast-")))

        try:
            redis = stack.enter_context(start_redis(folder()))
            kafka = stack.enter_context(start_kafka(folder()))
        except NoServer as error:
            sys.exit(str(error))
        print(f"export STARCAST_KAFKA={kafka.address}")
        print(f"export STARCAST_REDIS={redis.url}", flush=True)
        print("Paste those into another terminal. Ctrl-C stops both servers.", file=sys.stderr)
        signal.pause()


if __name__ == "__main__":
    main()
