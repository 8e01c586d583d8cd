"""A model that is built beside the one in Redis, and then takes its place in one step."""

from model_store.follower import Follower
from model_store.redis_store import RedisStore
from model_store.transaction import Transaction
from model_store.version import count_of


class Draft(RedisStore):
    """It is written like any model, by the holder of that `model`'s lease, and no one reads it."""

    def __init__(self, model: RedisStore) -> None:
        self._connection, self.lease, self._model_keys = model._connection, model.lease, model._keys
        self._keys, self.description = model._keys.of_a_draft(), f"draft of {model.description}"
        self.follower = Follower(self._connection, self._keys, self.description)

    def has_a_model_to_replace(self) -> bool:
        """Even one that is damaged."""
        return bool(self._connection.together(("EXISTS", *self._model_keys.of_the_model()))[0])

    def _first_count(self) -> int:
        """Above the model's, or its readers would think that Redis had lost commits."""
        (version,) = self._connection.together(("HGET", self._model_keys.header, "version"))
        return count_of(version.decode()) + 1 if version else 0

    def take_the_models_place(self, *, keeps_join: bool) -> None:
        """With `keeps_join`, the model's waiting halves and unsent messages stay."""
        model = self._model_keys
        kept = (model.waiting, model.waiting_since, model.outbox) if keeps_join else ()
        pairs = zip(self._keys.of_the_model(), model.of_the_model(), strict=True)
        moves = {mine: theirs for mine, theirs in pairs if theirs not in kept}
        found = self._connection.together(*(("EXISTS", key) for key in moves))

        transaction = Transaction(self._keys)
        transaction.add("UNLINK", *moves.values())
        for (mine, theirs), exists in zip(moves.items(), found, strict=True):
            if exists:
                transaction.add("RENAME", mine, theirs)
        transaction.add("HDEL", model.header, "present")  # It was of the draft's keys.
        transaction.apply(self._connection, self.lease.token, self._loaded.version)

    def discard(self) -> None:
        """Also what an import that was killed has left."""
        self._connection.together(("UNLINK", *self._keys.of_the_model()))
