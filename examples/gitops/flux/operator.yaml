apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata:
  name: capi-operator
  namespace: flux-system
spec:
  sourceRef:
    kind: GitRepository
    name: flux-system
  path: ./gitops/operator
  interval: 10m
  # Fails, and is tried again, until cert-manager is there.
  retryInterval: 1m
  wait: true
  timeout: 5m
  # Pruning the operator's CRDs would uninstall every provider.
  prune: false
