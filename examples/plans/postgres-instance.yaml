# A tenant's order. The password of the user app is generated, into the Secret that status.passwordSecretName names.
apiVersion: addons.cluster.x-k8s.io/v1alpha1
kind: ServiceInstance
metadata:
  name: orders
  namespace: team-a
spec:
  plan:
    namespace: platform
    offering: postgres
  parameters:
    instances: 3
    storageGiB: 20
    database: orders
