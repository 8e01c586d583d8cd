"""Real workers on a real Redis, run one step at a time, so that a seed decides every race.

Each worker is a greenlet that pauses before each request and each command of a commit. Whoever
resumes it may name a fault for that step.
"""

import secrets
from concurrent.futures import Executor, Future
from contextlib import closing, suppress

import redis
from greenlet import getcurrent, greenlet

from model_store import lease, redis_url, term_log
from model_store.redis_keys import Keys
from model_store.redis_store import RedisStore
from producers.topics import Topics
from tests.deployment import messages_read
from tests.proof import checker
from tests.proof.recording import record_commits
from tests.proof.simulated_kafka import Broker, SimulatedCluster
from worker import predictor
from worker.live import group, intake, outbox, shift
from worker.live.job import Job
from worker.live.run import Worker
from worker.model import lexicon
from worker.model.terms import find_terms
from worker.settings import Choices

FAULTS = ["crash", "request lost", "reply lost", "request late"]
TERM_ROWS = 32  # so few that the log is folded every few commits


class _NoThread(Executor):
    def __init__(self, _):
        pass

    def submit(self, work, *arguments):
        future = Future()
        future.set_result(work(*arguments))
        return future


def simulate(patch):
    """Put the clock and the network under the simulation's control. `patch` is monkeypatch's."""

    def few_terms(*texts, **how):
        terms = find_terms(*texts, **how)
        return terms._replace(rows=terms.rows % TERM_ROWS)

    record_commits(patch)
    patch(predictor, "find_terms", few_terms)
    patch(lexicon, "TERM_ROWS", TERM_ROWS)
    patch(term_log, "SNAPSHOT_PIECE_BYTES", 200)
    patch(intake, "MAX_BATCH_RECORDS", 3)
    patch(outbox, "ThreadPoolExecutor", _NoThread)
    patch(outbox, "MAX_PUT_OFF_S", 0)
    patch(redis_url, "_FIXED", redis_url._FIXED | {"connection_class": _Wire})
    # A lease ends only when the simulation says so, and its holder is not told.
    patch(lease, "LEASE_MS", 3_600_000)
    patch(lease.Lease, "_renew", lambda *_: None)
    for module in (group, intake, outbox, shift):
        patch(module, "time", _Clock)


class World:
    def __init__(self, url):
        self.url, self.name = url, f"simulated-{secrets.token_hex(4)}"
        self.topics, self.keys = Topics.of(self.name), Keys.of(self.name)
        self.broker, self.redis = Broker(self.topics), redis.Redis.from_url(url)
        self.processes, self.late, self.now_s = [], [], 0.0

    def start(self, horizon_s=1e9):
        self.processes.append(Process(self, horizon_s))
        return self.processes[-1]

    def living(self):
        return [process for process in self.processes if not process.dead]

    def end_the_lease(self):
        self.redis.delete(self.keys.lease)

    def deliver_what_is_late(self):
        for queue in (self.late, *(process.unsent for process in self.living())):
            while queue:
                queue.pop(0)()

    def snapshot(self):
        keys = self.redis.keys(f"*{self.name}*")
        return {key: self.redis.dump(key) for key in keys}

    def restore(self, snapshot):
        for key in self.snapshot():
            self.redis.delete(key)
        for key, value in snapshot.items():
            self.redis.restore(key, 0, value)

    def settle(self):
        """Let the workers that are left finish by themselves, with no further fault."""
        if all(process.stopping for process in self.living()):
            self.start()
        for _ in range(2000):
            self.deliver_what_is_late()
            leases = [process.store.lease for process in self.living()]
            renewed = [each.token.encode() for each in leases if each.held]
            if self.redis.get(self.keys.lease) not in renewed:
                self.end_the_lease()
            if self.at_rest():
                return
            for process in self.living():
                process.step()
        raise AssertionError("the workers never caught up")

    def check(self, horizon_s=1e9):
        return checker.check(self.url, self.name, self.broker.records, horizon_s)

    def close(self):
        for process in self.living():
            process.step("crash")
        self.deliver_what_is_late()
        self.restore({})
        self.redis.close()

    def at_rest(self):
        stored = self.redis.hget(self.keys.header, "offsets")
        read = messages_read(stored)
        written = sum(len(self.broker.records(topic)) for topic in self.topics[:2])
        return stored and read == written and not self.redis.exists(self.keys.outbox)


class _Crash(BaseException):
    pass


class Process(greenlet):
    """One worker. `at` names the step that it will take next."""

    def __init__(self, world, horizon_s):
        super().__init__()
        self.world, self.store = world, RedisStore(world.url, world.name)
        self._job = Job(world.name, world.topics, Choices(), horizon_s)
        self.at, self.stopping, self._crashed = "", False, False
        self.unsent = []  # in its producer's buffer
        self.switch()
        self.run_to("EVAL")  # A fault before this is an error at the start.

    def run(self):
        with suppress(_Crash), closing(self.store):
            Worker(SimulatedCluster(self.world.broker, self), self.store, self._job, self).run()

    def step(self, fault=None):
        self.world.now_s += 0.1
        self.switch(fault)

    def take(self, steps):
        self.run_to(None, steps)

    def run_to(self, step, at_most=100):
        """False if it does not come to such a step."""
        for _ in range(at_most):
            if self.dead or self.at == step:
                break
            self.step()
        return not self.dead and self.at == step

    def pause(self, step):
        """Returns the step's fault. After a crash nothing more is sent, not even to clean up."""
        self.at = step
        if self._crashed or (fault := self.parent.switch()) == "crash":
            self._crashed = True
            raise _Crash
        return fault

    # The worker's `stop` event.

    def is_set(self):
        return self.stopping

    def wait(self, timeout_s):
        self.pause("wait")
        return self.stopping


class _Clock:
    time = monotonic = staticmethod(lambda: getcurrent().world.now_s)
    sleep = staticmethod(lambda _: getcurrent().pause("wait"))


class _Wire(redis.Connection):
    """A connection that a worker's faults apply to."""

    def send_command(self, *command, **options):
        self.send_packed_command(self.pack_commands([command]))

    def pack_commands(self, commands):
        """Each step's name and bytes. Only in a commit is each command a step of its own."""
        names = [command[0] for command in commands]
        packed = [b"".join(self.pack_command(*command)) for command in commands]
        if "RPUSH" in names:
            kind = "fold" if any("RENAME" in command for command in commands) else "commit"
            return [(f"{kind} {name}", data) for name, data in zip(names, packed, strict=True)]
        return [("read" if names[0] == "MULTI" else names[0], b"".join(packed))]

    def send_packed_command(self, steps, check_health=True):
        process = getcurrent()
        for number, (name, data) in enumerate(steps):
            faulty = isinstance(process, Process) and not name.startswith(("HELLO", "CLIENT"))
            try:
                fault = process.pause(name) if faulty else None
            except _Crash:
                self.disconnect()
                raise
            if fault:
                self._fail(fault, process, data, [data for _, data in steps[number + 1 :]])
            super().send_packed_command([data], check_health=False)

    def _fail(self, fault, process, data, rest):
        socket, self._sock = self._sock, None
        self._parser.on_disconnect()
        if fault == "request late":
            process.world.late.append(lambda: _send_and_hang_up(socket, b"".join([data, *rest])))
        else:
            _send_and_hang_up(socket, data if fault == "reply lost" else b"")
        raise redis.ConnectionError(fault)


def _send_and_hang_up(socket, data):
    """Returns once Redis has dealt with all of it."""
    with socket:
        socket.sendall(data + b"QUIT\r\n")
        while socket.recv(1 << 16):
            pass
