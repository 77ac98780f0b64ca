# A cluster that stays up, VMs included, when these objects are deleted.
# It uses an OpenNebulaConnection and an OmniConnection, both named site.
apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata:
  name: lasting
spec:
  infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: OpenNebulaCluster, name: lasting}
  controlPlaneRef: {apiGroup: controlplane.cluster.x-k8s.io, kind: OmniControlPlane, name: lasting}
---
apiVersion: controlplane.cluster.x-k8s.io/v1alpha1
kind: OmniControlPlane
metadata:
  name: lasting
spec:
  deletePolicy:
    orphan: true
  connectionRef: {name: site}
  replicas: 1
  version: v1.34.3
  talos: {version: v1.12.6}
  machineTemplate:
    spec:
      infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: OpenNebulaMachineTemplate, name: lasting}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1alpha1
kind: OpenNebulaCluster
metadata:
  name: lasting
spec:
  connectionRef: {name: site}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1alpha1
kind: OpenNebulaMachineTemplate
metadata:
  name: lasting
spec:
  template:
    spec:
      image: {name: talos}
      networks: [{name: private}]
      vcpu: 2
      memory: 4Gi
      diskSize: 20Gi
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachineDeployment
metadata:
  name: lasting-md-0
  annotations:
    machineset.cluster.x-k8s.io/skip-preflight-checks: ControlPlaneIsStable
spec:
  clusterName: lasting
  replicas: 1
  selector:
    matchLabels: {cluster.x-k8s.io/deployment-name: lasting-md-0}
  template:
    metadata:
      labels: {cluster.x-k8s.io/deployment-name: lasting-md-0}
    spec:
      clusterName: lasting
      bootstrap:
        configRef: {apiGroup: bootstrap.cluster.x-k8s.io, kind: OmniConfigTemplate, name: lasting}
      infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: OpenNebulaMachineTemplate, name: lasting}
---
apiVersion: bootstrap.cluster.x-k8s.io/v1alpha1
kind: OmniConfigTemplate
metadata:
  name: lasting
spec:
  template:
    spec: {}
