---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: manager
rules:
- apiGroups:
  - ""
  resources:
  - configmaps
  verbs:
  - get
  - list
  - patch
  - watch
- apiGroups:
  - ""
  resources:
  - namespaces
  verbs:
  - get
- apiGroups:
  - ""
  resources:
  - secrets
  verbs:
  - create
  - delete
  - get
  - list
  - patch
  - update
  - watch
- apiGroups:
  - addons.cluster.x-k8s.io
  resources:
  - clusterhelmreleases
  verbs:
  - create
  - delete
  - get
  - list
  - patch
  - watch
- apiGroups:
  - addons.cluster.x-k8s.io
  resources:
  - clusterhelmreleases/status
  - clustersecretsyncs/status
  - kubeconfigexports/status
  - serviceinstances/status
  - serviceplans/status
  verbs:
  - patch
- apiGroups:
  - addons.cluster.x-k8s.io
  resources:
  - clustersecretsyncs
  - kubeconfigexports
  - serviceinstances
  - serviceplans
  verbs:
  - get
  - list
  - patch
  - watch
- apiGroups:
  - addons.cluster.x-k8s.io
  resources:
  - kubeconfigexports/finalizers
  verbs:
  - update
- apiGroups:
  - cluster.x-k8s.io
  resources:
  - clusterclasses
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - cluster.x-k8s.io
  resources:
  - clusters
  verbs:
  - create
  - delete
  - get
  - list
  - patch
  - watch
- apiGroups:
  - controlplane.cluster.x-k8s.io
  resources:
  - omniconnections
  - omnicontrolplanes
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - events.k8s.io
  resources:
  - events
  verbs:
  - create
  - patch
- apiGroups:
  - rbac.authorization.k8s.io
  resources:
  - roles
  verbs:
  - list
  - watch
- apiGroups:
  - rbac.authorization.k8s.io
  resourceNames:
  - omnebula-service-passwords
  resources:
  - roles
  verbs:
  - update
