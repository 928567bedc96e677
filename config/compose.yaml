# The relay in a container:  docker compose -f config/compose.yaml up -d
name: lockstepd

services:
  lockstepd:
    build: ..
    image: lockstepd
    # It also comes back after a drain. To retire it, stop it once the drain is over.
    restart: unless-stopped
    ports:
      - 7777:7777/udp
      # The admin API, the metrics and the dashboard are plain HTTP: for this host only.
      - 127.0.0.1:7780:7780
    environment:
      LOCKSTEPD_LOG_FORMAT: json
      # Each is passed on from your shell, or from .env beside this file, if it is set there.
      LOCKSTEPD_ROOMS:
      LOCKSTEPD_WEBHOOK_URL:
      LOCKSTEPD_TOKEN_SECRET:
      LOCKSTEPD_ADMIN_SECRET:
      LOCKSTEPD_WEBHOOK_SECRET:
    volumes:
      - state:/var/lib/lockstepd
      # For a config of your own. Mount its folder: a mounted file does not follow an editor's save.
      # - ./relay:/etc/lockstepd:ro
    read_only: true
    tmpfs: [/tmp]
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    ulimits:
      nofile: 65536

volumes:
  state:
