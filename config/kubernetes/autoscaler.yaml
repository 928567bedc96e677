# Keeps places for 100 more rooms than are in use, on 1 to 50 relays of 200 rooms each.
apiVersion: autoscaling.agones.dev/v1
kind: FleetAutoscaler
metadata:
  name: lockstepd
spec:
  fleetName: lockstepd
  policy:
    type: Counter
    counter: {key: rooms, bufferSize: 100, minCapacity: 200, maxCapacity: 10000}
  sync:
    type: FixedInterval
    fixedInterval: {seconds: 10}
