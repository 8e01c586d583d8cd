"""One Apache Kafka broker in KRaft mode, with a plain port and one that needs TLS and SASL.

There, the user `starcast` may do anything, and `guest` only what a test grants.
"""

import shlex
import socket
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial

from kafka import KafkaAdminClient
from kafka.errors import KafkaError

from tests.servers import install, launch
from tests.servers.tls import make_credentials

IMAGE = f"apache/kafka:{install.KAFKA_VERSION}"
CLUSTER_ID = "c3RhcmNhc3QtdGVzdC1pZA"


@dataclass
class KafkaServer:
    address: str
    secure_address: str
    secure_environment: dict
    process: launch.Process | None  # None in a container
    controller_port: int


@contextmanager
def start_kafka(folder, as_process=False):
    plain, secure, controller = launch.free_ports(3)
    contained = not as_process and launch.docker_answers()
    credentials, host = make_credentials(folder), launch.listen_host(contained)
    login = "org.apache.kafka.common.security.plain.PlainLoginModule required"
    config = folder / "server.properties"
    config.write_text(f"""
        process.roles=broker,controller
        node.id=1
        log.dirs={folder}/data
        controller.quorum.voters=1@127.0.0.1:{controller}
        controller.listener.names=CONTROLLER
        listeners=PLAINTEXT://{host}:{plain},SASL_SSL://{host}:{secure},\\
            CONTROLLER://127.0.0.1:{controller}
        advertised.listeners=PLAINTEXT://127.0.0.1:{plain},SASL_SSL://127.0.0.1:{secure}
        listener.security.protocol.map=PLAINTEXT:PLAINTEXT,SASL_SSL:SASL_SSL,CONTROLLER:PLAINTEXT
        ssl.keystore.type=PEM
        ssl.keystore.location={credentials.key_and_certificate}
        sasl.enabled.mechanisms=PLAIN
        listener.name.sasl_ssl.plain.sasl.jaas.config={login} \\
            user_starcast="{credentials.password}" user_guest="{credentials.password}";
        authorizer.class.name=org.apache.kafka.metadata.authorizer.StandardAuthorizer
        super.users=User:ANONYMOUS;User:starcast
        broker.heartbeat.interval.ms=500
        broker.session.timeout.ms={4000 if as_process else 30_000}
        auto.create.topics.enable=false
        offsets.topic.replication.factor=1
        offsets.topic.num.partitions=1
        group.initial.rebalance.delay.ms=0
        transaction.state.log.replication.factor=1
        transaction.state.log.min.isr=1
        transaction.state.log.num.partitions=1
    """)
    address = f"127.0.0.1:{plain}"

    ready = partial(_answers, plain, brokers=1)
    if contained:
        command = _format_and_start("java", "/opt/kafka/libs/*", config)
        server = launch.container(IMAGE, command, folder, [plain, secure], ready)
    else:
        command = _format_and_start(install.java(), install.kafka_classpath(), config)
        server = launch.Process(command, folder, ready)
    environment = {
        "STARCAST_KAFKA_SECURITY_PROTOCOL": "SASL_SSL",
        "STARCAST_KAFKA_SSL_CAFILE": str(credentials.authority),
        "STARCAST_KAFKA_SASL_MECHANISM": "PLAIN",
        "STARCAST_KAFKA_SASL_PLAIN_USERNAME": "starcast",
        "STARCAST_KAFKA_SASL_PLAIN_PASSWORD": credentials.password,
    }
    with server as process:
        yield KafkaServer(address, f"127.0.0.1:{secure}", environment, process, controller)


def second_broker(folder, first):
    """Node 2, as a process that has yet to be entered."""
    (port,), config = launch.free_ports(1), folder / "server.properties"
    folder.mkdir()
    config.write_text(f"""
        process.roles=broker
        node.id=2
        log.dirs={folder}/data
        controller.quorum.voters=1@127.0.0.1:{first.controller_port}
        controller.listener.names=CONTROLLER
        listeners=PLAINTEXT://127.0.0.1:{port}
        listener.security.protocol.map=PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT
        broker.heartbeat.interval.ms=500
        offsets.topic.replication.factor=1
        offsets.topic.num.partitions=1
    """)
    command = _format_and_start(install.java(), install.kafka_classpath(), config)
    return launch.Process(command, folder, partial(_answers, port, brokers=2))


def _answers(port, brokers):
    try:
        socket.create_connection(("127.0.0.1", port)).close()
        with KafkaAdminClient(bootstrap_servers=f"127.0.0.1:{port}") as admin:
            return len(admin.describe_cluster()["brokers"]) >= brokers
    except OSError, KafkaError:
        return False


def _format_and_start(java, classpath, config):
    jvm = [java, "-Xmx1g", "-cp", classpath]
    storage = ["kafka.tools.StorageTool", "format", "--ignore-formatted", "-t", CLUSTER_ID, "-c"]
    first, then = [*jvm, *storage, str(config)], [*jvm, "kafka.Kafka", str(config)]
    return ["sh", "-c", f"{shlex.join(first)} && exec {shlex.join(then)}"]
