apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: omnebula-addon-system
namePrefix: omnebula-addon-
labels:
  - includeSelectors: true
    pairs:
      cluster.x-k8s.io/provider: addon-omnebula
resources:
  - ../base
  - crd # generated
  - rbac/role.yaml # generated
images:
  - name: manager
    newName: omnebula-addons
patches:
  # This manager unpacks and renders users' charts, so one of them must not be able to take a node's memory.
  # GOMEMLIMIT follows the limit, also a patched one, and makes Go collect garbage before the kernel kills it.
  - target:
      kind: Deployment
    patch: |
      - op: add
        path: /spec/template/spec/containers/0/args/0
        value: --provider=addon
      - op: replace
        path: /spec/template/spec/containers/0/resources
        value:
          requests: {cpu: 100m, memory: 256Mi}
          limits: {memory: 2Gi}
      - op: add
        path: /spec/template/spec/containers/0/env/-
        value: {name: GOMEMLIMIT, valueFrom: {resourceFieldRef: {resource: limits.memory}}}
