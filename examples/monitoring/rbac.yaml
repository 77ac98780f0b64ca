# Lets a Prometheus find the managers' Pods and read their metrics. Put its ServiceAccount in the binding.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: omnebula-scraper
rules:
  - nonResourceURLs: [/metrics]
    verbs: [get]
  - apiGroups: [""]
    resources: [pods]
    verbs: [get, list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: omnebula-scraper
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: omnebula-scraper
subjects:
  - kind: ServiceAccount
    name: prometheus
    namespace: monitoring
