apiVersion: v1
kind: Namespace
metadata:
  labels:
    cluster.x-k8s.io/provider: infrastructure-omnebula
    pod-security.kubernetes.io/enforce: restricted
  name: omnebula-infrastructure-system
---
apiVersion: operator.cluster.x-k8s.io/v1alpha2
kind: InfrastructureProvider
metadata:
  labels:
    cluster.x-k8s.io/provider: infrastructure-omnebula
  name: omnebula
  namespace: omnebula-infrastructure-system
spec:
  fetchConfig:
    oci: registry.example.com/omnebula/infrastructure-omnebula
  version: v0.1.0
