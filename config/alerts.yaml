# Alert rules for Prometheus: name this file under `rule_files`, and call the scrape job "lockstepd".
# "critical" means that matches are being harmed now.
groups:
  - name: lockstepd
    rules:
      - alert: LockstepdDown
        expr: up{job="lockstepd"} == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: The relay does not answer.

      - alert: LockstepdWorkerStuck
        expr: lockstepd_healthy == 0
        for: 30s
        labels: {severity: critical}
        annotations:
          summary: A worker does not advance, and its matches stand still. A restart restores recorded ones.

      - alert: LockstepdRestarting
        expr: changes(process_start_time_seconds{job="lockstepd"}[15m]) > 2
        labels: {severity: critical}
        annotations:
          summary: The relay keeps restarting. Its log says why.

      - alert: LockstepdTicksLate
        expr: histogram_quantile(0.99, rate(lockstepd_tick_lateness_seconds_bucket[5m])) > 0.01
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: Over 1% of frames are sealed 10 ms late or more. Look for a lack of CPU, or throttling.

      - alert: LockstepdStalls
        expr: increase(lockstepd_stalls_total[10m]) > 0
        labels: {severity: warning}
        annotations:
          summary: Matches stood still for over 250 ms.

      - alert: LockstepdKernelDrops
        expr: rate(lockstepd_kernel_drops_total[5m]) > 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: The receive buffer overflows. Raise server.socket_buffer and net.core.rmem_max.

      - alert: LockstepdMatchesUnrecorded
        expr: increase(lockstepd_matches_unrecorded_total[10m]) > 0
        labels: {severity: critical}
        annotations:
          summary: The disk fell behind by replays.max_backlog. Matches go unrecorded, and a restart would end them.

      - alert: LockstepdCannotRecord
        expr: lockstepd_cannot_record == 1
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: The disk is full or failing. The relay is not ready, and results wait for the disk.

      - alert: LockstepdDiskBehind
        expr: lockstepd_wal_unwritten_bytes > 0
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: The disk is too slow, so frames go out before they are written. A crash would end matches.

      - alert: LockstepdDiskNearlyFull
        expr: lockstepd_disk_free_bytes < lockstepd_disk_reserve_bytes / 2 or lockstepd_disk_free_bytes < 16 * 2^20
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: Retention cannot keep its reserve free. Something else fills the state folder's disk.

      - alert: LockstepdRedisDown
        expr: increase(lockstepd_redis_failures_total[2m]) > 0
        for: 3m
        labels: {severity: critical}
        annotations:
          summary: The relay cannot use Redis. No room opens, and no match would survive this host.

      - alert: LockstepdCopyLags
        expr: lockstepd_workers_behind > 0 or lockstepd_copy_lag_bytes > 1024 * 1024
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: Redis lacks frames that players have seen. Losing this host would interrupt those matches.

      - alert: LockstepdTakeovers
        expr: increase(lockstepd_takeovers_total[10m]) > 0
        labels: {severity: warning}
        annotations:
          summary: This relay took matches over from one that was lost. `match_taken` in the log names it.

      - alert: LockstepdMatchesFenced
        expr: increase(lockstepd_matches_fenced_total[10m]) > 0
        labels: {severity: warning}
        annotations:
          summary: Another relay took matches over while this one was frozen or cut off.

      - alert: LockstepdDesyncs
        expr: >-
          increase(lockstepd_desyncs_total[30m]) >= 3
          and increase(lockstepd_desyncs_total[30m]) > 0.05 * increase(lockstepd_matches_started_total[30m])
        labels: {severity: warning}
        annotations:
          summary: Over one desync in 20 matches. Suspect the game's latest build.

      - alert: LockstepdPlayersLosePackets
        expr: >-
          histogram_quantile(0.5, rate(lockstepd_loss_up_ratio_bucket[5m])) > 0.05
          or histogram_quantile(0.5, rate(lockstepd_loss_down_ratio_bucket[5m])) > 0.05
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Most players lose over 5% of their datagrams. Suspect the server's network.

      - alert: LockstepdRejectsDatagrams
        expr: sum without (reason) (rate(lockstepd_datagrams_rejected_total[5m])) > 1000
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: Over 1,000 datagrams a second are rejected. This may be a flood.

      - alert: LockstepdRefusesTokens
        expr: rate(lockstepd_joins_refused_total{reason=~"bad_token|token_expired"}[5m]) > 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Many tokens are refused. Check the backend's secret and both clocks.

      - alert: LockstepdNearlyFull
        expr: lockstepd_rooms / lockstepd_max_rooms > 0.9 or lockstepd_members / lockstepd_max_members > 0.9
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: The relay is at over 90% of server.max_rooms or server.max_members.

      - alert: LockstepdReloadFailed
        expr: lockstepd_last_reload_failed == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: The config on the disk was refused, and the next start may fail on it.

      - alert: LockstepdWebhooksFailing
        expr: >-
          increase(lockstepd_webhooks_total{result="failed"}[10m]) > 0
          unless ignoring (result) increase(lockstepd_webhooks_total{result="delivered"}[10m]) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: The backend takes no webhooks, so results are waiting.

      - alert: LockstepdWebhooksDropped
        expr: increase(lockstepd_webhooks_total{result="dropped"}[10m]) > 0
        labels: {severity: warning}
        annotations:
          summary: Events were given up. The log names them.

      - alert: LockstepdVerifiersFailing
        expr: increase(lockstepd_verdicts_total{status="failed"}[15m]) >= 3
        labels: {severity: warning}
        annotations:
          summary: Matches end without a verified result. Each verdict's `failure` says why.

      - alert: LockstepdVerifiersBehind
        expr: lockstepd_verifiers_waiting > 10
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Results wait for a verifier. Raise verifiers.max_running.

      - alert: LockstepdCertificateExpiring
        expr: >-
          lockstepd_websocket_certificate_expiry_timestamp_seconds - time() < 7 * 86400
          or lockstepd_admin_certificate_expiry_timestamp_seconds - time() < 7 * 86400
        labels: {severity: warning}
        annotations:
          summary: A TLS certificate has less than a week left. Renew it, and reload.

      - alert: LockstepdAdminSecretRefused
        expr: increase(lockstepd_admin_unauthorized_total[10m]) > 100
        labels: {severity: warning}
        annotations:
          summary: Many requests lack the admin secret. A backend has an old one, or the port is exposed.
