# In each file, replace registry.example.com/omnebula with the registry that you pushed the release to.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - cluster-api.yaml
  - infrastructure-omnebula.yaml
  - bootstrap-omnebula.yaml
  - control-plane-omnebula.yaml
  - addon-omnebula.yaml
