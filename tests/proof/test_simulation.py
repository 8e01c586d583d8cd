import json
from contextlib import closing
from itertools import count

import pytest
from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from tests.proof.checker import Verdict
from tests.proof.recording import take_out_the_commits_checks
from tests.proof.simulation import FAULTS, World, simulate
from worker.monitor.pulse import Pulse

COMMANDS = ["MULTI", "RPUSH", "EVAL", "UNLINK", "EXEC"]
COMMIT_STEPS = [f"{kind} {command}" for kind in ("commit", "fold") for command in COMMANDS]
STEPS = [*COMMIT_STEPS, "EVAL", "read", "fetch", "send", "HDEL"]
TEXTS = ["great strings", "broke in a day", "fine for the price", "loud, cheap and great"]


@pytest.fixture
def url(redis_server, monkeypatch):
    simulate(monkeypatch.setattr)
    return redis_server.url


@pytest.fixture
def world(url):
    with closing(World(url)) as world:
        yield world


def publish(world, kind, number, wording=0, **where):
    words = {
        "reviewer_id": number % 3,
        "product_id": number % 2,
        "text": TEXTS[(number + wording) % len(TEXTS)],
        "signals": {"wording": number + wording} if number % 4 else None,
    }
    star = {"rating": 1 + (number + wording) % 5}
    fields = {"review": words, "star": star, "both": words | star, "bad": {"rating": 9}}[kind]
    topic = world.topics.ratings if kind == "star" else world.topics.reviews
    world.broker.append(topic, json.dumps({"review_id": number} | fields).encode(), **where)


def publish_a_bit_of_everything(world):
    kinds = ["review", "star", "both", "star", "both", "review", "review", "bad", "both", "both"]
    for time, (kind, number) in enumerate(zip(kinds, [0, 1, 2, 0, 2, 1, 3, 4, 5, 6], strict=True)):
        publish(world, kind, number, timestamp=time - 100)


def machine_on(url):
    any_worker = st.integers(0, 2)
    messages = st.tuples(
        st.sampled_from(["review", "star", "both", "review", "star", "both", "bad"]),
        st.integers(0, 30),  # few ids, so that many messages are repeats and edits
        st.sampled_from([0, 0, 1]),
        st.integers(0, 2),
        st.integers(-3, 3),
    )

    class Deployment(RuleBasedStateMachine):
        def __init__(self):
            super().__init__()
            self.world, self.snapshots, self.horizon_s = World(url), [], 1e9
            self.workers = [self.world.start() for _ in range(3)]

        @initialize(horizon_s=st.sampled_from([1e9, 1e9, 2.0]))
        def begin(self, horizon_s):
            self.horizon_s = horizon_s
            publish_a_bit_of_everything(self.world)

        def worker(self, which):
            if self.workers[which].dead:
                self.workers[which] = self.world.start(self.horizon_s)
            return self.workers[which]

        @rule(some=st.lists(messages, min_size=1, max_size=8))
        def messages_come(self, some):
            for kind, number, wording, partition, time in some:
                publish(self.world, kind, number, wording, partition=partition, timestamp=time)

        @rule(which=any_worker, steps=st.integers(1, 40))
        def a_worker_runs(self, which, steps):
            self.worker(which).take(steps)

        @rule(which=any_worker, step=st.sampled_from(STEPS), fault=st.sampled_from(FAULTS))
        def a_step_fails(self, which, step, fault):
            if (worker := self.worker(which)).run_to(step, 60):
                worker.step(fault)

        @rule(which=any_worker, step=st.sampled_from(STEPS))
        def a_worker_freezes_past_its_lease(self, which, step):
            self.worker(which).run_to(step, 60)
            self.world.end_the_lease()

        @rule(which=any_worker)
        def a_worker_is_asked_to_stop(self, which):
            self.worker(which).stopping = True

        @rule()
        def late_requests_arrive(self):
            self.world.deliver_what_is_late()

        @rule(which=st.integers(0, 1))
        def a_partition_is_added(self, which):
            self.world.broker.partitions[self.world.topics[which]].append([])

        @invariant()
        def redis_is_copied(self):
            if self.world.redis.exists(self.world.keys.header):
                self.snapshots.append(self.world.snapshot())

        @precondition(lambda self: self.snapshots)
        @rule(which=any_worker, step=st.sampled_from(STEPS), back=st.integers(1, 6))
        def redis_goes_back_to_a_copy(self, which, step, back):
            self.worker(which).run_to(step, 60)
            self.world.restore(self.snapshots[-back:][0])

        def teardown(self):
            with closing(self.world):
                self.world.settle()
                assert self.world.check(self.horizon_s) == Verdict()

    return Deployment


def test_whatever_fails_each_star_is_learned_once_and_each_review_is_predicted(url):
    run_state_machine_as_test(machine_on(url), settings=settings(stateful_step_count=30))


@pytest.mark.parametrize("fault", [*FAULTS, "freeze"])
def test_a_fault_at_every_step_in_turn_changes_nothing(url, fault):
    steps = set()
    for number in count():
        with closing(World(url)) as world:
            publish_a_bit_of_everything(world)
            learner, standby = world.start(), world.start()
            learner.take(number)
            if world.at_rest():
                break
            steps.add(learner.at)
            standby.take(10 * world.redis.exists(world.keys.lease))
            if fault == "freeze":
                world.end_the_lease()
                standby.take(60)
            else:
                learner.step(fault)
            learner.run_to("commit EXEC", 30)  # A late request then meets the next one.
            world.settle()
            assert world.check() == Verdict(), f"at step {number}"
    assert steps >= set(STEPS)


