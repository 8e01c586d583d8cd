"""Real Kafka and Redis for tests and `make services`, always started here, on free loopback ports.

They run in containers where Docker answers, and otherwise as local processes. Those that a
test kills or joins into groups are always processes.
"""
