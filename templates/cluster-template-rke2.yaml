# An RKE2 cluster on OpenNebula VMs, behind a router. docs/other-providers.md lists the variables.
# Free text is in block scalars, where no character has a meaning to YAML.
# A CA is its own default, which makes it optional, and is in quotes, which lets its base64 be wrapped.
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
apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata:
  name: "${CLUSTER_NAME}"
spec:
  clusterNetwork:
    pods:
      cidrBlocks: ["${POD_CIDR:=10.42.0.0/16}"]
    services:
      cidrBlocks: ["${SERVICE_CIDR:=10.43.0.0/16}"]
  infrastructureRef:
    apiGroup: infrastructure.cluster.x-k8s.io
    kind: OpenNebulaCluster
    name: "${CLUSTER_NAME}"
  controlPlaneRef:
    apiGroup: controlplane.cluster.x-k8s.io
    kind: RKE2ControlPlane
    name: "${CLUSTER_NAME}"
---
apiVersion: infrastructure.cluster.x-k8s.io/v1alpha1
kind: OpenNebulaCluster
metadata:
  name: "${CLUSTER_NAME}"
spec:
  connectionRef:
    name: "${CLUSTER_NAME}"
  networks:
    public:
      name: |2-
        ${OPENNEBULA_PUBLIC_NETWORK}
    private:
      name: |2-
        ${OPENNEBULA_PRIVATE_NETWORK}
  router:
    image:
      url: |-
        ${OPENNEBULA_ROUTER_IMAGE_URL}
      datastore:
        name: |2-
          ${OPENNEBULA_DATASTORE:=default}
    replicas: ${ROUTER_REPLICAS:=1}
  loadBalancer:
    # Nodes register on the second port.
    ports: [6443, 9345]
---
apiVersion: controlplane.cluster.x-k8s.io/v1beta2
kind: RKE2ControlPlane
metadata:
  name: "${CLUSTER_NAME}"
spec:
  replicas: ${CONTROL_PLANE_MACHINE_COUNT}
  version: "${KUBERNETES_VERSION}+${RKE2_REVISION:=rke2r1}"
  machineTemplate:
    spec:
      infrastructureRef:
        apiGroup: infrastructure.cluster.x-k8s.io
        kind: OpenNebulaMachineTemplate
        name: "${CLUSTER_NAME}-control-plane"
  registrationMethod: control-plane-endpoint
  rolloutStrategy:
    type: RollingUpdate
    rollingUpdate:
      maxSurge: 1
  serverConfig:
    cni: "${RKE2_CNI:=canal}"
    # RKE2's own cloud controller knows nothing of OpenNebula, and would claim the Nodes.
    disableComponents:
      kubernetesComponents: [cloudController]
  # The VM's ID is in its context. one-context exports it, and cloud-init fills in the braces.
  preRKE2Commands:
    - test -n "$VMID" || VMID='{{ ds.meta_data.VMID }}'
    - test "$VMID" -ge 0 || exit 1
    - mkdir -p /etc/rancher/rke2/config.yaml.d
    - |-
      echo "kubelet-arg+: ['provider-id=one://$VMID']" > /etc/rancher/rke2/config.yaml.d/provider-id.yaml
---
apiVersion: infrastructure.cluster.x-k8s.io/v1alpha1
kind: OpenNebulaMachineTemplate
metadata:
  name: "${CLUSTER_NAME}-control-plane"
spec:
  template:
    spec:
      image:
        url: |-
          ${OPENNEBULA_LINUX_IMAGE_URL}
        datastore:
          name: |2-
            ${OPENNEBULA_DATASTORE:=default}
      vcpu: ${CONTROL_PLANE_VCPU:=2}
      memory: "${CONTROL_PLANE_MEMORY:=4Gi}"
      diskSize: "${CONTROL_PLANE_DISK_SIZE:=20Gi}"
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachineDeployment
metadata:
  name: "${CLUSTER_NAME}-md-0"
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
    spec:
      clusterName: "${CLUSTER_NAME}"
      version: "${KUBERNETES_VERSION}+${RKE2_REVISION:=rke2r1}"
      bootstrap:
        configRef:
          apiGroup: bootstrap.cluster.x-k8s.io
          kind: RKE2ConfigTemplate
          name: "${CLUSTER_NAME}-md-0"
      infrastructureRef:
        apiGroup: infrastructure.cluster.x-k8s.io
        kind: OpenNebulaMachineTemplate
        name: "${CLUSTER_NAME}-md-0"
---
apiVersion: bootstrap.cluster.x-k8s.io/v1beta2
kind: RKE2ConfigTemplate
metadata:
  name: "${CLUSTER_NAME}-md-0"
spec:
  template:
    spec:
      # The VM's ID is in its context. one-context exports it, and cloud-init fills in the braces.
      preRKE2Commands:
        - test -n "$VMID" || VMID='{{ ds.meta_data.VMID }}'
        - test "$VMID" -ge 0 || exit 1
        - mkdir -p /etc/rancher/rke2/config.yaml.d
        - |-
          echo "kubelet-arg+: ['provider-id=one://$VMID']" > /etc/rancher/rke2/config.yaml.d/provider-id.yaml
---
apiVersion: infrastructure.cluster.x-k8s.io/v1alpha1
kind: OpenNebulaMachineTemplate
metadata:
  name: "${CLUSTER_NAME}-md-0"
spec:
  template:
    spec:
      image:
        url: |-
          ${OPENNEBULA_LINUX_IMAGE_URL}
        datastore:
          name: |2-
            ${OPENNEBULA_DATASTORE:=default}
      vcpu: ${WORKER_VCPU:=2}
      memory: "${WORKER_MEMORY:=4Gi}"
      diskSize: "${WORKER_DISK_SIZE:=20Gi}"
