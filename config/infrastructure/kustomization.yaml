apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: omnebula-infrastructure-system
namePrefix: omnebula-infrastructure-
labels:
  - includeSelectors: true
    pairs:
      cluster.x-k8s.io/provider: infrastructure-omnebula
resources:
  - ../base
  - crd # generated
  - rbac/role.yaml # generated
images:
  - name: manager
    newName: omnebula-infrastructure
patches:
  - target:
      kind: Deployment
    patch: |
      - op: add
        path: /spec/template/spec/containers/0/args/0
        value: --provider=infrastructure
