# For a cluster that manages itself. With POD_UID, core finds its own Pod in the workload cluster and sends Omni's token
# straight to the API server, which refuses it.
# A patch can only remove by position. So it first tests for the name: if another version of core has the variable
# elsewhere, the operator stops instead of removing the wrong one.
- op: add
  path: /spec/patches/-
  value:
    target:
      kind: Deployment
      name: capi-controller-manager
    patch: |
      - op: test
        path: /spec/template/spec/containers/0/env/2/name
        value: POD_UID
      - op: remove
        path: /spec/template/spec/containers/0/env/2
