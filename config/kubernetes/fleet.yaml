# Relays that Agones starts, allocates and retires. docs/kubernetes.md says what to change first.
apiVersion: agones.dev/v1
kind: Fleet
metadata:
  name: lockstepd
spec:
  scheduling: Packed
  allocationOverflow: # marks the relays that an update or a scale-down is waiting for, so that they get no new rooms
    labels: {lockstepd/retired: "true"}
  template:
    metadata:
      annotations:
        lockstepd/hold: 10s # an allocation's place is kept this long, at least, for its room to be created
    spec:
      ports:
        - {name: game, portPolicy: Dynamic, containerPort: 7777, protocol: UDP}
      health: {initialDelaySeconds: 10, periodSeconds: 5, failureThreshold: 3}
      counters:
        rooms: {count: 0, capacity: 200}
      template:
        metadata:
          labels: {app.kubernetes.io/name: lockstepd} # network-policy.yaml finds the pods by this
        spec:
          # A drain of matches that cannot move takes up to lobby_timeout, max_duration and the drain timeout.
          terminationGracePeriodSeconds: 4500
          enableServiceLinks: false # a Service named lockstepd-admin would set LOCKSTEPD_ADMIN_PORT
          securityContext:
            fsGroup: 10001
          containers:
            - name: lockstepd
              image: lockstepd:0.2.0 # built from the Dockerfile; put your registry in front
              command: [lockstepd-agones, lockstepd] # tells the relay the address that Agones gave it
              ports:
                - {name: admin, containerPort: 7780} # on the pod's address, for those that network-policy.yaml admits
              env:
                - {name: LOCKSTEPD_SERVER_LISTEN, value: "0.0.0.0:7777"}
                - {name: LOCKSTEPD_SERVER_STATE_DIR, value: /var/lib/lockstepd/state}
                - {name: LOCKSTEPD_SERVER_MAX_ROOMS, value: "200"}
                - {name: LOCKSTEPD_SERVER_DRAIN_TIMEOUT, value: 5m}
                - {name: LOCKSTEPD_ADMIN_LISTEN, value: "0.0.0.0:7780"}
                - {name: LOCKSTEPD_LOG_FORMAT, value: json}
                - {name: LOCKSTEPD_REPLAYS_MAX_SIZE, value: 2GiB}
                - name: LOCKSTEPD_ROOMS
                  value: '[{name: "match-*", players: 2, api_only: true, lobby_timeout: 5m, max_duration: 1h}]'
                - name: LOCKSTEPD_TOKEN_SECRET
                  valueFrom: {secretKeyRef: {name: lockstepd, key: token}}
                - name: LOCKSTEPD_ADMIN_SECRET
                  valueFrom: {secretKeyRef: {name: lockstepd, key: admin}}
                - name: LOCKSTEPD_WEBHOOK_URL
                  valueFrom: {secretKeyRef: {name: lockstepd, key: webhook-url, optional: true}}
                - name: LOCKSTEPD_WEBHOOK_SECRET
                  valueFrom: {secretKeyRef: {name: lockstepd, key: webhook, optional: true}}
                # With these two the relays form a cluster.
                - name: LOCKSTEPD_CLUSTER_REDIS
                  valueFrom: {secretKeyRef: {name: lockstepd, key: redis-url, optional: true}}
                - name: LOCKSTEPD_TICKET_SECRET
                  valueFrom: {secretKeyRef: {name: lockstepd, key: ticket, optional: true}}
              lifecycle:
                preStop:
                  exec: {command: [lockstepctl, --admin, "http://127.0.0.1:7780", drain, --wait]}
              resources:
                requests: {cpu: "1", memory: 256Mi}
                limits: {memory: 1Gi} # none on the CPU: being throttled would make ticks late
              securityContext:
                runAsNonRoot: true
                allowPrivilegeEscalation: false
                readOnlyRootFilesystem: true
                capabilities: {drop: [ALL]}
                seccompProfile: {type: RuntimeDefault}
              volumeMounts:
                - {name: state, mountPath: /var/lib/lockstepd}
          volumes:
            - name: state
              emptyDir: {sizeLimit: 4Gi}
