import gc
import os
import secrets
import signal
from contextlib import ExitStack, closing
from pathlib import Path

import pytest
import redis
from hypothesis import HealthCheck, settings

from model_store.redis_store import RedisStore
from tests.deployment import Deployment
from tests.servers import install
from tests.servers.install import NoServer
from tests.servers.kafka_server import start_kafka
from tests.servers.redis_server import start_redis

# The tests start hundreds of short processes. A JVM's optimising compiler, and the threads with
# which OpenBLAS greets each import of numpy, would take a good part of the suite's time.
os.environ.setdefault("JAVA_TOOL_OPTIONS", "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC")
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

# A shell starts a background job with SIGINT ignored, and children would inherit that. With a
# handler here they start with the default, so that a test can press Ctrl-C on them.
signal.signal(signal.SIGINT, signal.default_int_handler)

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.too_slow],
)
# `make fuzz`: new examples each time, and far more of them.
settings.register_profile(
    "long", settings.get_profile("seeded"), derandomize=False, max_examples=10_000, print_blob=True
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def _no_settings_from_outside(monkeypatch):
    """No test may reach the servers that a developer's own variables name."""
    for variable in list(os.environ):
        if variable.startswith("STARCAST_") and variable != "STARCAST_DATA":
            monkeypatch.delenv(variable)


@pytest.fixture(autouse=True)
def _no_tuning_from_an_earlier_replay():
    """`replay` sets this for its whole process."""
    thresholds = gc.get_threshold()
    yield
    gc.set_threshold(*thresholds)


def _serve(start, folder):
    with ExitStack() as stack:
        yield _or_give_up(lambda: stack.enter_context(start(folder)))


def _or_give_up(get):
    try:
        return get()
    except NoServer as error:
        give_up = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        give_up(f"NOT TESTED AGAINST THE REAL PROGRAM: {error}")


@pytest.fixture(scope="session")
def prometheus():
    return _or_give_up(install.prometheus)


@pytest.fixture(scope="session")
def chromium():
    return _or_give_up(install.chromium)


@pytest.fixture(scope="session")
def redis_server(tmp_path_factory):
    yield from _serve(start_redis, tmp_path_factory.mktemp("redis"))


@pytest.fixture(scope="session")
def kafka_server(tmp_path_factory):
    yield from _serve(start_kafka, tmp_path_factory.mktemp("kafka"))


@pytest.fixture
def name():
    return f"test-{secrets.token_hex(4)}"


@pytest.fixture
def redis_client(redis_server):
    with redis.Redis.from_url(redis_server.url) as client:
        yield client
        client.flushall()


@pytest.fixture
def open_store(redis_server, redis_client, name):
    """Opens the test's model as one more process would."""
    with ExitStack() as stack:

        def open_store(hold_lease=False):
            store = stack.enter_context(closing(RedisStore(redis_server.url, name)))
            stack.callback(store.lease.release)
            if hold_lease:
                assert store.lease.acquire()
            return store

        yield open_store


@pytest.fixture(scope="session")
def data():
    if not os.environ.get("STARCAST_DATA"):
        pytest.skip("NOT TESTED ON REAL REVIEWS: set STARCAST_DATA to the folder of the streams")
    return Path(os.environ["STARCAST_DATA"])


@pytest.fixture
def live(kafka_server, redis_server, name, open_store, monkeypatch, tmp_path):
    """Commands run in the test reach this deployment."""
    monkeypatch.setenv("STARCAST_KAFKA", kafka_server.address)
    monkeypatch.setenv("STARCAST_REDIS", redis_server.url)
    monkeypatch.setenv("STARCAST_NAME", name)
    with Deployment(kafka_server.address, name, open_store(), tmp_path) as deployment:
        yield deployment
