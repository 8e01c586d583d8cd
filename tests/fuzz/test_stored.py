"""What names a model in Redis, and the packed values that it is kept in."""

from contextlib import suppress
from urllib.parse import quote

from hypothesis import given
from hypothesis import strategies as st

from model_store import learned_ids
from model_store.contract import fingerprint
from model_store.errors import StoreError
from model_store.redis_url import RedisUrl, address

SCHEMES = ["redis://", "rediss://", "redis+sentinel://", "rediss+sentinel://"]
PIECES = [*":@/?#,&=%[]{} \n", "host", "6379", "::1", "main", "db=", "socket_timeout=", "protocol="]


@given(st.sampled_from([*SCHEMES, "unix://", ""]), st.lists(st.sampled_from(PIECES) | st.text()))
def test_any_url_is_read_or_refused(scheme, pieces):
    with suppress(StoreError):
        assert all(map(address, RedisUrl.parse(scheme + "".join(pieces)).servers))


@given(st.sampled_from(SCHEMES), st.text(st.characters(codec="utf-8"), min_size=1))
def test_an_encoded_password_reaches_the_primary_and_no_sentinel(scheme, password):
    service = "/main" * ("sentinel" in scheme)
    url = RedisUrl.parse(f"{scheme}me:{quote(password, safe='')}@a:1,[::1]:2{service}/5")
    assert (url.options["password"], url.options["db"]) == (password, 5)
    assert list(map(address, url.servers)) == ["a:1", "::1:2"]
    assert url.servers[0]["password"] == (None if service else password)


@given(st.sampled_from(SCHEMES), st.lists(st.sampled_from([*PIECES, "s3cret", "80"])))
def test_a_password_that_is_not_encoded_is_never_taken_for_an_address(scheme, pieces):
    service = "/main" * ("sentinel" in scheme)
    with suppress(StoreError):
        url = RedisUrl.parse(f"{scheme}me:{''.join(pieces)}@the-host:1{service}")
        assert list(map(address, url.servers)) == ["the-host:1"]


@given(st.lists(st.integers(0, 100), max_size=12))
def test_learned_ids_are_found_exactly_however_they_were_added(counts):
    buckets, size = {}, 0
    keys = [fingerprint(str(number)) for number in range(sum(counts) + 20)]

    def read(addresses):
        return list(map(buckets.get, addresses))

    for count in counts:
        buckets |= learned_ids.add(read, size, keys[size : size + count])
        size += count
    assert learned_ids.find(read, size, keys) == set(keys[:size])
    assert sum(map(len, buckets.values())) == sum(map(len, keys[:size]))
