# Pull Omnebula's image from your own registry, with the Secret registry-credentials of the provider's namespace.
# A patch can only replace a whole reference, tag included. So it first tests for the image that the release names:
# if spec.version changes and this file does not, the operator stops instead of running the old image.
- op: add
  path: /spec/patches/-
  value:
    target:
      kind: Deployment
      labelSelector: cluster.x-k8s.io/provider!=cluster-api
    patch: |
      - op: test
        path: /spec/template/spec/containers/0/image
        value: registry.invalid/omnebula/manager:v0.1.0
      - op: replace
        path: /spec/template/spec/containers/0/image
        value: registry.example.com/omnebula/manager:v0.1.0
      - op: add
        path: /spec/template/spec/imagePullSecrets
        value: [{name: registry-credentials}]
