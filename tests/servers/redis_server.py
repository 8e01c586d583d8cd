"""Redis, with a plain port and a TLS port that knows the user `starcast`."""

from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial

import redis

from tests.servers import install, launch
from tests.servers.tls import make_credentials

IMAGE = "redis:8.8.0"


@dataclass
class RedisServer:
    url: str
    secure_url: str
    password: str


def answers(port):
    try:
        with redis.Redis.from_url(f"redis://127.0.0.1:{port}") as client:
            return client.ping()
    except redis.ConnectionError as error:
        return isinstance(error, redis.AuthenticationError)


@contextmanager
def start_redis(folder):
    port, tls_port = ports = launch.free_ports(2)
    credentials = make_credentials(folder)
    config = folder / "redis.conf"
    config.write_text(f"""
        bind {launch.listen_host(launch.docker_answers())}
        port {port}
        protected-mode no
        dir "{folder}"
        save ""
        tls-port {tls_port}
        tls-cert-file "{credentials.key_and_certificate}"
        tls-key-file "{credentials.key_and_certificate}"
        tls-auth-clients no
        user starcast on >{credentials.password} ~starcast:* +@all -@dangerous +info
    """)
    url = f"redis://127.0.0.1:{port}"

    ready = partial(answers, port)
    if launch.docker_answers():
        server = launch.container(IMAGE, ["redis-server", str(config)], folder, ports, ready)
    else:
        server = launch.Process([install.redis_server(), config], folder, ready)
    with server:
        login = f"starcast:{credentials.password}"
        secure_url = f"rediss://{login}@127.0.0.1:{tls_port}?ssl_ca_certs={credentials.authority}"
        yield RedisServer(url, secure_url, credentials.password)
