apiVersion: v1
kind: Namespace
metadata:
  labels:
    cluster.x-k8s.io/provider: bootstrap-omnebula
    pod-security.kubernetes.io/enforce: restricted
  name: omnebula-bootstrap-system
---
apiVersion: operator.cluster.x-k8s.io/v1alpha2
kind: BootstrapProvider
metadata:
  labels:
    cluster.x-k8s.io/provider: bootstrap-omnebula
  name: omnebula
  namespace: omnebula-bootstrap-system
spec:
  fetchConfig:
    oci: registry.example.com/omnebula/bootstrap-omnebula
  version: v0.1.0
