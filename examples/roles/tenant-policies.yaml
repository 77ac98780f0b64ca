# What RBAC cannot say about a tenant's writes. A tenant is whoever holds omnebula-tenant in the request's namespace and
# cannot read all Secrets there, so administrators and controllers are not affected.
#
# Controllers take orders from metadata: to pause, to skip a deletion's effects, to autoscale. A tenant's is plain.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: omnebula-tenant-metadata
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - {apiGroups: [cluster.x-k8s.io], apiVersions: ["*"], resources: [clusters], operations: [CREATE, UPDATE, DELETE]}
      - {apiGroups: [addons.cluster.x-k8s.io], apiVersions: ["*"], resources: [serviceinstances], operations: [CREATE, UPDATE, DELETE]}
  matchConditions:
    - name: tenant
      expression: >-
        authorizer.group('omnebula.cluster.x-k8s.io').resource('tenancy').namespace(request.namespace).check('hold').allowed() &&
        !authorizer.group('').resource('secrets').namespace(request.namespace).check('get').allowed()
  variables:
    - name: open
      expression: >-
        ['description', 'protected', 'recover', 'retry', 'allow-removal'].map(name, 'omnebula.cluster.x-k8s.io/' + name)
    - name: before
      expression: "oldObject == null ? dyn({}) : oldObject.metadata"
    - name: after
      expression: "object == null ? variables.before : object.metadata"
    - name: reserved
      expression: >-
        ['labels', 'annotations'].map(field, [variables.before[?field].orValue({}), variables.after[?field].orValue({})]).map(pair,
          pair[0].filter(key, !(key in pair[1])) + pair[1].filter(key, pair[0][?key] != pair[1][?key])
        ).map(keys, keys.filter(key, key.contains('x-k8s.io/') && !(key in variables.open)))
    - name: refused
      expression: variables.reserved[0] + variables.reserved[1]
  validations:
    - expression: size(variables.refused) == 0
      messageExpression: "'a tenant cannot set, change or remove ' + variables.refused[0]"
      reason: Forbidden
    - expression: >-
        ['finalizers', 'ownerReferences'].all(field, variables.before[?field].orValue([]) == variables.after[?field].orValue([]))
      message: a tenant cannot change finalizers or ownerReferences
      reason: Forbidden
    - expression: >-
        request.operation != 'DELETE' ||
        (request.options.?propagationPolicy.orValue('') != 'Orphan' && !request.options.?orphanDependents.orValue(false))
      message: a tenant cannot delete with --cascade=orphan, which would leave machines behind
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: omnebula-tenant-metadata
spec:
  policyName: omnebula-tenant-metadata
  validationActions: [Deny]
