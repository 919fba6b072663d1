# For `promtool test rules`. Each alert fires in one case, and stays silent just before or in a like one.
rule_files: [../../deploy/prometheus-alerts.yaml]
tests:
  - name: workers
    interval: 1m
    input_series:
      - {series: 'up{job="j", instance="a"}', values: 1 1 0x20}
      - {series: 'up{job="j", instance="other"}', values: 0x20}
      - {series: 'culvert_worker_outage_seconds{job="j", instance="a"}', values: 0 0 stale}
      - {series: 'culvert_worker_outage_seconds{job="j", instance="b"}', values: 0 60 120 180 0 stale}
    alert_rule_test:
      - {eval_time: 3m, alertname: CulvertWorkerDown}
      - eval_time: 20m
        alertname: CulvertWorkerDown
        exp_alerts:
          - exp_labels: {job: j, instance: a, severity: critical}
            exp_annotations: {summary: The worker a does not answer.}
      - {eval_time: 2m, alertname: CulvertWorkerCutOff}
      - eval_time: 3m
        alertname: CulvertWorkerCutOff
        exp_alerts:
          - exp_labels: {job: j, instance: b, severity: critical}
            exp_annotations: {summary: The worker b is out of touch with the brokers.}
      - {eval_time: 9m, alertname: CulvertNoWorkers}
      - eval_time: 10m
        alertname: CulvertNoWorkers
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations: {summary: "No worker is being scraped, so no other alert can fire."}

  - name: failures and outages
    interval: 1m
    input_series:
      - {series: 'kafka_connect_connector_status{connector="a", task="0", status="failed"}', values: 1x5}
      - {series: 'kafka_connect_connector_status{connector="a", task="1", status="failed"}', values: 1x5}
      - {series: 'kafka_connect_connector_status{connector="b", task="0", status="paused"}', values: 1x5}
      - {series: 'culvert_task_outage_seconds{connector="b", task="0", service="store"}', values: 0+60x10}
      - {series: 'culvert_task_oldest_unwritten_seconds{connector="b", task="0"}', values: 10800+60x5}
    alert_rule_test:
      - {eval_time: 0m, alertname: CulvertFailed}
      - eval_time: 1m
        alertname: CulvertFailed
        exp_alerts:
          - exp_labels: {connector: a, severity: critical}
            exp_annotations: {summary: "The connector a has failed, and stays so until it is restarted."}
      - {eval_time: 5m, alertname: CulvertWaiting}
      - eval_time: 6m
        alertname: CulvertWaiting
        exp_alerts:
          - exp_labels: {connector: b, service: store, severity: critical}
            exp_annotations: {summary: The connector b has waited for over 5 minutes (store).}
      - {eval_time: 0m, alertname: CulvertRecordsUnwritten}
      - eval_time: 1m
        alertname: CulvertRecordsUnwritten
        exp_alerts:
          - exp_labels: {connector: b, severity: warning}
            exp_annotations: {summary: The connector b has not committed records that it read hours ago.}

  - name: lag
    interval: 1m
    input_series:
      - {series: 'culvert_connector_lag_records{connector="growing"}', values: 20000+100x30}
      - {series: 'culvert_connector_lag_records{connector="catching-up"}', values: 90000-100x30}
      - {series: 'culvert_connector_lag_records{connector="small"}', values: 0+100x30}
      - {series: 'culvert_connector_lag_known{connector="growing"}', values: 1x30}
      - {series: 'culvert_connector_lag_known{connector="blind"}', values: 0x30}
    alert_rule_test:
      - {eval_time: 15m, alertname: CulvertFallingBehind}
      - eval_time: 20m
        alertname: CulvertFallingBehind
        exp_alerts:
          - exp_labels: {connector: growing, severity: warning}
            exp_annotations: {summary: "The sink growing is far behind, and is not catching up."}
      - {eval_time: 9m, alertname: CulvertLagUnknown}
      - eval_time: 10m
        alertname: CulvertLagUnknown
        exp_alerts:
          - exp_labels: {connector: blind, severity: warning}
            exp_annotations: {summary: The lag of the sink blind cannot be measured.}

  - name: counters that are above zero from their first scrape, or rise later
    interval: 1m
    input_series:
      - {series: 'kafka_connect_task_error_total_records_skipped{connector="a"}', values: 3x20 4x20}
      - {series: 'kafka_connect_task_error_total_records_skipped{connector="b"}', values: 0x40}
      - {series: 'culvert_task_gap_records_total{connector="a"}', values: 7x5}
      - {series: 'culvert_task_gap_records_total{connector="b"}', values: 0x5}
      - {series: 'culvert_task_replay_mismatches_total{connector="a"}', values: 1x5}
      - {series: 'culvert_task_replay_mismatches_total{connector="b"}', values: 0x5}
    alert_rule_test:
      - eval_time: 1m
        alertname: CulvertRecordsSkipped
        exp_alerts: &skipped
          - exp_labels: {connector: a, severity: warning}
            exp_annotations: {summary: The connector a has skipped records.}
      - {eval_time: 15m, alertname: CulvertRecordsSkipped}
      - {eval_time: 25m, alertname: CulvertRecordsSkipped, exp_alerts: *skipped}
      - eval_time: 0m
        alertname: CulvertRecordsLost
        exp_alerts:
          - exp_labels: {connector: a, severity: critical}
            exp_annotations: {summary: Retention has removed records before the sink a stored them.}
      - eval_time: 0m
        alertname: CulvertRecordsRepeated
        exp_alerts:
          - exp_labels: {connector: a, severity: warning}
            exp_annotations: {summary: "A replay of the sink a came out differently, so records may be stored twice."}
