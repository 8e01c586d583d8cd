"""The live worker: records in from Kafka, a commit to Redis, messages out to Kafka.

`relay` is `starcast encode`, which may stand before it.
"""
