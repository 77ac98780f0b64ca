# Deletion protection. A Cluster is marked by the label omnebula.cluster.x-k8s.io/protected.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: protect-cluster
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [cluster.x-k8s.io]
        apiVersions: ["*"]
        resources: [clusters]
        operations: [DELETE]
    objectSelector:
      matchExpressions:
        - {key: omnebula.cluster.x-k8s.io/protected, operator: Exists}
        - {key: omnebula.cluster.x-k8s.io/protected, operator: NotIn, values: ["false"]}
  validations:
    - expression: >-
        has(oldObject.metadata.deletionTimestamp) ||
        'clusterctl.cluster.x-k8s.io/delete-for-move' in oldObject.metadata.?annotations.orValue({})
      reason: Forbidden
      messageExpression: >-
        'Cluster ' + oldObject.metadata.name + ' is protected from deletion. To lift that: kubectl label --namespace ' +
        oldObject.metadata.namespace + ' cluster ' + oldObject.metadata.name + ' omnebula.cluster.x-k8s.io/protected-'
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: protect-cluster
spec:
  policyName: protect-cluster
  validationActions: [Deny]
---
# What would take a marked Cluster's machines with it. The policy runs once for each marked Cluster in the namespace.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: protect-cluster-parts
spec:
  # With Fail, no namespace could be deleted while the API server does not know the kind Cluster.
  failurePolicy: Ignore
  paramKind:
    apiVersion: cluster.x-k8s.io/v1beta2
    kind: Cluster
  matchConstraints:
    resourceRules:
      - apiGroups: [cluster.x-k8s.io]
        apiVersions: ["*"]
        resources: [machinedeployments]
        operations: [DELETE]
      - apiGroups: [controlplane.cluster.x-k8s.io]
        apiVersions: ["*"]
        resources: [omnicontrolplanes]
        operations: [DELETE]
      - apiGroups: [""]
        apiVersions: [v1]
        resources: [namespaces]
        operations: [DELETE]
  variables:
    - name: belongs
      expression: >-
        request.kind.kind == 'Namespace' ? true :
        request.kind.kind == 'MachineDeployment' ? oldObject.spec.clusterName == params.metadata.name :
        params.?spec.?controlPlaneRef.?kind.orValue('') == request.kind.kind && params.spec.controlPlaneRef.name == oldObject.metadata.name
    - name: exempt
      expression: >-
        has(params.metadata.deletionTimestamp) || has(oldObject.metadata.deletionTimestamp) ||
        'clusterctl.cluster.x-k8s.io/delete-for-move' in oldObject.metadata.?annotations.orValue({}) ||
        (request.kind.kind == 'MachineDeployment' &&
        oldObject.metadata.?labels[?'omnebula.cluster.x-k8s.io/protected'].orValue('') == 'false')
  validations:
    - expression: "!variables.belongs || variables.exempt"
      reason: Forbidden
      messageExpression: >-
        'Cluster ' + params.metadata.name + ' is protected from deletion, and so is its ' + request.kind.kind +
        '. To lift that: kubectl label --namespace ' + params.metadata.namespace + ' cluster ' + params.metadata.name +
        ' omnebula.cluster.x-k8s.io/protected-' + (request.kind.kind != 'MachineDeployment' ? '' :
        ' ; or, for this pool alone, label it omnebula.cluster.x-k8s.io/protected=false')
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: protect-cluster-parts
spec:
  policyName: protect-cluster-parts
  validationActions: [Deny]
  paramRef:
    parameterNotFoundAction: Allow
    selector:
      matchExpressions:
        - {key: omnebula.cluster.x-k8s.io/protected, operator: Exists}
        - {key: omnebula.cluster.x-k8s.io/protected, operator: NotIn, values: ["false"]}
