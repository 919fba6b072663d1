# Alert rules for Prometheus: name this file under `rule_files`. See docs/monitoring.md.
groups:
  - name: culvert
    rules:
      - alert: CulvertWorkerDown
        # A target is a worker if it has had Culvert's metrics, so the job may have any name.
        expr: up == 0 and on (job, instance) count_over_time(culvert_worker_outage_seconds[1d])
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: The worker {{ $labels.instance }} does not answer.

      - alert: CulvertNoWorkers
        expr: absent(culvert_worker_outage_seconds)
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: No worker is being scraped, so no other alert can fire.

      - alert: CulvertWorkerCutOff
        expr: culvert_worker_outage_seconds > 120
        labels: {severity: critical}
        annotations:
          summary: The worker {{ $labels.instance }} is out of touch with the brokers.

      - alert: CulvertFailed
        expr: count by (job, connector) (kafka_connect_connector_status{status="failed"})
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: The connector {{ $labels.connector }} has failed, and stays so until it is restarted.

      - alert: CulvertWaiting
        expr: max by (job, connector, service) (culvert_task_outage_seconds) > 300
        labels: {severity: critical}
        annotations:
          summary: The connector {{ $labels.connector }} has waited for over 5 minutes ({{ $labels.service }}).

      - alert: CulvertFallingBehind
        # Set the number of records to suit your topics. A sink that is catching up does not fire.
        expr: |
          max by (job, connector) (culvert_connector_lag_records) > 10000
          and on (job, connector) deriv(culvert_connector_lag_records[10m]) >= 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: The sink {{ $labels.connector }} is far behind, and is not catching up.

      - alert: CulvertLagUnknown
        expr: max by (job, connector) (culvert_connector_lag_known) == 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: The lag of the sink {{ $labels.connector }} cannot be measured.

      - alert: CulvertRecordsUnwritten
        # Set this to a few times your longest flush or rotation interval.
        expr: max by (job, connector) (culvert_task_oldest_unwritten_seconds) > 3 * 3600
        labels: {severity: warning}
        annotations:
          summary: The connector {{ $labels.connector }} has not committed records that it read hours ago.

      - alert: CulvertRecordsSkipped
        # The second half sees the records that a new task has skipped before its first scrape.
        expr: |
          sum by (job, connector) (
            increase(kafka_connect_task_error_total_records_skipped[10m]) > 0
            or (kafka_connect_task_error_total_records_skipped > 0
              unless kafka_connect_task_error_total_records_skipped offset 10m)
          )
        labels: {severity: warning}
        annotations:
          summary: The connector {{ $labels.connector }} has skipped records.

      # A task mostly meets a gap or a replay as it starts, when a counter has no increase to show. So these two last until
      # it is restarted.
      - alert: CulvertRecordsLost
        expr: sum by (job, connector) (culvert_task_gap_records_total) > 0
        labels: {severity: critical}
        annotations:
          summary: Retention has removed records before the sink {{ $labels.connector }} stored them.

      - alert: CulvertRecordsRepeated
        expr: sum by (job, connector) (culvert_task_replay_mismatches_total) > 0
        labels: {severity: warning}
        annotations:
          summary: A replay of the sink {{ $labels.connector }} came out differently, so records may be stored twice.
