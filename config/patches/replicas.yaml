# Run a standby manager, which takes over when the leader's Lease ends. No list is involved, so a merge patch will do.
- op: add
  path: /spec/patches/-
  value:
    target:
      kind: Deployment
    patch: |
      spec:
        replicas: 2
