# Alerts on what `paramctl status --format prometheus` prints. List this file under rule_files.
groups:
  - name: paramd
    rules:
      - alert: ParamdNotReporting
        expr: max_over_time(paramd_start_time_seconds[1d]) unless paramd_start_time_seconds
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "paramd on {{ $labels.instance }} has stopped reporting"
      - alert: ParamdBadFile
        expr: paramd_load_errors > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "paramd on {{ $labels.instance }} cannot load a file; see paramctl health"
      - alert: ParamdCannotSave
        expr: paramd_state_writable == 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "paramd on {{ $labels.instance }} cannot write its database"
      - alert: ParamdFleetStore
        expr: paramd_fleet_healthy == 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "paramd on {{ $labels.instance }} cannot use the fleet store; see paramctl health"
      - alert: ParamdFleetRejects
        expr: increase(paramd_fleet_rejected_total[1h]) > 0
        labels: {severity: warning}
        annotations:
          summary: "The fleet store is damaged, or a node has another key than {{ $labels.instance }}"
      - alert: ParamdDeviceLost
        expr: paramd_devices < max_over_time(paramd_devices[1d])
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "paramd on {{ $labels.instance }} sees fewer devices than it did today"
      - alert: ParamdRowFailed
        expr: paramd_withheld_rows{reason="failed"} > 0
        labels: {severity: critical}
        annotations:
          summary: "A row is wrong on {{ $labels.instance }}, and other nodes may be applying it"
      - alert: ParamdRowsUnverified
        expr: paramd_withheld_rows{reason="unverified"} > 0 or paramd_stale_rows > 0
        for: 6h
        labels: {severity: info}
        annotations:
          summary: "{{ $labels.instance }} needs paramctl verify --all for {{ $labels.device }}"
      - alert: ParamdTablesDiffer
        expr: count(count by (checksum) (paramd_tables_info)) > 1
        for: 1d
        labels: {severity: info}
        annotations:
          summary: "The nodes have {{ $value }} different sets of tables; is a roll-out stuck?"
      - alert: ParamdDeliveryOff
        expr: paramd_delivery_info{delivery="off"}
        for: 1d
        labels: {severity: info}
        annotations:
          summary: "paramd on {{ $labels.instance }} has given programs nothing for a day"
