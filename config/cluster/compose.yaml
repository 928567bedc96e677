# Three relays and their Redis on one host, at UDP ports 7777, 7787 and 7797. docs/cluster.md has the details.
#
#   cd config/cluster
#   (umask 077; for name in REDIS_PASSWORD LOCKSTEPD_{TICKET,TOKEN,ADMIN,WEBHOOK}_SECRET; do
#       echo "$name=$(openssl rand -hex 32)"; done >.env)
#   PUBLIC_HOST=relay.example.com docker compose up -d --build
#
# A match outlives a relay here, but not the host. For that, run the relays on hosts of their own.
name: lockstepd-cluster

x-shared: &shared
  LOCKSTEPD_CLUSTER_REDIS: redis://:${REDIS_PASSWORD:?see the top of compose.yaml}@127.0.0.1:7779
  LOCKSTEPD_TICKET_SECRET: ${LOCKSTEPD_TICKET_SECRET:?see the top of compose.yaml}
  LOCKSTEPD_TOKEN_SECRET: ${LOCKSTEPD_TOKEN_SECRET:?see the top of compose.yaml}
  LOCKSTEPD_ADMIN_SECRET: ${LOCKSTEPD_ADMIN_SECRET:?see the top of compose.yaml}
  LOCKSTEPD_WEBHOOK_SECRET: ${LOCKSTEPD_WEBHOOK_SECRET:?see the top of compose.yaml}

services:
  redis:
    image: redis:7-alpine
    restart: unless-stopped
    # The relays are on the host's network, so Redis is too, and listens on loopback alone.
    network_mode: host
    environment:
      REDIS_PASSWORD:
    # The password goes by standard input, where the host's process list does not show it. Nothing is saved,
    # because the relays upload their matches again to a Redis that comes back empty.
    entrypoint:
      - sh
      - -c
      - |
        exec redis-server - <<END
        bind 127.0.0.1
        port 7779
        requirepass $$REDIS_PASSWORD
        maxmemory 1gb
        maxmemory-policy noeviction
        save ""
        END
    user: redis
    read_only: true
    tmpfs: [/tmp]
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]

  relay-1:
    extends: {file: ../compose.yaml, service: lockstepd}
    depends_on: [redis]
    environment:
      <<: *shared
      LOCKSTEPD_SERVER_LISTEN: "[::]:7777"
      LOCKSTEPD_CLUSTER_ADVERTISE: ${PUBLIC_HOST:?set it to the name at which players reach this host}:7777
      LOCKSTEPD_ADMIN_LISTEN: 127.0.0.1:7780
    volumes: ["state-1:/var/lib/lockstepd"]
    image: lockstepd-relay-1 # three builds of one name would race

  relay-2:
    extends: {file: ../compose.yaml, service: lockstepd}
    depends_on: [redis]
    environment:
      <<: *shared
      LOCKSTEPD_SERVER_LISTEN: "[::]:7787"
      LOCKSTEPD_CLUSTER_ADVERTISE: ${PUBLIC_HOST:?set it to the name at which players reach this host}:7787
      LOCKSTEPD_ADMIN_LISTEN: 127.0.0.1:7790
    volumes: ["state-2:/var/lib/lockstepd"]
    image: lockstepd-relay-2 # three builds of one name would race

  relay-3:
    extends: {file: ../compose.yaml, service: lockstepd}
    depends_on: [redis]
    environment:
      <<: *shared
      LOCKSTEPD_SERVER_LISTEN: "[::]:7797"
      LOCKSTEPD_CLUSTER_ADVERTISE: ${PUBLIC_HOST:?set it to the name at which players reach this host}:7797
      LOCKSTEPD_ADMIN_LISTEN: 127.0.0.1:7800
    volumes: ["state-3:/var/lib/lockstepd"]
    image: lockstepd-relay-3 # three builds of one name would race

volumes:
  state-1:
  state-2:
  state-3:
