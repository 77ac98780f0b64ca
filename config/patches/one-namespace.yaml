# Reconcile the clusters of one namespace only. The manager's RBAC rights stay cluster-wide.
- op: add
  path: /spec/patches/-
  value:
    target:
      kind: Deployment
    patch: |
      - op: add
        path: /spec/template/spec/containers/0/args/-
        value: --namespace=my-clusters
