"""Real Sentinels and a real Cluster. The chaos run has the Sentinels' failover."""

from contextlib import closing

import pytest
from redis.crc import key_slot

from model_store.errors import StoreError
from model_store.redis_keys import Keys
from model_store.redis_store import RedisStore
from producers.synthetic import synthetic_reviews
from tests.driving import starcast_json
from tests.proof import checker
from tests.proof.chaos import Worker
from tests.proof.feed import Feed
from tests.servers.launch import free_ports, wait_until
from tests.servers.redis_groups import Cluster, Sentinels


@pytest.fixture(scope="module")
def sentinels(redis_server, tmp_path_factory):
    with Sentinels(tmp_path_factory.mktemp("sentinels")) as group:
        yield group


def test_the_primary_is_found_although_a_sentinel_is_down(live, sentinels):
    url = sentinels.url.replace("@", f"@127.0.0.1:{free_ports(1)[0]},").replace("main?", "main/3?")
    starcast_json("publish", "--synthetic", 20)
    assert live.drain("--redis", url)["rated"] == 20
    assert "db3" in sentinels.primary().info()


@pytest.mark.parametrize(
    ("url", "reason"),
    [
        ("redis+sentinel://{sentinel}/other?sentinel_password=for-the-sentinels", "no 'other'"),
        ("redis+sentinel://{sentinel}/main?sentinel_password=for-nobody", "sentinel_password"),
        ("redis+sentinel://{primary}/main?sentinel_password=for-the-data", "is not a Sentinel"),
        ("redis://:for-the-sentinels@{sentinel}", "is a Sentinel"),
        ("redis://:for-the-data@{replica}", "is a replica"),
        ("redis://:for-the-data@{primary},{replica}", "in no Cluster"),
    ],
)
def test_a_url_that_names_the_wrong_kind_of_server_says_so(sentinels, url, reason):
    primary, replica = (node.address for node in sentinels.nodes)
    url = url.format(sentinel=sentinels.sentinels[0].address, primary=primary, replica=replica)
    with closing(RedisStore(url, "any")) as store, pytest.raises(StoreError, match=reason) as error:
        store.check_server()
    assert "for-" not in str(error.value)


def test_a_model_in_a_cluster_survives_a_failover_and_a_move_of_its_slot(live, name, tmp_path):
    slot = key_slot(Keys.of(name).header.encode())
    live.create_topics()
    with Cluster(tmp_path, slot) as cluster:
        first, second, _, replica = cluster.nodes
        # The worker is told only of the node that will die, and the test of one with no model.
        options = ["--name", name, "--kafka", live.address, "--redis", first.url]
        worker = cluster.enter_context(Worker(options, live.log, lease_ms=1000))
        cluster.callback(worker.kill)
        url = second.url
        live.store = cluster.enter_context(closing(RedisStore(url, name)))

        with (
            live.producer() as producer,
            Feed(producer, live.topics, list(synthetic_reviews(500)), seed=0),
        ):
            live.wait_for_stars(50)
            wait_until(lambda: replica.info()["slave_repl_offset"] > 32 << 20)
            first.kill()
            live.wait_for_stars(50)
            for _ in cluster.move(slot, replica, second):
                wait_until(lambda: worker.role() == "trying again")
            live.wait_for_stars(50)
        wait_until(live.at_rest)
        assert checker.check(url, name, live.records) == checker.Verdict()
        assert second.client.exists(Keys.of(name).header)
