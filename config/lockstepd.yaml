# lockstepd in production. `man lockstepd.yaml` and docs/configuration.md describe every key.
# Check a change with `lockstepd --check`, and apply it with `systemctl reload lockstepd` or SIGHUP.

server:
  # UDP, on every interface, for IPv6 and IPv4 (IPv4 alone on a host without IPv6). Keep the quotes.
  listen: "[::]:7777"

  # The first start makes token.secret here. Your backend signs join tokens with that file's text.
  state_dir: /var/lib/lockstepd

  # To bring your own secret, or to rotate it, name up to four files. Each admits; the first signs.
  # Under systemd, files of these names may be root's alone.
  # token_secret_files: [/etc/credstore/lockstepd.token.secret, /etc/credstore/lockstepd.token.previous.secret]

  # The relays of a cluster share this one, in place of STATE_DIR/ticket.secret.
  # ticket_secret_file: /etc/credstore/lockstepd.ticket.secret

  # Linux caps this at net.core.rmem_max and net.core.wmem_max, so raise those too.
  # socket_buffer: 4MiB

  # max_rooms: 2000      # lobbies and running matches at one time
  # max_members: 10000   # players and spectators in them
  # workers: 1           # threads that serve rooms; auto is one for each core

# The admin API, the metrics and the dashboard. Keep it off the public network.
admin:
  listen: 127.0.0.1:7780
  # secret_file: /etc/credstore/lockstepd.admin.secret   # in place of STATE_DIR/admin.secret
  # certificate_file: /etc/credstore/lockstepd.admin.crt   # with these two, https
  # key_file: /etc/credstore/lockstepd.admin.key

# Tell your backend when a match starts, desyncs and ends.
# webhook:
#   url: https://backend.example/lockstep
#   secret_file: /etc/credstore/lockstepd.webhook.secret   # in place of STATE_DIR/webhook.secret

# With other relays on the same Redis, matches move in a drain and outlive their host. See docs/cluster.md.
# cluster:
#   redis: redis://redis.internal:6379
#   advertise: relay-1.example:7777   # where players reach this relay

# For games in a browser.
# websocket:
#   listen: "[::]:7778"
#   origins: [https://game.example]
#   certificate_file: /etc/credstore/lockstepd.websocket.crt
#   key_file: /etc/credstore/lockstepd.websocket.key

log:
  level: info    # error, warning, info or debug
  format: text   # or json

# Every match is recorded in STATE_DIR/replays. Past either limit, the oldest replays are deleted.
replays:
  max_age: 720h
  max_size: 10GiB

rooms:
  # A pattern: match-8841 is made when the first player with a token for it joins.
  - name: match-*
    access: token
    players: 2           # the match starts when every seat is ready
    tick_rate: 30        # frames a second
    max_duration: 2h
    rejoin_timeout: 2m   # how long a disconnected player's seat is held
    # game_version: "1.4.2"   # refuse every other build of the game
    # verifier: [/opt/game/headless, verify]   # simulate each ended match again, and name who diverged

  # A queue: players find each other with no backend, by quick match, invite code or list.
  # - name: arena-*
  #   queue: arena
  #   access: open
  #   players: 4
  #   teams: 2
  #   min_players: 2
  #   start_timeout: 10s   # the wait for more, once min_players are there
  #   ready_timeout: 30s   # a player who keeps the others waiting then loses the seat

  # A standing room has no * in its name, and reopens after each match.
  # - name: finals
  #   access: token
  #   players: 10
  #   tick_rate: 15
  #   spectators: 1000
