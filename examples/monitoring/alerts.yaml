# The thresholds are examples. alerts_test.yaml shows when each alert fires.
groups:
  - name: omnebula
    rules:
      - alert: OmnebulaManagerDown
        expr: max by (provider) (up{job="omnebula"}) == 0 or absent(up{job="omnebula"})
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: A provider has no manager that can be scraped.

      - alert: OmnebulaConnectionDown
        expr: min by (connection_kind, connection_namespace, connection) (omnebula_connection_up) == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.connection_kind }} {{ $labels.connection_namespace }}/{{ $labels.connection }} cannot be used."

      - alert: OmnebulaCredentialExpiring
        expr: min by (connection_kind, connection_namespace, connection) (omnebula_connection_credential_expiry_timestamp_seconds) - time() < 3 * 86400
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "The credential of {{ $labels.connection_kind }} {{ $labels.connection_namespace }}/{{ $labels.connection }} ends within three days."

      - alert: OmnebulaCallsFailing
        expr: |
          sum by (connection_kind, connection_namespace, connection, service) (rate(omnebula_backend_calls_total{outcome=~"failed|denied"}[10m]))
            / sum by (connection_kind, connection_namespace, connection, service) (rate(omnebula_backend_calls_total[10m])) > 0.2
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "Over a fifth of the calls to {{ $labels.service }} through {{ $labels.connection_kind }} {{ $labels.connection_namespace }}/{{ $labels.connection }} fail."

      - alert: OmnebulaCallsSlow
        expr: |
          histogram_quantile(0.9,
            sum by (connection_kind, connection_namespace, connection, service, le) (rate(omnebula_backend_call_duration_seconds_bucket[10m]))) > 5
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "Over a tenth of the calls to {{ $labels.service }} through {{ $labels.connection_kind }} {{ $labels.connection_namespace }}/{{ $labels.connection }} take more than 5 s."

      - alert: OmnebulaObjectStuck
        expr: max by (kind) (omnebula_unready_longest_seconds) > 1800
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "An object of the kind {{ $labels.kind }} has not been ready for half an hour."

      - alert: OmnebulaDeletionStuck
        expr: max by (kind) (omnebula_deleting_longest_seconds) > 1800
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "An object of the kind {{ $labels.kind }} has been in deletion for half an hour."

      - alert: OmnebulaProvisioningSlow
        expr: histogram_quantile(0.5, sum by (kind, le) (rate(omnebula_time_to_ready_seconds_bucket[6h]))) > 900
        labels: {severity: info}
        annotations:
          summary: "Most new objects of the kind {{ $labels.kind }} take over 15 minutes to get ready."