def test_an_idle_worker_notices_that_redis_has_gone_back(world):
    publish(world, "review", 0)
    world.settle()
    before = world.snapshot()
    publish(world, "star", 0)
    world.settle()
    world.restore(before)  # with the lease that the worker still holds
    world.settle()
    assert world.check() == Verdict()


def test_a_read_from_a_server_that_is_behind_is_never_committed(world):
    worker = world.start()
    world.settle()
    behind = world.snapshot()
    publish(world, "both", 0)
    world.settle()
    ahead = world.snapshot()
    publish(world, "both", 6)  # by the same reviewer
    world.restore(behind)
    worker.run_to("commit MULTI", 6)
    world.restore(ahead)
    world.settle()
    assert world.check() == Verdict()


def test_a_commit_onto_a_redis_that_has_just_gone_back_is_refused(world):
    worker = world.start()
    world.settle()
    before = world.snapshot()
    publish(world, "both", 0)
    world.settle()
    publish(world, "both", 1)
    assert worker.run_to("commit MULTI")
    world.restore(before)
    worker.run_to("fetch")
    world.settle()
    assert world.check() == Verdict()


@pytest.mark.parametrize("more", [[], [2]])
def test_a_standby_does_not_take_another_history_for_its_own(world, more):
    learner, standby = world.start(), world.start()
    world.settle()
    before = world.snapshot()
    publish(world, "both", 0)
    world.settle()
    standby.take(10)

    world.restore(before)
    publish(world, "both", 1)  # The commit that is made again now has this one too.
    learner.take(40)
    for number in more:
        publish(world, "both", number)
        learner.take(40)
    learner.step("crash")
    publish(world, "both", 5)  # with the words of 1
    world.settle()
    assert world.check() == Verdict()


def test_a_message_that_kafka_has_not_confirmed_outlives_its_worker(world):
    publish(world, "review", 0)
    worker = world.start()
    assert worker.run_to("send")
    worker.step("request late")
    worker.take(20)
    worker.step("crash")
    world.settle()
    assert world.check() == Verdict()


def test_messages_that_a_rewind_puts_back_are_cleared_again(world):
    publish(world, "review", 0)
    assert world.start().run_to("HDEL")
    before = world.snapshot()
    world.settle()
    world.restore(before)  # at the same version
    world.settle()
    assert not world.redis.exists(world.keys.outbox)


def test_nothing_is_committed_until_the_leftovers_are_confirmed(world):
    """Or a Redis too full for that commit would have them sent again at every try."""
    publish_a_bit_of_everything(world)
    worker = world.start()
    assert worker.run_to("send")
    worker.step("crash")
    world.end_the_lease()
    successor = world.start()
    assert successor.run_to("send")
    successor.step("request late")
    assert not successor.run_to("commit MULTI")
    world.settle()
    assert world.check() == Verdict()


def frozen_learner_wakes(world):
    publish_a_bit_of_everything(world)
    frozen = world.start()
    assert frozen.run_to("commit EXEC")
    world.end_the_lease()
    successor = world.start()
    successor.take(200)
    frozen.step()
    return world.check()


def test_without_the_commits_checks_the_checker_finds_stars_learned_twice(url, monkeypatch):
    with closing(World(url)) as world:
        assert frozen_learner_wakes(world) == Verdict()
    take_out_the_commits_checks(monkeypatch.setattr)
    with closing(World(url)) as world:
        verdict = frozen_learner_wakes(world)
    assert verdict.stars_learned_twice
    assert verdict.rows_that_differ


def test_without_the_commits_checks_the_simulation_fails(url, monkeypatch):
    take_out_the_commits_checks(monkeypatch.setattr)
    first_failure = settings(phases=[Phase.generate], report_multiple_bugs=False)
    with pytest.raises(Exception, match=r"Verdict|is damaged"):
        run_state_machine_as_test(machine_on(url), settings=first_failure)


def test_the_checker_excuses_only_a_star_whose_review_was_overdue(world):
    publish(world, "review", 0)
    world.start(horizon_s=2).take(100)
    publish(world, "star", 0)
    world.settle()
    assert (world.check(horizon_s=2), world.check()) == (Verdict(), Verdict(stars_lost=1))


def flip_a_bit(world):
    row = bytearray(world.redis.hget(world.keys.reviewers, "0"))
    row[8] ^= 1
    world.redis.hset(world.keys.reviewers, "0", bytes(row))


@pytest.mark.parametrize(
    ("damage", "expected"),
    [
        (flip_a_bit, Verdict(rows_that_differ=1)),
        (lambda w: publish(w, "star", 3), Verdict(stars_lost=1, messages_not_read_once=1)),
        (lambda w: w.broker.partitions[w.topics[2]][0].pop(), Verdict(predictions_missing=1)),
        (lambda w: w.broker.partitions[w.topics[3]][0].pop(), Verdict(dead_letters_missing=1)),
    ],
)
def test_the_checker_sees_the_least_damage(world, damage, expected):
    publish_a_bit_of_everything(world)
    world.settle()
    damage(world)
    assert world.check() == expected


def test_a_worker_whose_every_commit_fails_never_says_that_it_learns(world, monkeypatch):
    roles = set()
    monkeypatch.setattr(Pulse, "beat", lambda _, role, reason=None: roles.add(role))
    worker = world.start()
    world.settle()
    assert worker.run_to("fetch")
    assert "learning" in roles
    world.broker.append(world.topics.reviews, b'{"review_id": "one more"}')
    for attempt in range(3):
        assert worker.run_to("commit RPUSH")
        worker.step("request lost")
        if not attempt:
            roles.clear()
    assert roles == {"waiting"}
