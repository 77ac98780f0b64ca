# What all clusters of a namespace use.
apiVersion: v1
kind: Secret
metadata:
  name: credential
  finalizers: [omnebula.cluster.x-k8s.io/used-by-opennebulaconnection]
stringData: {auth: "user:swordfish"}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1alpha1
kind: OpenNebulaConnection
metadata: {name: cloud}
spec:
  endpoint: https://one.example.com/RPC2
  secretRef: {name: credential}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1alpha1
kind: OpenNebulaImage
metadata:
  name: talos
  finalizers: [omnebula.cluster.x-k8s.io/image]
spec:
  ownerID: 0123456789abcdef0123456789abcdef
  connectionRef: {name: cloud}
  source:
    url: https://images.example.com/talos.qcow2
    datastore: {name: default}
