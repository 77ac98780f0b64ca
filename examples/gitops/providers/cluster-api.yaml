apiVersion: v1
kind: Namespace
metadata:
  labels:
    cluster.x-k8s.io/provider: cluster-api
    control-plane: controller-manager
  name: capi-system
---
apiVersion: operator.cluster.x-k8s.io/v1alpha2
kind: CoreProvider
metadata:
  labels:
    cluster.x-k8s.io/provider: cluster-api
  name: cluster-api
  namespace: capi-system
spec:
  fetchConfig:
    oci: registry.example.com/omnebula/cluster-api
  manager:
    featureGates:
      ClusterTopology: true
  version: v1.14.2
