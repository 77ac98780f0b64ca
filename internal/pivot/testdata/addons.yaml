# A release for every cluster, which has reached the cluster NAME.
apiVersion: addons.cluster.x-k8s.io/v1alpha1
kind: ClusterHelmRelease
metadata:
  name: cni
  annotations: {omnebula.cluster.x-k8s.io/targets-v1: '{"NAME":{}}'}
  finalizers: [omnebula.cluster.x-k8s.io/delivery]
spec:
  ownerID: 0123456789abcdef0123456789abcdef
  clusterSelector: {}
  namespace: kube-system
  chart: {repository: "https://charts.example.com", name: cni, version: 1.0.0}
