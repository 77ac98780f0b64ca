# What the cluster autoscaler needs in the management cluster. Apply it in the namespace of the clusters that it scales.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: cluster-autoscaler
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: cluster-autoscaler
rules:
  - apiGroups: [cluster.x-k8s.io]
    resources: [machinedeployments, machinepools, machines, machinesets]
    verbs: [get, list, watch]
  # It marks the Machine that a scale-down is to remove.
  - apiGroups: [cluster.x-k8s.io]
    resources: [machines]
    verbs: [update]
  - apiGroups: [cluster.x-k8s.io]
    resources: [machinedeployments/scale, machinepools/scale, machinesets/scale]
    verbs: [get, patch, update]
  # It reads a pool's capacity here while the pool has no Node.
  - apiGroups: [infrastructure.cluster.x-k8s.io]
    resources: [opennebulamachinetemplates]
    verbs: [get, list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: cluster-autoscaler
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: cluster-autoscaler
subjects:
  - kind: ServiceAccount
    name: cluster-autoscaler
