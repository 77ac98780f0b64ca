# One cluster. The rig adds the owners.
apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata:
  name: NAME
  labels: {omnebula.cluster.x-k8s.io/protected: "true"}
  annotations: {example.com/team: blue}
  finalizers: [cluster.cluster.x-k8s.io]
spec:
  controlPlaneEndpoint: {host: NAME.example.com, port: 443}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: Machine
metadata:
  name: NAME
  finalizers: [machine.cluster.x-k8s.io]
spec:
  clusterName: NAME
  providerID: one://NAME
  bootstrap: {dataSecretName: NAME-join}
  infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: OpenNebulaMachine, name: NAME}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1alpha1
kind: OpenNebulaMachine
metadata:
  name: NAME
  finalizers: [omnebula.cluster.x-k8s.io/vm]
spec:
  connectionRef: {name: cloud}
  template: {name: talos}
---
# Only named, so clusterctl would leave it behind.
apiVersion: v1
kind: Secret
metadata: {name: NAME-join}
stringData: {value: join data}
