# Every key, away from its default, in each of the ways that a value may be written.
x-ranked: &ranked
  tick_rate: 15
  game_version: 1.10

server:
  listen: [127.0.0.1, "[::1]:7000"]
  state_dir: ./elsewhere/../folder
  workers: 3
  socket_buffer: 1.5MiB
  token_secret_files: [new.secret, old.secret]
  ticket_secret_file: ticket.secret
  token_audience: relay-eu
  max_rooms: 10_000
  max_members: "20000"
  max_load: 0.65
  handshake_rate: 0x400
  max_address_share: 0.125
  token_reserve: 0.375
  max_snapshot_memory: 96MiB
  drain_timeout: 1m30s
admin:
  listen: 127.0.0.2
  timeout: 2500ms
  secret_file: admin.secret
  certificate_file: certificate.pem
  key_file: certificate.pem
websocket:
  listen: 127.0.0.1
  origins: [https://game.example, "http://localhost:8080"]
  certificate_file: certificate.pem
  key_file: certificate.pem
  max_connections: 500
  max_per_address: 20
  behind_proxy: yes
  timeout: 3s
cluster:
  redis: rediss://redis.internal:6380/2
  ca_file: certificate.pem
  prefix: "eu:"
  advertise: relay-1.example
  websocket_url: wss://relay-1.example/play
log:
  level: WARNING
  format: json
replays:
  write_deadline: 250ms
  max_backlog: 64MiB
  max_age: 48h
  max_size: 2GiB
verifiers:
  max_running: 4
  timeout: 1.5m
  max_output: 65536
  sandbox: no
  readable: [maps, /opt/game]
webhook:
  url: https://backend.example/lockstep
  secret_file: webhook.secret
  ca_file: certificate.pem
  timeout: 4s
  first_retry: 200ms
  max_queued: 300

rooms:
  - <<: *ranked
    name: 大厅-*
    players: 10
    access: open
    max_duration: 1h30m
    seed: 18446744073709551615
    spectators: 7
    late_join: True
    compress_inputs: false
    max_input_size: 2KiB
    frame_budget_size: 256B
    frame_budget_inputs: 8
    disconnect_timeout: 8s
    loading_timeout: 3m
    rejoin_timeout: 4m
    abandon_timeout: 45s
    max_history_size: 8MiB
    max_bandwidth: 512KiB
    metadata: '{"map": "delta"}'
    min_players: 6
    start_timeout: 20s
    lobby_timeout: 5m
    message_rate: 9
    spectator_delay: 2m
    pauses: 3
    pause_limit: 40s
    min_speed: 0.5
    max_speed: 2x
    hash_interval: 60
    desync: resync
    max_snapshot_size: 1MiB
    snapshot_age: 50s
    snapshot_timeout: 6s
    result_grace: 7s
    result_timeout: 41s
    linger: 9m
    api_only: true
    verifier: [sh, -c, "exit 0"]
  - {name: casual, record: off, desync: kick}
  - {name: strict, desync: end, seed: random}
  - {name: arena-*, queue: arena, players: 6, teams: 3, ready_timeout: 25s}
