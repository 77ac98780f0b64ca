apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: omnebula-control-plane-system
namePrefix: omnebula-control-plane-
labels:
  - includeSelectors: true
    pairs:
      cluster.x-k8s.io/provider: control-plane-omnebula
resources:
  - ../base
  - crd # generated
  - rbac/role.yaml # generated
  - protection.yaml
  - profiles.yaml
  - profiles-awaited.yaml
  - profiles-in-use.yaml
images:
  - name: manager
    newName: omnebula-controlplane
patches:
  - target:
      kind: Deployment
    patch: |
      - op: add
        path: /spec/template/spec/containers/0/args/0
        value: --provider=control-plane
replacements:
  - source: {kind: ValidatingAdmissionPolicy, name: profile, fieldPath: spec.variables}
    targets:
      - select: {kind: ValidatingAdmissionPolicy, name: profile-awaited}
        fieldPaths: [spec.variables]
  - source: {kind: ValidatingAdmissionPolicy, name: profile, fieldPath: spec.validations}
    targets:
      - select: {kind: ValidatingAdmissionPolicy, name: profile-awaited}
        fieldPaths: [spec.validations]
