# Written by make generate.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - addons.cluster.x-k8s.io_clusterhelmreleases.yaml
  - addons.cluster.x-k8s.io_clustersecretsyncs.yaml
  - addons.cluster.x-k8s.io_kubeconfigexports.yaml
  - addons.cluster.x-k8s.io_serviceinstances.yaml
  - addons.cluster.x-k8s.io_serviceplans.yaml
