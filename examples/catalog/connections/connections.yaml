# The Secrets are not in Git. Create them once, in the same namespace.
apiVersion: infrastructure.cluster.x-k8s.io/v1alpha1
kind: OpenNebulaConnection
metadata:
  name: opennebula
spec:
  endpoint: https://one.example.com/RPC2
  secretRef: {name: opennebula}
---
apiVersion: controlplane.cluster.x-k8s.io/v1alpha1
kind: OmniConnection
metadata:
  name: omni
spec:
  endpoint: https://omni.example.com
  secretRef: {name: omni}
