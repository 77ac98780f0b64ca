# The policy in profiles.yaml cannot judge a Cluster that is created before its class, so this one does when the class comes.
# It runs once for each Cluster in the class's namespace. kustomization.yaml gives it that policy's variables and validations.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: profile-awaited
spec:
  failurePolicy: Ignore
  paramKind:
    apiVersion: cluster.x-k8s.io/v1beta2
    kind: Cluster
  matchConstraints:
    resourceRules:
      - apiGroups: [cluster.x-k8s.io]
        apiVersions: [v1beta2]
        resources: [clusterclasses]
        operations: [CREATE]
    objectSelector:
      matchExpressions:
        - {key: omnebula.cluster.x-k8s.io/profile, operator: Exists}
  matchConditions:
    - name: of-this-class
      expression: >-
        params.?spec.?topology.?classRef.?name.orValue('') == object.metadata.name &&
        params.spec.topology.classRef.?namespace.orValue('') in ['', request.namespace]
    # One that has its control plane is being restored, and keeps what it had.
    - name: new
      expression: "!has(params.spec.controlPlaneRef) && !has(params.metadata.deletionTimestamp)"
  variables: []
  validations: []
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: profile-awaited
spec:
  policyName: profile-awaited
  validationActions: [Deny]
  paramRef:
    parameterNotFoundAction: Allow
    selector: {}
