# For a Prometheus that runs in the management cluster, with the rights of rbac.yaml.
rule_files: [alerts.yaml]
scrape_configs:
  - job_name: omnebula
    scheme: https
    authorization:
      credentials_file: /var/run/secrets/kubernetes.io/serviceaccount/token
    tls_config:
      # Each manager signs its own certificate when it starts.
      insecure_skip_verify: true
    kubernetes_sd_configs:
      - role: pod
        # Only these: the token goes to every Pod that is kept, and anyone can label a Pod of their own.
        namespaces:
          names:
            - omnebula-infrastructure-system
            - omnebula-bootstrap-system
            - omnebula-control-plane-system
            - omnebula-addon-system
    relabel_configs:
      - action: keep
        source_labels: [__meta_kubernetes_pod_label_cluster_x_k8s_io_provider, __meta_kubernetes_pod_container_port_name]
        regex: .+-omnebula;metrics
      - source_labels: [__meta_kubernetes_pod_label_cluster_x_k8s_io_provider]
        target_label: provider
      - source_labels: [__meta_kubernetes_pod_name]
        target_label: pod
