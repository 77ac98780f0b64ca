# A Talos cluster on OpenNebula VMs, managed by Omni. docs/cluster-templates.md lists the variables.
# Free text is in block scalars, where no character has a meaning to YAML.
# A CA is its own default, which makes it optional, and is in quotes, which lets its base64 be wrapped.
# An image names no Talos version, so each new machine boots the one that the cluster then runs.
apiVersion: v1
kind: Secret
metadata:
  name: "${CLUSTER_NAME}-opennebula"
stringData:
  auth: |2-
    ${ONE_AUTH}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1alpha1
kind: OpenNebulaConnection
metadata:
  name: "${CLUSTER_NAME}"
spec:
  endpoint: |-
    ${ONE_XMLRPC}
  ca: "${ONE_CA_BASE64:=${ONE_CA_BASE64}}"
  secretRef:
    name: "${CLUSTER_NAME}-opennebula"
    key: auth
---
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
    kind: OpenNebulaCluster
    name: "${CLUSTER_NAME}"
  controlPlaneRef:
    apiGroup: controlplane.cluster.x-k8s.io
    kind: OmniControlPlane
    name: "${CLUSTER_NAME}"
---
apiVersion: infrastructure.cluster.x-k8s.io/v1alpha1
kind: OpenNebulaCluster
metadata:
  name: "${CLUSTER_NAME}"
spec:
  connectionRef:
    name: "${CLUSTER_NAME}"
  controlPlaneAntiAffinity:
    hosts: ${CONTROL_PLANE_HOSTS:=1}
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
        kind: OpenNebulaMachineTemplate
        name: "${CLUSTER_NAME}-control-plane"
---
apiVersion: infrastructure.cluster.x-k8s.io/v1alpha1
kind: OpenNebulaMachineTemplate
metadata:
  name: "${CLUSTER_NAME}-control-plane"
spec:
  template:
    spec:
      image:
        talos:
          factoryURL: "${IMAGE_FACTORY_URL:=https://factory.talos.dev}"
          architecture: "${TALOS_ARCHITECTURE:=amd64}"
          extensions: [${TALOS_EXTENSIONS:=${TALOS_EXTENSIONS}}]
        datastore:
          name: |2-
            ${OPENNEBULA_DATASTORE:=default}
      networks:
        - name: |2-
            ${OPENNEBULA_NETWORK}
      vcpu: ${CONTROL_PLANE_VCPU:=2}
      cpuModel: "${OPENNEBULA_CPU_MODEL:=host-passthrough}"
      memory: "${CONTROL_PLANE_MEMORY:=4Gi}"
      diskSize: "${CONTROL_PLANE_DISK_SIZE:=20Gi}"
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
        kind: OpenNebulaMachineTemplate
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
kind: OpenNebulaMachineTemplate
metadata:
  name: "${CLUSTER_NAME}-md-0"
spec:
  template:
    spec:
      image:
        talos:
          factoryURL: "${IMAGE_FACTORY_URL:=https://factory.talos.dev}"
          architecture: "${TALOS_ARCHITECTURE:=amd64}"
          extensions: [${TALOS_EXTENSIONS:=${TALOS_EXTENSIONS}}]
        datastore:
          name: |2-
            ${OPENNEBULA_DATASTORE:=default}
      networks:
        - name: |2-
            ${OPENNEBULA_NETWORK}
      vcpu: ${WORKER_VCPU:=2}
      cpuModel: "${OPENNEBULA_CPU_MODEL:=host-passthrough}"
      memory: "${WORKER_MEMORY:=4Gi}"
      diskSize: "${WORKER_DISK_SIZE:=20Gi}"
