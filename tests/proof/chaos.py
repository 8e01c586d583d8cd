"""Three workers on real servers, and the faults that are done to them."""

import os
import random
import re
import shutil
import signal
import subprocess
import sys
import time
from collections import Counter, defaultdict
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path

from model_store.redis_store import RedisStore
from tests.deployment import Deployment
from tests.driving import without_starcast_variables
from tests.proof import checker
from tests.proof.feed import Feed
from tests.servers.kafka_server import start_kafka
from tests.servers.launch import wait_until
from tests.servers.redis_groups import Sentinels

NAME = "chaos"


class Worker(subprocess.Popen):
    def __init__(self, options, log, lease_ms, unchecked=False):
        self.log, self.freeze_flag = log, log.with_name("freeze")
        arguments = [lease_ms, "unchecked" if unchecked else "checked", self.freeze_flag]
        arguments += ["run", *options]
        environment = without_starcast_variables()
        with log.open("w") as output:
            command = [sys.executable, "-m", "tests.proof.chaos_worker", *map(str, arguments)]
            super().__init__(command, stderr=output, env=environment, cwd=Path(__file__).parents[2])

    def has_just_frozen(self):
        return os.waitid(os.P_PID, self.pid, os.WSTOPPED | os.WNOHANG)

    def role(self):
        """By the last that it said of it."""
        assert self.poll() is None, f"a worker has exited:\n{self.log.read_text()[-2000:]}"
        said = self.log.read_text()
        return ["starting", *re.findall("learning|standing by|trying again", said)][-1]


class Chaos(ExitStack):
    """Each fault returns once some worker is learning stars again."""

    def __init__(self, folder, reviews, scale, seed, lease_ms, unchecked):
        super().__init__()
        self._folder, self._rng = folder, random.Random(seed)
        self.takeovers_s, self.counts = defaultdict(list), Counter()
        with ExitStack() as stack:
            self._redis = stack.enter_context(Sentinels(folder))
            self._kafka = stack.enter_context(start_kafka(folder, as_process=True))
            self._store = stack.enter_context(closing(RedisStore(self._redis.url, NAME)))
            self._live = stack.enter_context(
                Deployment(self._kafka.address, NAME, self._store, folder)
            )
            self._live.create_topics(partitions=3)
            options = ["--name", NAME, "--scale", scale]
            options += ["--kafka", self._kafka.address, "--redis", self._redis.url]
            self._new_worker = partial(Worker, options, lease_ms=lease_ms, unchecked=unchecked)
            self._workers = []
            stack.callback(self._kill_all)
            for _ in range(3):
                self._start_a_worker()
            producer = stack.enter_context(self._live.producer(enable_idempotence=False))
            self._feed = stack.enter_context(Feed(producer, self._live.topics, reviews, seed))
            self._live.wait_for_stars()
            self.push(stack.pop_all())

    def do(self, fault):
        self._learner()  # A worker that is still starting would take an outage for a wrong address.
        fault(self)
        self.counts[fault.__name__] += 1

    def kill_the_learner(self):
        self._replace_the_learner(signal.SIGKILL)

    def stop_the_learner(self):
        self._replace_the_learner(signal.SIGTERM)

    def freeze_the_learner_past_its_lease(self):
        self._learner().freeze_flag.touch()
        (learner,) = wait_until(lambda: list(filter(Worker.has_just_frozen, self._workers)))
        wait_until(lambda: any(w.role() == "learning" for w in self._workers if w is not learner))
        self._live.wait_for_stars()
        said = len(learner.log.read_text())
        learner.send_signal(signal.SIGCONT)
        wait_until(lambda: "trying again" in learner.log.read_text()[said:])

    def drop_replies_to_commits(self):
        proxy = self._redis.primary().proxy
        proxy.commit_replies_to_drop = 3
        wait_until(lambda: not proxy.commit_replies_to_drop)
        self._live.wait_for_stars()

    def restart_redis_from_an_older_snapshot(self):
        primary = self._redis.primary()
        primary.client.save()
        snapshot = shutil.copy(primary.folder / "dump.rdb", self._folder)
        self._live.wait_for_stars(100)
        for node in self._redis.nodes:
            node.kill()
        for node in sorted(self._redis.nodes, key=lambda node: node is not primary):
            shutil.copy(snapshot, node.folder)  # Either may be the primary next.
            node.start()
        self._expect_a_rewind()

    def fail_over_to_a_replica_that_is_behind(self):
        wait_until(self._redis.ready_to_fail_over)
        proxy = self._redis.primary().proxy
        proxy.replicating = False
        self._live.wait_for_stars(100)
        self._redis.fail_over()
        self._store.close()  # or it would go back to the old primary
        proxy.replicating = True
        self._expect_a_rewind()

    def restart_the_broker(self):
        """Every other time it stops cleanly."""
        self._kafka.process.kill(cleanly=self.counts["restart_the_broker"] % 2)
        self._kafka.process.start()
        self._live.wait_for_stars()

    OTHER_FAULTS = (
        stop_the_learner,
        freeze_the_learner_past_its_lease,
        drop_replies_to_commits,
        restart_redis_from_an_older_snapshot,
        fail_over_to_a_replica_that_is_behind,
        restart_the_broker,
    )

    def verdict(self):
        """Stop publishing, let the workers catch up, and check."""
        self._feed.__exit__()
        wait_until(lambda: self._live.at_rest() or all(w.poll() for w in self._workers))
        self.exited = sum(worker.poll() is not None for worker in self._workers)
        self._kill_all()
        tally = self._live.tally()
        self.counts.update(stars_learned=tally.rated, repeats=tally.repeats)
        return checker.check(self._redis.url, NAME, self._live.records)

    def _replace_the_learner(self, how):
        time.sleep(self._rng.uniform(0, 0.5))
        learner = self._learner()
        self._workers.remove(learner)
        began_s = time.monotonic()
        learner.send_signal(how)
        if how == signal.SIGKILL:
            learner.wait()
            self.counts["kills that left messages unconfirmed"] += bool(self._store.outbox())
        wait_until(lambda: any(worker.role() == "learning" for worker in self._workers))
        self._live.wait_for_stars()
        self.takeovers_s[how.name].append(time.monotonic() - began_s)
        assert learner.wait(30) == (-how if how == signal.SIGKILL else 0)
        self._start_a_worker()

    def _start_a_worker(self):
        self.counts["workers started"] += 1
        log = self._folder / f"worker-{self.counts['workers started']}.log"
        self._workers.append(self._new_worker(log))

    def _kill_all(self):
        for worker in self._workers:
            worker.kill()
            worker.wait()

    def _learner(self):
        """Waits until the others stand by."""

        def settled():
            by_role = sorted(self._workers, key=Worker.role)
            roles = [worker.role() for worker in by_role]
            return roles == ["learning", "standing by", "standing by"] and by_role[0]

        return wait_until(settled)

    def _rewinds(self):
        logs = self._folder.glob("worker-*.log")
        return sum(log.read_text().count("Redis has lost") for log in logs)

    def _expect_a_rewind(self):
        wait_until(lambda: self._rewinds() > self.counts["rewinds that a worker reported"])
        self._learner()
        self.counts["rewinds that a worker reported"] = self._rewinds()
        self._live.wait_for_stars()
