apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata:
  name: web
  labels: {services: shared}
spec:
  topology:
    classRef: {name: standard}
    version: v1.34.3
    variables:
      - {name: flavour, value: standalone}
      - {name: publicNetwork, value: public}
      - {name: privateNetwork, value: private}
    controlPlane: {replicas: 1}
    workers:
      machineDeployments:
        - {name: apps, class: small, replicas: 1}
        - {name: batch, class: medium, replicas: 1}
