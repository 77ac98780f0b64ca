# A Talos cluster on free hosts of two machine classes in Omni. docs/registered-machines.md lists the variables.
# A host's install disk is overwritten when it joins.
apiVersion: v1
kind: Secret
metadata:
  name: "${CLUSTER_NAME}-omni"
stringData:
  serviceAccountKey: |-
    ${OMNI_SERVICE_ACCOUNT_KEY}
---
apiVersion: controlplane.cluster.x-k8s.io/v1alpha1
kind: OmniConnection
metadata:
  name: "${CLUSTER_NAME}"
spec:
  endpoint: |-
    ${OMNI_ENDPOINT}
  ca: "${OMNI_CA_BASE64:=${OMNI_CA_BASE64}}"
  secretRef:
    name: "${CLUSTER_NAME}-omni"
    key: serviceAccountKey
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata:
  name: "${CLUSTER_NAME}"
spec:
  infrastructureRef:
    apiGroup: infrastructure.cluster.x-k8s.io
    kind: OmniCluster
    name: "${CLUSTER_NAME}"
  controlPlaneRef:
    apiGroup: controlplane.cluster.x-k8s.io
    kind: OmniControlPlane
    name: "${CLUSTER_NAME}"
---
apiVersion: infrastructure.cluster.x-k8s.io/v1alpha1
kind: OmniCluster
metadata:
  name: "${CLUSTER_NAME}"
spec: {}
---
apiVersion: controlplane.cluster.x-k8s.io/v1alpha1
kind: OmniControlPlane
metadata:
  name: "${CLUSTER_NAME}"
spec:
  connectionRef:
    name: "${CLUSTER_NAME}"
  replicas: ${CONTROL_PLANE_MACHINE_COUNT}
  version: "${KUBERNETES_VERSION}"
  talos:
    version: "${TALOS_VERSION}"
  machineTemplate:
    spec:
      infrastructureRef:
        apiGroup: infrastructure.cluster.x-k8s.io
        kind: OmniMachineTemplate
        name: "${CLUSTER_NAME}-control-plane"
---
apiVersion: infrastructure.cluster.x-k8s.io/v1alpha1
kind: OmniMachineTemplate
metadata:
  name: "${CLUSTER_NAME}-control-plane"
spec:
  template:
    spec:
      machineClass: |2-
        ${CONTROL_PLANE_MACHINE_CLASS}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachineDeployment
metadata:
  name: "${CLUSTER_NAME}-md-0"
  annotations:
    # Omni's upgrade waits for every node, so broken workers must be replaceable during one.
    machineset.cluster.x-k8s.io/skip-preflight-checks: ControlPlaneIsStable
spec:
  clusterName: "${CLUSTER_NAME}"
  replicas: ${WORKER_MACHINE_COUNT}
  # A replacement takes the host that its predecessor frees, so no spare is needed.
  rollout:
    strategy:
      type: RollingUpdate
      rollingUpdate:
        maxSurge: 0
        maxUnavailable: 1
  selector:
    matchLabels:
      cluster.x-k8s.io/deployment-name: "${CLUSTER_NAME}-md-0"
  template:
    metadata:
      labels:
        cluster.x-k8s.io/deployment-name: "${CLUSTER_NAME}-md-0"
    # No version: the workers follow the control plane's, in place.
    spec:
      clusterName: "${CLUSTER_NAME}"
      bootstrap:
        configRef:
          apiGroup: bootstrap.cluster.x-k8s.io
          kind: OmniConfigTemplate
          name: "${CLUSTER_NAME}-md-0"
      infrastructureRef:
        apiGroup: infrastructure.cluster.x-k8s.io
        kind: OmniMachineTemplate
        name: "${CLUSTER_NAME}-md-0"
---
apiVersion: bootstrap.cluster.x-k8s.io/v1alpha1
kind: OmniConfigTemplate
metadata:
  name: "${CLUSTER_NAME}-md-0"
spec:
  template:
    spec: {}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1alpha1
kind: OmniMachineTemplate
metadata:
  name: "${CLUSTER_NAME}-md-0"
spec:
  template:
    spec:
      machineClass: |2-
        ${WORKER_MACHINE_CLASS}
