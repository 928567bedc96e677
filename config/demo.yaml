# One open room on this machine, for trying the relay out. docs/configuration.md describes every key.
server:
  listen: 127.0.0.1:7777
  state_dir: ../state

rooms:
  - name: demo
    players: 2
    tick_rate: 30
    access: open      # no token needed
    late_join: true   # a vacant seat may be taken while the match runs
    # A restart restores the last run's match. These let its players go soon.
    abandon_timeout: 5s
    loading_timeout: 5s
