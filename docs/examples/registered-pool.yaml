# A second worker pool for a cluster "pools", of any free hosts with the given labels in Omni.
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachineDeployment
metadata:
  name: pools-batch
  annotations:
    machineset.cluster.x-k8s.io/skip-preflight-checks: ControlPlaneIsStable
spec:
  clusterName: pools
  replicas: 1
  selector:
    matchLabels:
      cluster.x-k8s.io/deployment-name: pools-batch
  template:
    metadata:
      labels:
        cluster.x-k8s.io/deployment-name: pools-batch
    spec:
      clusterName: pools
      bootstrap:
        configRef:
          apiGroup: bootstrap.cluster.x-k8s.io
          kind: OmniConfigTemplate
          name: pools-batch
      infrastructureRef:
        apiGroup: infrastructure.cluster.x-k8s.io
        kind: OmniMachineTemplate
        name: pools-batch
---
apiVersion: bootstrap.cluster.x-k8s.io/v1alpha1
kind: OmniConfigTemplate
metadata:
  name: pools-batch
spec:
  template:
    spec: {}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1alpha1
kind: OmniMachineTemplate
metadata:
  name: pools-batch
spec:
  template:
    spec:
      selector: role = worker, omni.sidero.dev/arch = amd64
