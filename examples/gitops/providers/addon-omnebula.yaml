apiVersion: v1
kind: Namespace
metadata:
  labels:
    cluster.x-k8s.io/provider: addon-omnebula
    pod-security.kubernetes.io/enforce: restricted
  name: omnebula-addon-system
---
apiVersion: operator.cluster.x-k8s.io/v1alpha2
kind: AddonProvider
metadata:
  labels:
    cluster.x-k8s.io/provider: addon-omnebula
  name: omnebula
  namespace: omnebula-addon-system
spec:
  fetchConfig:
    oci: registry.example.com/omnebula/addon-omnebula
  version: v0.1.0
