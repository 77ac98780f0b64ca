# Written by make generate.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - bootstrap.cluster.x-k8s.io_omniconfigs.yaml
  - bootstrap.cluster.x-k8s.io_omniconfigtemplates.yaml
