# Once per management cluster: kubectl apply -k examples/roles
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - tenant-policies.yaml
  - tenant.yaml
  - administrator.yaml
