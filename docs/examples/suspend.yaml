# A cluster that is staged: the Synced condition lists what Omni will get once suspend is unset.
# It uses an OpenNebulaConnection and an OmniConnection, both named site.
apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata:
  name: staged
spec:
  infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: OpenNebulaCluster, name: staged}
  controlPlaneRef: {apiGroup: controlplane.cluster.x-k8s.io, kind: OmniControlPlane, name: staged}
---
apiVersion: controlplane.cluster.x-k8s.io/v1alpha1
kind: OmniControlPlane
metadata:
  name: staged
spec:
  suspend: true
  connectionRef: {name: site}
  replicas: 1
  version: v1.34.3
  talos: {version: v1.12.6}
  machineTemplate:
    spec:
      infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: OpenNebulaMachineTemplate, name: staged}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1alpha1
kind: OpenNebulaCluster
metadata:
  name: staged
spec:
  connectionRef: {name: site}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1alpha1
kind: OpenNebulaMachineTemplate
metadata:
  name: staged
spec:
  template:
    spec:
      image: {name: talos}
      networks: [{name: private}]
      vcpu: 2
      memory: 4Gi
      diskSize: 20Gi
