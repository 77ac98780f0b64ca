# Once per tenant, with your own groups: kubectl apply --namespace team-a -f namespace.yaml
# A group's name is the issuer's, after the prefix that the API server or the console adds.
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: omnebula-administrator
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: omnebula-administrator}
subjects:
  - {apiGroup: rbac.authorization.k8s.io, kind: Group, name: "oidc:platform"}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: omnebula-tenant
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: omnebula-tenant}
subjects:
  - {apiGroup: rbac.authorization.k8s.io, kind: Group, name: "oidc:team-a"}
---
# The control-plane provider writes this Role's rules: get, on the kubeconfig of each Cluster here.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: omnebula-kubeconfigs
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: omnebula-kubeconfigs
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: omnebula-kubeconfigs}
subjects:
  - {apiGroup: rbac.authorization.k8s.io, kind: Group, name: "oidc:team-a"}
---
# The add-on provider writes this Role's rules: get, on the generated passwords of each ServiceInstance here.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: omnebula-service-passwords
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: omnebula-service-passwords
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: omnebula-service-passwords}
subjects:
  - {apiGroup: rbac.authorization.k8s.io, kind: Group, name: "oidc:team-a"}
