# Written by make generate.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - infrastructure.cluster.x-k8s.io_omniclusters.yaml
  - infrastructure.cluster.x-k8s.io_omniclustertemplates.yaml
  - infrastructure.cluster.x-k8s.io_omnimachines.yaml
  - infrastructure.cluster.x-k8s.io_omnimachinetemplates.yaml
  - infrastructure.cluster.x-k8s.io_openchamiclusters.yaml
  - infrastructure.cluster.x-k8s.io_openchamiclustertemplates.yaml
  - infrastructure.cluster.x-k8s.io_openchamiconnections.yaml
  - infrastructure.cluster.x-k8s.io_openchamimachines.yaml
  - infrastructure.cluster.x-k8s.io_openchamimachinetemplates.yaml
  - infrastructure.cluster.x-k8s.io_openchamiremediations.yaml
  - infrastructure.cluster.x-k8s.io_openchamiremediationtemplates.yaml
  - infrastructure.cluster.x-k8s.io_opennebulaclusters.yaml
  - infrastructure.cluster.x-k8s.io_opennebulaclustertemplates.yaml
  - infrastructure.cluster.x-k8s.io_opennebulaconnections.yaml
  - infrastructure.cluster.x-k8s.io_opennebulaimages.yaml
  - infrastructure.cluster.x-k8s.io_opennebulamachines.yaml
  - infrastructure.cluster.x-k8s.io_opennebulamachinetemplates.yaml
