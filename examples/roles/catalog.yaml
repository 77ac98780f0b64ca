# Once per namespace of ServicePlans: kubectl apply --namespace platform -f catalog.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: omnebula-catalog
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: omnebula-catalog}
subjects:
  - {apiGroup: rbac.authorization.k8s.io, kind: Group, name: "oidc:team-a"}
