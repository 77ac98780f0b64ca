# promtool test rules alerts_test.yaml
rule_files: [alerts.yaml]
tests:
  - interval: 1m
    input_series:
      - series: up{job="omnebula",provider="dead"}
        values: 0x20
      - series: up{job="omnebula",provider="standby",pod="a"}
        values: 0x20
      - series: up{job="omnebula",provider="standby",pod="b"}
        values: 1x20
    alert_rule_test:
      - eval_time: 5m
        alertname: OmnebulaManagerDown
      - eval_time: 15m
        alertname: OmnebulaManagerDown
        exp_alerts:
          - exp_labels: {severity: critical, provider: dead}
            exp_annotations: {summary: A provider has no manager that can be scraped.}

  - interval: 1m
    input_series:
      - series: omnebula_connection_up{connection_kind="OmniConnection",connection_namespace="team",connection="down"}
        values: 1 0x20
      - series: omnebula_connection_up{connection_kind="OmniConnection",connection_namespace="team",connection="blip"}
        values: 1x7 0 0 1x10
    alert_rule_test:
      - eval_time: 10m
        alertname: OmnebulaConnectionDown
        exp_alerts:
          - exp_labels: {severity: critical, connection_kind: OmniConnection, connection_namespace: team, connection: down}
            exp_annotations: {summary: OmniConnection team/down cannot be used.}

  - interval: 1m
    input_series:
      - series: omnebula_connection_credential_expiry_timestamp_seconds{connection_kind="OmniConnection",connection_namespace="team",connection="soon"}
        values: 86400x20
      - series: omnebula_connection_credential_expiry_timestamp_seconds{connection_kind="OmniConnection",connection_namespace="team",connection="later"}
        values: 864000x20
    alert_rule_test:
      - eval_time: 20m
        alertname: OmnebulaCredentialExpiring
        exp_alerts:
          - exp_labels: {severity: warning, connection_kind: OmniConnection, connection_namespace: team, connection: soon}
            exp_annotations: {summary: The credential of OmniConnection team/soon ends within three days.}

  - interval: 1m
    input_series:
      - series: omnebula_backend_calls_total{connection_kind="OmniConnection",connection_namespace="team",connection="bad",service="omni",outcome="ok"}
        values: 0+6x30
      - series: omnebula_backend_calls_total{connection_kind="OmniConnection",connection_namespace="team",connection="bad",service="omni",outcome="failed"}
        values: 0+4x30
      - series: omnebula_backend_calls_total{connection_kind="OmniConnection",connection_namespace="team",connection="busy",service="omni",outcome="refused"}
        values: 0+9x30
    alert_rule_test:
      - eval_time: 25m
        alertname: OmnebulaCallsFailing
        exp_alerts:
          - exp_labels: {severity: warning, service: omni, connection_kind: OmniConnection, connection_namespace: team, connection: bad}
            exp_annotations: {summary: Over a fifth of the calls to omni through OmniConnection team/bad fail.}

  - interval: 1m
    input_series:
      - series: omnebula_backend_call_duration_seconds_bucket{connection_kind="OmniConnection",connection_namespace="team",connection="slow",service="omni",le="5"}
        values: 0+5x30
      - series: omnebula_backend_call_duration_seconds_bucket{connection_kind="OmniConnection",connection_namespace="team",connection="slow",service="omni",le="10"}
        values: 0+10x30
      - series: omnebula_backend_call_duration_seconds_bucket{connection_kind="OmniConnection",connection_namespace="team",connection="slow",service="omni",le="+Inf"}
        values: 0+10x30
      - series: omnebula_backend_call_duration_seconds_bucket{connection_kind="OmniConnection",connection_namespace="team",connection="quick",service="omni",le="5"}
        values: 0+10x30
      - series: omnebula_backend_call_duration_seconds_bucket{connection_kind="OmniConnection",connection_namespace="team",connection="quick",service="omni",le="+Inf"}
        values: 0+10x30
    alert_rule_test:
      - eval_time: 25m
        alertname: OmnebulaCallsSlow
        exp_alerts:
          - exp_labels: {severity: warning, service: omni, connection_kind: OmniConnection, connection_namespace: team, connection: slow}
            exp_annotations: {summary: Over a tenth of the calls to omni through OmniConnection team/slow take more than 5 s.}

  - interval: 1m
    input_series:
      - series: omnebula_unready_longest_seconds{kind="Machine"}
        values: 0+60x40
    alert_rule_test:
      - eval_time: 25m
        alertname: OmnebulaObjectStuck
      - eval_time: 40m
        alertname: OmnebulaObjectStuck
        exp_alerts:
          - exp_labels: {severity: warning, kind: Machine}
            exp_annotations: {summary: An object of the kind Machine has not been ready for half an hour.}

  - interval: 1m
    input_series:
      - series: omnebula_deleting_longest_seconds{kind="OpenNebulaMachine"}
        values: 0+60x40
    alert_rule_test:
      - eval_time: 25m
        alertname: OmnebulaDeletionStuck
      - eval_time: 40m
        alertname: OmnebulaDeletionStuck
        exp_alerts:
          - exp_labels: {severity: warning, kind: OpenNebulaMachine}
            exp_annotations: {summary: An object of the kind OpenNebulaMachine has been in deletion for half an hour.}

  - interval: 1m
    input_series:
      - series: omnebula_time_to_ready_seconds_bucket{kind="Machine",le="900"}
        values: 0x10
      - series: omnebula_time_to_ready_seconds_bucket{kind="Machine",le="1200"}
        values: 0+1x10
      - series: omnebula_time_to_ready_seconds_bucket{kind="Machine",le="+Inf"}
        values: 0+1x10
      - series: omnebula_time_to_ready_seconds_bucket{kind="OmniMachine",le="900"}
        values: 0x10
      - series: omnebula_time_to_ready_seconds_bucket{kind="OmniMachine",le="+Inf"}
        values: 0x10
    alert_rule_test:
      - eval_time: 10m
        alertname: OmnebulaProvisioningSlow
        exp_alerts:
          - exp_labels: {severity: info, kind: Machine}
            exp_annotations: {summary: Most new objects of the kind Machine take over 15 minutes to get ready.}
