# A cluster of one machine, which runs ordinary Pods too.
# It uses an OpenNebulaConnection and an OmniConnection, both named site.
apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata:
  name: edge
spec:
  infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: OpenNebulaCluster, name: edge}
  controlPlaneRef: {apiGroup: controlplane.cluster.x-k8s.io, kind: OmniControlPlane, name: edge}
---
apiVersion: controlplane.cluster.x-k8s.io/v1alpha1
kind: OmniControlPlane
metadata:
  name: edge
spec:
  allowSchedulingOnControlPlanes: true
  connectionRef: {name: site}
  replicas: 1
  version: v1.34.3
  talos: {version: v1.12.6}
  machineTemplate:
    spec:
      infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: OpenNebulaMachineTemplate, name: edge}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1alpha1
kind: OpenNebulaCluster
metadata:
  name: edge
spec:
  connectionRef: {name: site}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1alpha1
kind: OpenNebulaMachineTemplate
metadata:
  name: edge
spec:
  template:
    spec:
      image: {name: talos}
      networks: [{name: private}]
      vcpu: 2
      memory: 4Gi
      diskSize: 20Gi
