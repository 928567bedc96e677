# lockstepd in production. docs/configuration.md describes every key.
# Check a change before you restart: lockstepd --config /etc/lockstepd/lockstepd.yaml --check

server:
  # UDP, on every interface, for IPv6 and IPv4 (IPv4 alone on a host without IPv6). Keep the quotes.
  listen: "[::]:7777"

  # The first start makes token.secret here. Your backend signs join tokens with that file's text.
  state_dir: /var/lib/lockstepd

  # To bring your own secret, or to rotate it, name up to four files. Each admits; the first signs.
  # Under systemd, hand them over with LoadCredential: see docs/deployment.md.
  # token_secret_files: [/etc/lockstepd/token.secret, /etc/lockstepd/token.previous.secret]

  # Linux caps this at net.core.rmem_max and net.core.wmem_max, so raise those too.
  # socket_buffer: 4MiB

  # max_rooms: 2000      # lobbies and running matches at one time
  # max_members: 10000   # players and spectators in them

log:
  level: info   # error, warning, info or debug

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

  # A standing room has no * in its name, and reopens after each match.
  # - name: finals
  #   access: token
  #   players: 10
  #   tick_rate: 15
  #   spectators: 1000
