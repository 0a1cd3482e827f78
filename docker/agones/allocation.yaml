# Asks for space for one room: on the fullest server that has some, or else on a fresh one.
apiVersion: allocation.agones.dev/v1
kind: GameServerAllocation
spec:
  selectors:
    - gameServerState: Allocated
      matchLabels: {agones.dev/fleet: backstep}
      matchExpressions:
        - {key: retiring, operator: DoesNotExist}
      counters:
        rooms: {minAvailable: 1}
    - gameServerState: Ready
      matchLabels: {agones.dev/fleet: backstep}
      counters:
        rooms: {minAvailable: 1}
  priorities:
    - {type: Counter, key: rooms, order: Ascending}
  counters:
    rooms: {action: Increment, amount: 1}
