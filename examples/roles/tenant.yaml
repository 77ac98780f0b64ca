# A tenant runs clusters and orders services in the namespaces where this role is bound.
# Never apply it without tenant-policies.yaml, which narrows the writes below.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: omnebula-tenant
rules:
  # No server has this resource. Holding it is how the policies know a tenant.
  - apiGroups: [omnebula.cluster.x-k8s.io]
    resources: [tenancy]
    verbs: [hold]
  - apiGroups: [cluster.x-k8s.io]
    resources: [clusters]
    verbs: [get, list, watch, create, update, patch, delete]
  - apiGroups: [addons.cluster.x-k8s.io]
    resources: [serviceinstances]
    verbs: [get, list, watch, create, update, patch, delete]
  # The passwords that a tenant gives to a service. Never add patch: its errors can quote a Secret before any policy runs.
  - apiGroups: [""]
    resources: [secrets]
    verbs: [create, delete]
  - apiGroups: [cluster.x-k8s.io]
    resources: [clusterclasses, machinedeployments, machines]
    verbs: [get, list, watch]
  - apiGroups: [controlplane.cluster.x-k8s.io]
    resources: [omnicontrolplanes, omniconnections]
    verbs: [get, list, watch]
  - apiGroups: [infrastructure.cluster.x-k8s.io]
    resources: [opennebulaclusters, opennebulaconnections, opennebulamachines, openchamimachines]
    verbs: [get, list, watch]
  - apiGroups: ["", events.k8s.io]
    resources: [events]
    verbs: [get, list, watch]
---
# Bind this in the namespace of the ServicePlans, to show tenants what they can order.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: omnebula-catalog
rules:
  - apiGroups: [addons.cluster.x-k8s.io]
    resources: [serviceplans]
    verbs: [get, list, watch]
