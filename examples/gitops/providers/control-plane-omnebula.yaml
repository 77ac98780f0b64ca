apiVersion: v1
kind: Namespace
metadata:
  labels:
    cluster.x-k8s.io/provider: control-plane-omnebula
    pod-security.kubernetes.io/enforce: restricted
  name: omnebula-control-plane-system
---
apiVersion: operator.cluster.x-k8s.io/v1alpha2
kind: ControlPlaneProvider
metadata:
  labels:
    cluster.x-k8s.io/provider: control-plane-omnebula
  name: omnebula
  namespace: omnebula-control-plane-system
spec:
  fetchConfig:
    oci: registry.example.com/omnebula/control-plane-omnebula
  version: v0.1.0
