apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: capi-providers
  namespace: argocd
spec:
  project: default
  source:
    repoURL: https://git.example.com/platform.git
    targetRevision: main
    path: gitops/providers
  destination:
    server: https://kubernetes.default.svc
  syncPolicy:
    automated:
      # A provider must outlive its clusters, so it is removed by hand.
      prune: false
      selfHeal: true
    # Until the operator is there.
    retry:
      limit: 20
      backoff: {duration: 10s, factor: 2, maxDuration: 3m}
    syncOptions:
      - ServerSideApply=true
      - SkipDryRunOnMissingResource=true
