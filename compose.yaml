# Kafka, Redis, worker, dashboard:  docker compose up -d
# With two standby workers:         docker compose up -d --scale worker=3
# With a synthetic stream as well:  docker compose --profile demo up -d
name: starcast

x-starcast: &starcast
  build: .
  init: true
  environment:
    STARCAST_KAFKA: kafka:19092
    STARCAST_REDIS: redis://redis:6379
    STARCAST_SCALE: ${STARCAST_SCALE:-}
    STARCAST_TOKEN: ${STARCAST_TOKEN:-}

services:
  kafka:
    image: apache/kafka:4.4.0
    restart: unless-stopped
    ports: ["127.0.0.1:9092:9092"]
    volumes: ["kafka:/var/lib/kafka/data"]
    environment:
      CLUSTER_ID: c3RhcmNhc3QtY29tcG9zZQ
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_LOG_DIRS: /var/lib/kafka/data
      KAFKA_LISTENERS: HOST://:9092,INTERNAL://:19092,CONTROLLER://localhost:9093
      KAFKA_ADVERTISED_LISTENERS: HOST://127.0.0.1:9092,INTERNAL://kafka:19092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: HOST:PLAINTEXT,INTERNAL:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_INTER_BROKER_LISTENER_NAME: INTERNAL
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@localhost:9093
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: 1
    healthcheck:
      test: [CMD, /opt/kafka/bin/kafka-broker-api-versions.sh, --bootstrap-server, "localhost:19092"]
      interval: 15s
      timeout: 15s
      start_period: 60s

  redis:
    image: redis:8.8.0
    restart: unless-stopped
    # docs/redis.md has the reason for each.
    command: >-
      redis-server
      --appendonly yes
      --auto-aof-rewrite-min-size 2gb
      --no-appendfsync-on-rewrite yes
      --save ""
      --maxmemory ${REDIS_MAXMEMORY:-4gb}
      --maxmemory-policy noeviction
    ports: ["127.0.0.1:6379:6379"]
    volumes: ["redis:/data"]
    healthcheck:
      test: [CMD-SHELL, "redis-cli ping | grep -q PONG"]
      interval: 5s
      start_period: 60s

  worker:
    <<: *starcast
    restart: unless-stopped
    command: [run, --metrics-port, "9100"]
    stop_grace_period: 30s
    depends_on:
      kafka: {condition: service_healthy}
      redis: {condition: service_healthy}
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:9100/healthz')"]
      interval: 10s
      start_period: 60s

  serve:
    <<: *starcast
    restart: unless-stopped
    # The port's mapping keeps it to this machine. Set STARCAST_TOKEN before you widen that.
    command: [serve, --host, 0.0.0.0, --no-token]
    ports: ["127.0.0.1:8000:8000"]
    depends_on:
      redis: {condition: service_healthy}
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/healthz')"]
      interval: 10s
      start_period: 120s

  demo:
    <<: *starcast
    profiles: [demo]
    command: [publish, --synthetic, "100000", --rate, "50", --delay, 5s]
    depends_on:
      kafka: {condition: service_healthy}

volumes:
  kafka:
  redis:
