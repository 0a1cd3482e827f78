# Keeps space for 50 more rooms, on 2 to 20 servers. More need a larger store than store.yaml's.
apiVersion: autoscaling.agones.dev/v1
kind: FleetAutoscaler
metadata:
  name: backstep
spec:
  fleetName: backstep
  # An update retires all busy servers at once, and each round adds only a buffer's worth.
  sync:
    type: FixedInterval
    fixedInterval: {seconds: 5}
  policy:
    type: Counter
    counter:
      key: rooms
      bufferSize: 50
      minCapacity: 100
      maxCapacity: 1000
