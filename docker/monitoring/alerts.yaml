# Alert rules for Prometheus. docs/operations.md says what each metric means.
groups:
  - name: backstep
    rules:
      - alert: BackstepTicksAreLate
        expr: histogram_quantile(0.99, rate(backstep_tick_lateness_seconds_bucket[5m])) > 0.008
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} is short of CPU, and seals its ticks late."
      - alert: BackstepGameFails
        expr: increase(backstep_matches_ended_total{reason="game_failed"}[15m]) > 0
        labels: {severity: warning}
        annotations:
          summary: "A game has failed on {{ $labels.instance }}. Its log has a game_failed line."
      - alert: BackstepWorkersAreLost
        expr: increase(backstep_workers_lost_total[15m]) > 5
        labels: {severity: critical}
        annotations:
          summary: "Workers of {{ $labels.instance }} keep ending, and each pauses its rooms."
      - alert: BackstepClientsDesync
        expr: sum(increase(backstep_desyncs_total[1h])) > 0.01 * sum(increase(backstep_matches_started_total[1h]))
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: There is more than one desync in a hundred matches.
      - alert: BackstepDiskIsBehind
        expr: backstep_journal_lag_seconds > 10
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "The disk of {{ $labels.instance }} is stuck or full."
      - alert: BackstepTicksGoUnrecorded
        expr: increase(backstep_journal_gaps_total[15m]) > 0
        labels: {severity: critical}
        annotations:
          summary: "Replays on {{ $labels.instance }} have gaps."
      - alert: BackstepResultsAreUnposted
        expr: backstep_results_unposted > 0
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: "The backend is not taking the results of {{ $labels.instance }}."
      - alert: BackstepUploadsArePending
        expr: backstep_uploads_pending > 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "The bucket is not taking the files of {{ $labels.instance }}."
      - alert: BackstepMemoryIsNearlyReserved
        expr: backstep_room_memory_bytes > 0.9 * backstep_room_memory_limit_bytes
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} is about to refuse rooms."
      - alert: BackstepKernelDropsDatagrams
        expr: rate(backstep_kernel_drops_total[5m]) > 10
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "The socket buffers of {{ $labels.instance }} overflow."
      - alert: BackstepStoreIsDown
        expr: backstep_store_up == 0
        for: 30s
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} cannot reach the store. Its results wait, and its rooms cannot move."
      - alert: BackstepStoreIsFull
        expr: increase(backstep_store_refusals_total[5m]) > 0
        labels: {severity: critical}
        annotations:
          summary: "The store has no memory for the ticks of {{ $labels.instance }}."
      - alert: BackstepServerHasVanished
        expr: sum(increase(backstep_rooms_taken_over_total[15m])) > 0
        labels: {severity: warning}
        annotations:
          summary: Rooms have been taken over from a server that crashed, froze or was cut off.
      - alert: BackstepServerIsAlone
        expr: backstep_fleet_servers < 2 and backstep_rooms > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "No other server could take the rooms of {{ $labels.instance }}."
