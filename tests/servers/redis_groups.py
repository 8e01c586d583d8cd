"""Several Redis processes together: a primary and a replica under Sentinels, or a Cluster."""

from contextlib import ExitStack, suppress
from functools import partial

import redis
from redis.backoff import NoBackoff
from redis.retry import Retry

from tests.servers import install, launch
from tests.servers.launch import wait_until
from tests.servers.proxy import Proxy
from tests.servers.redis_server import answers


class Node(launch.Process):
    def __init__(self, folder, settings="", *options, port=None, password=None):
        self.port = port or launch.free_ports(1)[0]
        self.folder, self.address = folder / str(self.port), f"127.0.0.1:{self.port}"
        self.url = f"redis://{self.address}"
        self.folder.mkdir()
        config = self.folder / "redis.conf"
        config.write_text(f"""
            bind 127.0.0.1
            port {self.port}
            dir "{self.folder}"
            {f"requirepass {password}" if password else ""}
            {settings}
        """)
        self.client = redis.Redis(
            "127.0.0.1", self.port, password=password, retry=Retry(NoBackoff(), 0)
        )
        command = [install.redis_server(), config, *options]
        super().__init__(command, self.folder, partial(answers, self.port))

    def kill(self):
        self.client.close()
        super().kill()

    def info(self):
        with suppress(redis.ConnectionError):
            return self.client.info()
        return {}


_DATA_NODE = """
    save ""
    repl-diskless-sync-delay 0
    repl-backlog-size 64mb
"""


class Sentinels(ExitStack):
    """Three of them. Each data node has a `proxy`, which is the only address that others know."""

    def __init__(self, folder):
        super().__init__()
        password, own_password = "for-the-data", "for-the-sentinels"
        with ExitStack() as stack:
            self.nodes = []
            for port in launch.free_ports(2):
                proxy = stack.enter_context(Proxy(port))
                settings = (
                    f"{_DATA_NODE}\nmasterauth {password}\nreplica-announce-port {proxy.port}"
                )
                if self.nodes:
                    settings += f"\nreplicaof 127.0.0.1 {self.nodes[0].proxy.port}"
                node = stack.enter_context(Node(folder, settings, port=port, password=password))
                node.proxy = proxy
                self.nodes.append(node)
            wait_until(self.replicated)
            watching = f"""
                sentinel monitor main 127.0.0.1 {self.nodes[0].proxy.port} 2
                sentinel auth-pass main {password}
                sentinel down-after-milliseconds main 2000
                sentinel failover-timeout main 3000
            """
            self.sentinels = [
                stack.enter_context(Node(folder, watching, "--sentinel", password=own_password))
                for _ in range(3)
            ]
            self.push(stack.pop_all())
        hosts = ",".join(sentinel.address for sentinel in self.sentinels)
        self.url = f"redis+sentinel://:{password}@{hosts}/main?sentinel_password={own_password}"

    def primary(self, according_to=0):
        _, port = self.sentinels[according_to].client.execute_command(
            "SENTINEL", "GET-MASTER-ADDR-BY-NAME", "main"
        )
        return next(node for node in self.nodes if node.proxy.port == int(port))

    def replicated(self):
        return any(node.info().get("master_link_status") == "up" for node in self.nodes)

    def ready_to_fail_over(self):
        about = self.sentinels[-1].info()["master0"]
        return self.replicated() and (about["slaves"], about["sentinels"]) == (1, 3)

    def fail_over(self):
        """Kill the primary, and start it again once every Sentinel names its successor."""
        old = self.primary()
        old.kill()
        wait_until(lambda: old not in map(self.primary, range(3)))
        old.start()


class Cluster(ExitStack):
    """Three primaries. The first has `slot`, and a replica, which is the last node."""

    def __init__(self, folder, slot):
        super().__init__()
        with ExitStack() as stack:
            ports, self.nodes = launch.free_ports(8), []
            settings = f"{_DATA_NODE}\ncluster-enabled yes\ncluster-node-timeout 1500"
            for port, bus in zip(ports[:4], ports[4:], strict=True):
                node = Node(folder, f"{settings}\ncluster-port {bus}", port=port)
                self.nodes.append(stack.enter_context(node))
                node.id = node.client.execute_command("CLUSTER", "MYID").decode()
                self.tell(node, "SET-CONFIG-EPOCH", len(self.nodes))
            first, second, third, replica = self.nodes
            for number, node in enumerate([first, second, third]):
                third_of_all = range(number * 5462, min((number + 1) * 5462, 16384))
                self.tell(node, "ADDSLOTS", *((slot + n) % 16384 for n in third_of_all))
            for node in self.nodes:
                for port, bus in zip(ports[:4], ports[4:], strict=True):
                    self.tell(node, "MEET", "127.0.0.1", port, bus)
            wait_until(lambda: all(b"state:ok" in self.tell(node, "INFO") for node in self.nodes))
            self.tell(replica, "REPLICATE", first.id)
            wait_until(lambda: replica.info().get("master_link_status") == "up")
            self.push(stack.pop_all())

    @staticmethod
    def tell(node, *command):
        return node.client.execute_command("CLUSTER", *command)

    def move(self, slot, source, target):
        """As `redis-cli --cluster reshard` does. It yields while the keys are on both nodes."""
        self.tell(target, "SETSLOT", slot, "IMPORTING", source.id)
        self.tell(source, "SETSLOT", slot, "MIGRATING", target.id)
        while keys := self.tell(source, "GETKEYSINSLOT", slot, 3):
            source.client.migrate("127.0.0.1", target.port, keys, 0, 10_000)
            yield
        for node in (target, source):
            self.tell(node, "SETSLOT", slot, "NODE", target.id)
