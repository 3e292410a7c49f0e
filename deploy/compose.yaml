# Two nodes behind HAProxy, on PostgreSQL with a standby, and Valkey. README.md in this folder says how to start it.
name: fanline

x-node: &node
  build: ..
  environment:
    FANLINE_API_KEY: ${FANLINE_API_KEY:?see deploy/README.md}
    FANLINE_OLD_API_KEY: ${FANLINE_OLD_API_KEY:-}
    # These three are on a network that only this file's services can reach.
    FANLINE_DATABASE: postgres://fanline:${POSTGRES_PASSWORD:?see deploy/README.md}@postgres/fanline?sslmode=disable
    FANLINE_REPLICAS: postgres://fanline:${POSTGRES_PASSWORD}@standby/fanline?sslmode=disable
    FANLINE_REDIS: redis://:${VALKEY_PASSWORD:?see deploy/README.md}@valkey
    FANLINE_LOG_FORMAT: json
  networks: [default, stores]
  depends_on:
    postgres: { condition: service_healthy }
    valkey: { condition: service_started }
  read_only: true
  cap_drop: [ALL]
  ulimits: { nofile: 65536 }
  # A node drains for up to 20 seconds.
  stop_grace_period: 30s
  restart: unless-stopped

services:
  node-1: *node
  node-2: *node

  balancer:
    image: haproxy:3.2
    volumes: ["./haproxy.cfg:/usr/local/etc/haproxy/haproxy.cfg:ro"]
    # Plain HTTP, and so only on this machine.
    ports: ["127.0.0.1:7420:7420"]
    depends_on: [node-1, node-2]
    ulimits: { nofile: 131072 }
    restart: unless-stopped

  postgres:
    image: postgres:17
    environment:
      POSTGRES_USER: fanline
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD}
    volumes: ["postgres:/var/lib/postgresql/data"]
    configs: [{ source: allow-standby, target: /docker-entrypoint-initdb.d/allow-standby.sh }]
    networks: [stores]
    shm_size: 256m
    healthcheck:
      # Over TCP, since the server that runs during the first set-up listens only on its socket.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=fanline]
      interval: 2s
      retries: 30
    restart: unless-stopped

  # It only fills caches, so it copies the primary afresh at each start, and the nodes do not wait for it.
  standby:
    image: postgres:17
    user: postgres
    environment:
      PGPASSWORD: ${POSTGRES_PASSWORD}
    command:
      - sh
      - -ec
      - |
        rm -rf "$$PGDATA/standby"
        pg_basebackup --host=postgres --username=fanline --pgdata="$$PGDATA/standby" --write-recovery-conf --checkpoint=fast
        exec postgres -D "$$PGDATA/standby" -c hot_standby_feedback=on
    networks: [stores]
    shm_size: 256m
    depends_on:
      postgres: { condition: service_healthy }
    restart: unless-stopped

  # Inboxes can be lost at any time, so nothing is saved and any key may be evicted.
  valkey:
    image: valkey/valkey:8
    command: [valkey-server, --requirepass, "${VALKEY_PASSWORD}", --save, "", --maxmemory, 1gb, --maxmemory-policy, allkeys-lru]
    networks: [stores]
    restart: unless-stopped

configs:
  allow-standby:
    content: echo "host replication fanline all scram-sha-256" >>"$$PGDATA/pg_hba.conf"

networks:
  stores: { internal: true }

volumes:
  postgres:
