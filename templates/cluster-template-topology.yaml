# A cluster of the family "general". clusterctl adds that ClusterClass if the namespace lacks it. docs/profiles.md lists the variables.
# All clusters of the namespace share the two connections, so delete only the Cluster.
apiVersion: v1
kind: Secret
metadata:
  name: opennebula-credentials
stringData:
  auth: |2-
    ${ONE_AUTH}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1alpha1
kind: OpenNebulaConnection
metadata:
  name: opennebula
spec:
  endpoint: |-
    ${ONE_XMLRPC}
  ca: "${ONE_CA_BASE64:=${ONE_CA_BASE64}}"
  secretRef:
    name: opennebula-credentials
    key: auth
---
apiVersion: v1
kind: Secret
metadata:
  name: omni-credentials
stringData:
  serviceAccountKey: |-
    ${OMNI_SERVICE_ACCOUNT_KEY}
---
apiVersion: controlplane.cluster.x-k8s.io/v1alpha1
kind: OmniConnection
metadata:
  name: omni
spec:
  endpoint: |-
    ${OMNI_ENDPOINT}
  ca: "${OMNI_CA_BASE64:=${OMNI_CA_BASE64}}"
  secretRef:
    name: omni-credentials
    key: serviceAccountKey
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata:
  name: "${CLUSTER_NAME}"
spec:
  topology:
    classRef:
      name: general
    version: "${KUBERNETES_VERSION}"
    variables:
      - name: flavour
        value: "${CONTROL_PLANE_FLAVOUR:=standalone}"
      - name: publicNetwork
        value: |2-
          ${OPENNEBULA_PUBLIC_NETWORK}
      - name: privateNetwork
        value: |2-
          ${OPENNEBULA_PRIVATE_NETWORK}
    controlPlane:
      replicas: ${CONTROL_PLANE_MACHINE_COUNT}
    workers:
      machineDeployments:
        - name: md-0
          class: "${WORKER_FLAVOUR:=small}"
          replicas: ${WORKER_MACHINE_COUNT}
