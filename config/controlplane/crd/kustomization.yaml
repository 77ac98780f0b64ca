# Written by make generate.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - controlplane.cluster.x-k8s.io_omniconnections.yaml
  - controlplane.cluster.x-k8s.io_omnicontrolplanes.yaml
  - controlplane.cluster.x-k8s.io_omnicontrolplanetemplates.yaml
