# A Talos cluster with its control plane on OpenNebula VMs and its workers on bare metal, managed by Omni.
# docs/openchami-flavors.md lists the variables.
# Any unclaimed node of the group may be powered off and have its disk overwritten, whatever it runs.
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
  name: "${CLUSTER_NAME}-openchami"
stringData:
  token: |-
    ${OPENCHAMI_TOKEN}
---
apiVersion: v1
kind: Secret
metadata:
  name: "${CLUSTER_NAME}-bmc"
stringData:
  username: |2-
    ${OPENCHAMI_BMC_USERNAME}
  password: |2-
    ${OPENCHAMI_BMC_PASSWORD}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1alpha1
kind: OpenCHAMIConnection
metadata:
  name: "${CLUSTER_NAME}"
spec:
  endpoint: |-
    ${OPENCHAMI_URL}
  ca: "${OPENCHAMI_CA_BASE64:=${OPENCHAMI_CA_BASE64}}"
  secretRef:
    name: "${CLUSTER_NAME}-openchami"
  boot:
    service: "${OPENCHAMI_BOOT_SERVICE:=BootService}"
    url: |-
      ${OPENCHAMI_BOOT_URL}
  bmc:
    ca: "${OPENCHAMI_BMC_CA_BASE64:=${OPENCHAMI_BMC_CA_BASE64}}"
    secretRef:
      name: "${CLUSTER_NAME}-bmc"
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
  # A replacement takes the node that its predecessor frees, so no spare is needed.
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
        kind: OpenCHAMIMachineTemplate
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
kind: OpenCHAMIMachineTemplate
metadata:
  name: "${CLUSTER_NAME}-md-0"
spec:
  template:
    spec:
      connectionRef:
        name: "${CLUSTER_NAME}"
      nodeSelector:
        groups:
          - |-
            ${OPENCHAMI_GROUP}
      boot:
        talos:
          factoryURL: "${IMAGE_FACTORY_URL:=https://factory.talos.dev}"
          architecture: "${TALOS_ARCHITECTURE:=amd64}"
          extensions: [${TALOS_EXTENSIONS:=${TALOS_EXTENSIONS}}]
---
apiVersion: infrastructure.cluster.x-k8s.io/v1alpha1
kind: OpenCHAMIRemediationTemplate
metadata:
  name: "${CLUSTER_NAME}"
spec:
  template:
    spec:
      powerCycles: 1
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachineHealthCheck
metadata:
  name: "${CLUSTER_NAME}-md-0"
spec:
  clusterName: "${CLUSTER_NAME}"
  selector:
    matchLabels:
      cluster.x-k8s.io/deployment-name: "${CLUSTER_NAME}-md-0"
  checks:
    # No limit: a Machine may wait for a free node, or for a person.
    nodeStartupTimeoutSeconds: 0
    unhealthyNodeConditions:
      - type: Ready
        status: Unknown
        timeoutSeconds: ${NODE_SILENCE_SECONDS:=900}
  remediation:
    # More silent nodes than this point to the network, which no power cycle mends.
    triggerIf:
      unhealthyLessThanOrEqualTo: ${WORKER_MAX_UNHEALTHY:=2}
    templateRef:
      apiVersion: infrastructure.cluster.x-k8s.io/v1alpha1
      kind: OpenCHAMIRemediationTemplate
      name: "${CLUSTER_NAME}"
