apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: capi-operator
  namespace: argocd
spec:
  project: default
  source:
    repoURL: https://git.example.com/platform.git
    targetRevision: main
    path: gitops/operator
  destination:
    server: https://kubernetes.default.svc
  syncPolicy:
    automated:
      # Pruning the operator's CRDs would uninstall every provider.
      prune: false
      selfHeal: true
    # Until cert-manager is there.
    retry:
      limit: 20
      backoff: {duration: 10s, factor: 2, maxDuration: 3m}
    syncOptions:
      - ServerSideApply=true
      - SkipDryRunOnMissingResource=true
