# Set the manager's requests and limits. They replace the shipped ones: the add-on provider's limit is 2Gi.
- op: add
  path: /spec/patches/-
  value:
    target:
      kind: Deployment
    patch: |
      - op: add
        path: /spec/template/spec/containers/0/resources
        value:
          requests: {cpu: 200m, memory: 256Mi}
          limits: {memory: 1Gi}
