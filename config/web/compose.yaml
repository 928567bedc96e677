# A game's page and its relay at https://DOMAIN/, with automatic certificates. docs/going-live.md has the details.
#
#   DOMAIN=play.example.com docker compose -f config/web/compose.yaml up -d --build
#
# It serves the sample ball game. For your own, set GAME to the absolute path of a folder that holds page/ and
# lockstepd.yaml.
name: lockstepd

x-game: &game
  type: bind
  source: ${GAME:-../../examples/ball}
  read_only: true
  bind: {create_host_path: false} # so that a mistyped GAME is an error

services:
  lockstepd:
    extends: {file: ../compose.yaml, service: lockstepd}
    environment:
      # These win over the game's lockstepd.yaml, which therefore needs only its rooms.
      LOCKSTEPD_SERVER_LISTEN: "[::]:7777"
      LOCKSTEPD_SERVER_STATE_DIR: /var/lib/lockstepd
      # Keep it on loopback: whoever reaches this port can claim any address in X-Forwarded-For.
      LOCKSTEPD_WEBSOCKET_LISTEN: 127.0.0.1:7778
      LOCKSTEPD_WEBSOCKET_BEHIND_PROXY: "true"
      LOCKSTEPD_WEBSOCKET_ORIGINS: https://${DOMAIN:?set it to this host's name, as in DOMAIN=play.example.com}
    volumes:
      - {<<: *game, target: /etc/lockstepd}

  caddy:
    build: {context: ../.., dockerfile: config/web/Dockerfile}
    restart: unless-stopped
    # As for the relay: behind a published port, all IPv6 players would have the gateway's address.
    network_mode: host
    environment:
      DOMAIN:
      PAGE: /${GAME:+game/}page # the image has the sample in /page
      CADDY_OPTIONS:
    volumes:
      - certificates:/data
      - .:/etc/caddy:ro
      - {<<: *game, target: /game}
    read_only: true
    tmpfs: [/config]
    cap_drop: [ALL]
    cap_add: [NET_BIND_SERVICE]
    security_opt: ["no-new-privileges:true"]
    ulimits:
      nofile: 65536

volumes:
  state:
  certificates:
