apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata:
  name: capi-providers
  namespace: flux-system
spec:
  dependsOn:
    - name: capi-operator
  sourceRef:
    kind: GitRepository
    name: flux-system
  path: ./gitops/providers
  interval: 10m
  retryInterval: 1m
  wait: true
  timeout: 10m
  # A provider must outlive its clusters, so it is removed by hand.
  prune: false