---
# A tenant's Cluster is a choice from a ClusterClass of its namespace. Fields that are not listed here, those of later
# versions of Cluster API included, stay as an administrator or a controller left them.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: omnebula-tenant-clusters
spec:
  failurePolicy: Fail
  matchConstraints:
    # Requests in other versions are converted to this one.
    resourceRules:
      - {apiGroups: [cluster.x-k8s.io], apiVersions: [v1beta2], resources: [clusters], operations: [CREATE, UPDATE]}
  matchConditions:
    - name: tenant
      expression: >-
        authorizer.group('omnebula.cluster.x-k8s.io').resource('tenancy').namespace(request.namespace).check('hold').allowed() &&
        !authorizer.group('').resource('secrets').namespace(request.namespace).check('get').allowed()
  variables:
    - name: before
      expression: "oldObject == null ? dyn({}) : oldObject.?spec.orValue({})"
    - name: after
      expression: object.?spec.orValue({})
    - name: oldTopology
      expression: variables.before.?topology.orValue({})
    - name: topology
      expression: variables.after.?topology.orValue({})
    # The control plane and each node group, as [before, after].
    - name: parts
      expression: >-
        [[variables.oldTopology.?controlPlane.orValue({}), variables.topology.?controlPlane.orValue({})]] +
        variables.topology.?workers.?machineDeployments.orValue([]).map(group, [
          (variables.oldTopology.?workers.?machineDeployments.orValue([]).filter(old, old.name == group.name) + [dyn({})])[0], group])
    # Each entry is [before, after, the fields that a tenant may write].
    - name: levels
      expression: >-
        [
          [dyn(variables.before), dyn(variables.after), dyn(['topology'])],
          [dyn(variables.oldTopology), dyn(variables.topology), dyn(['classRef', 'version', 'variables', 'controlPlane', 'workers'])],
          [dyn(variables.oldTopology.?workers.orValue({})), dyn(variables.topology.?workers.orValue({})), dyn(['machineDeployments'])]
        ] + variables.parts.map(part, [dyn(part[0]), dyn(part[1]), dyn(['name', 'class', 'replicas', 'variables', 'metadata'])])
    - name: fields
      expression: >-
        variables.levels.map(level,
          (level[0].filter(field, !(field in level[1])) + level[1].filter(field, level[0][?field] != level[1][?field])).filter(field, !(field in level[2]))
        ).filter(fields, size(fields) > 0)
    - name: open
      expression: >-
        ['topology.cluster.x-k8s.io/defer-upgrade', 'topology.cluster.x-k8s.io/hold-upgrade-sequence', 'omnebula.cluster.x-k8s.io/protected']
    # Cluster API copies this metadata to the objects that it generates.
    - name: keys
      expression: >-
        (variables.parts.map(part, part.map(side, side.?metadata.?labels.orValue({}))) +
         variables.parts.map(part, part.map(side, side.?metadata.?annotations.orValue({})))).map(pair,
          (pair[0].filter(key, !(key in pair[1])) + pair[1].filter(key, pair[0][?key] != pair[1][?key])).filter(key,
            key.contains('x-k8s.io/') && !(key in variables.open))
        ).filter(keys, size(keys) > 0)
  validations:
    - expression: "has(variables.after.topology) == (oldObject == null || has(variables.before.topology))"
      message: a tenant's Cluster needs spec.topology from the start, and keeps it
      reason: Forbidden
    - expression: >-
        oldObject == null ? variables.topology.?classRef.?namespace.orValue(request.namespace) == request.namespace :
        variables.topology.?classRef == variables.oldTopology.?classRef
      message: a tenant's Cluster uses a ClusterClass of its own namespace, and keeps it
      reason: Forbidden
    - expression: size(variables.fields) == 0
      messageExpression: "'a tenant cannot set, change or remove the field ' + variables.fields[0][0]"
      reason: Forbidden
    - expression: size(variables.keys) == 0
      messageExpression: "'a tenant cannot set, change or remove ' + variables.keys[0][0] + ' in the topology'"
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: omnebula-tenant-clusters
spec:
  policyName: omnebula-tenant-clusters
  validationActions: [Deny]
---
# A service shows its passwords to its tenant, so an order must not take one from a connection's Secret.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: omnebula-tenant-services
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - {apiGroups: [addons.cluster.x-k8s.io], apiVersions: [v1alpha1], resources: [serviceinstances], operations: [CREATE, UPDATE]}
  matchConditions:
    - name: tenant
      expression: >-
        authorizer.group('omnebula.cluster.x-k8s.io').resource('tenancy').namespace(request.namespace).check('hold').allowed() &&
        !authorizer.group('').resource('secrets').namespace(request.namespace).check('get').allowed()
  variables:
    - name: before
      expression: "oldObject == null ? dyn({}) : oldObject.spec"
  validations:
    - expression: >-
        object.spec.?passwords.orValue([]).all(password,
          password.secretRef.name.endsWith('-inputs') || password in variables.before.?passwords.orValue([]))
      message: a tenant's passwords come from Secrets whose names end in -inputs
      reason: Forbidden
    - expression: "['ownerID', 'instanceID'].all(field, object.spec[?field] == variables.before[?field])"
      message: a tenant cannot set ownerID or instanceID
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: omnebula-tenant-services
spec:
  policyName: omnebula-tenant-services
  validationActions: [Deny]
---
# A tenant must not delete a credential, nor put a Secret where a controller will look for its own.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: omnebula-tenant-secrets
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - {apiGroups: [""], apiVersions: [v1], resources: [secrets], operations: [CREATE, DELETE]}
  matchConditions:
    - name: tenant
      expression: >-
        authorizer.group('omnebula.cluster.x-k8s.io').resource('tenancy').namespace(request.namespace).check('hold').allowed() &&
        !authorizer.group('').resource('secrets').namespace(request.namespace).check('get').allowed()
  validations:
    - expression: "(object == null ? oldObject : object).metadata.name.endsWith('-inputs')"
      message: a tenant creates and deletes only Secrets whose names end in -inputs
      reason: Forbidden
    - expression: "object == null || (object.type == 'Opaque' && !has(object.metadata.finalizers))"
      message: a tenant's Secret is Opaque, and has no finalizers
      reason: Forbidden
    # Controllers find some of their Secrets, such as the records of services, by label.
    - expression: >-
        object == null ||
        [object.metadata.?labels.orValue({}), object.metadata.?annotations.orValue({})].all(keys, keys.all(key, !key.contains('x-k8s.io/')))
      message: a tenant's Secret has no label or annotation under x-k8s.io/
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: omnebula-tenant-secrets
spec:
  policyName: omnebula-tenant-secrets
  validationActions: [Deny]
