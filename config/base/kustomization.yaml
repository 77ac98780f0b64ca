# What all providers share. Each adds its name, its --provider flag, its CRDs and the ClusterRole manager.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - namespace.yaml
  - rbac.yaml
  - deployment.yaml
