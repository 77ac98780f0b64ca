# What a ClusterClass's variable schemas cannot say about a Cluster of a profile: its version, its counts, and which inputs
# may be set where. The policy runs once for each such class in the Cluster's namespace, and reads that class's annotations.
# It judges only what a request changes, so a stricter profile does not freeze the clusters that exist.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: profile
spec:
  # With Fail, no Cluster could be written until the API server has discovered the kind ClusterClass.
  failurePolicy: Ignore
  paramKind:
    apiVersion: cluster.x-k8s.io/v1beta2
    kind: ClusterClass
  matchConstraints:
    resourceRules:
      - apiGroups: [cluster.x-k8s.io]
        apiVersions: [v1beta2]
        resources: [clusters]
        operations: [CREATE, UPDATE]
  matchConditions:
    - name: of-this-class
      expression: >-
        object.?spec.?topology.?classRef.?name.orValue('') == params.metadata.name &&
        object.spec.topology.classRef.?namespace.orValue('') in ['', string(params.metadata.namespace)]
    - name: changed
      expression: oldObject == null || !has(oldObject.spec.topology) || oldObject.spec.topology != object.spec.topology
    # A move or a restore creates a Cluster that already has its control plane. Whoever does that brings the class too.
    - name: not-arriving
      expression: >-
        oldObject != null || !has(object.spec.controlPlaneRef) ||
        !authorizer.group('cluster.x-k8s.io').resource('clusterclasses').namespace(request.namespace).check('create').allowed()
  variables:
    - name: prefix
      expression: "'rules-v1.omnebula.cluster.x-k8s.io/'"
    - name: rules
      expression: params.metadata.?annotations.orValue({})
    - name: versions
      expression: variables.rules[variables.prefix + 'versions'].split(',')
    - name: topology
      expression: object.spec.topology
    - name: before
      expression: >-
        oldObject != null && oldObject.spec.?topology.?classRef.?name.orValue('') == params.metadata.name &&
        oldObject.spec.topology.classRef.?namespace.orValue('') in ['', string(params.metadata.namespace)] ? oldObject.spec.topology : {}
    - name: tooManyGroups
      expression: variables.topology.?workers.?machineDeployments.orValue([]).size() > 100
    # The places that take inputs, in the new topology and then in the old. Leaving the groups out where there are too many
    # keeps the cost bounded, as a policy that runs out of budget would be ignored.
    - name: places
      expression: >-
        [variables.topology, variables.before].map(t, !has(t.classRef) ? [] :
          [(t.?variables.orValue([]).filter(v, v.name == 'flavour').map(v, v.value) +
            variables.rules[variables.prefix + 'control-plane.flavours'].split(','))[0]].map(flavour, [
            {'title': dyn('the cluster'), 'scope': dyn('cluster'), 'role': dyn('control-plane'), 'flavour': dyn(flavour),
             'given': dyn(t.?variables.orValue([])), 'count': dyn(null)},
            {'title': dyn('the control plane'), 'scope': dyn('control-plane'), 'role': dyn('control-plane'), 'flavour': dyn(flavour),
             'given': dyn(t.?controlPlane.?variables.?overrides.orValue([])), 'count': dyn(t.?controlPlane.?replicas.orValue(null))}
          ])[0] + (variables.tooManyGroups ? [] : t.?workers.?machineDeployments.orValue([])).map(g,
            {'title': dyn('the node group ' + g.name), 'scope': dyn('node-group'), 'role': dyn('node-group'), 'flavour': dyn(g.class),
             'given': dyn(g.?variables.?overrides.orValue([])), 'count': dyn(g.?replicas.orValue(null))}))
    # Each place that changes, with its flavour's rules and, unless the flavour is new to it, what it was.
    - name: changes
      expression: >-
        variables.places[0].filter(p, !(p in variables.places[1])).map(p, {
          'now': dyn(p),
          'was': dyn(variables.places[1].filter(o, o.title == p.title && o.flavour == p.flavour)),
          'rule': dyn(variables.prefix + p.role + '.' + string(p.flavour)),
          'flavours': dyn(variables.rules[?(variables.prefix + p.role + '.flavours')].orValue('').split(',')),
          'inputs': dyn(variables.rules[?(variables.prefix + p.scope + '.inputs')].orValue('').split(','))})
    - name: flavourFaults
      expression: >-
        variables.changes.filter(c, c.now.scope != 'control-plane' && c.was.size() == 0 && !(c.now.flavour in c.flavours)).map(c,
          'the family ' + params.metadata.name + ' has no ' + c.now.role + ' flavour ' + string(c.now.flavour) + '; valid: ' + c.flavours.join(', '))
    # A count's rule is the least, the greatest and the usual count. Replicas that are not set are null.
    - name: countFaults
      expression: >-
        variables.changes.filter(c, c.now.scope != 'cluster' && (c.rule + '.count') in variables.rules && !c.was.exists(o, o.count == c.now.count)).map(c,
          [variables.rules[c.rule + '.count'].split(',')].map(r,
            c.now.count == null ? ((c.now.scope == 'control-plane' ? r[2] == '1' : r[0] == '0' && r[1] == '10000') ? '' :
              c.now.title + ' needs replicas; the flavour ' + c.now.flavour + ' has a count of ' + (r[0] == r[1] ? r[0] : r[0] + ' to ' + r[1])) :
            c.now.count < int(r[0]) || c.now.count > int(r[1]) ?
              'the flavour ' + c.now.flavour + (r[0] == r[1] ? ' fixes count at ' + r[0] : ' takes a count from ' + r[0] + ' to ' + r[1]) +
              ', so ' + c.now.title + ' cannot have ' + string(c.now.count) + ' replicas' :
            c.now.scope == 'control-plane' && c.now.count % 2 == 0 ? 'the control plane needs an odd count of replicas, for etcd' : '')[0]
        ).filter(fault, fault != '')
    - name: inputFaults
      expression: >-
        variables.changes.map(c,
          [variables.rules[?(c.rule + '.locked')].orValue('').split(',')].map(locked,
            c.now.given.filter(v, (!(v.name in c.inputs) || v.name in locked) && !c.was.exists(o, v in o.given)).map(v, v.name in c.inputs ?
              'the flavour ' + c.now.flavour + ' fixes ' + v.name + ' and does not let ' + c.now.title + ' override it' :
              v.name + ' is not an input for ' + c.now.title + (c.inputs == [''] ? '' : '; valid: ' + c.inputs.join(', '))))[0] +
          variables.rules[?(c.rule + '.required')].orValue('').split(',').filter(name, name != '' && name in c.inputs &&
            !c.now.given.exists(v, v.name == name) && c.was.all(o, o.given.exists(v, v.name == name))).map(name,
              'the input ' + name + ' is required for ' + c.now.title)
        ).filter(faults, faults.size() > 0)
  validations:
    - expression: variables.topology.version in variables.versions || variables.topology.version == variables.before.?version.orValue('')
      messageExpression: >-
        'the family ' + params.metadata.name + ' does not support Kubernetes ' + variables.topology.version + '; valid: ' + variables.versions.join(', ')
    - expression: "!variables.tooManyGroups"
      message: a cluster of a family has at most 100 node groups
    - expression: variables.flavourFaults.size() == 0
      messageExpression: variables.flavourFaults[0]
    - expression: variables.countFaults.size() == 0
      messageExpression: variables.countFaults[0]
    - expression: variables.inputFaults.size() == 0
      messageExpression: variables.inputFaults[0][0]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: profile
spec:
  policyName: profile
  validationActions: [Deny]
  paramRef:
    parameterNotFoundAction: Allow
    selector:
      matchExpressions:
        - {key: omnebula.cluster.x-k8s.io/profile, operator: Exists}
---
# Cluster API refuses every write to a Cluster whose variables do not fit its class, even the one that ends its deletion.
# So such an edit of the class is refused instead. The policy runs once for each Cluster in the class's namespace.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: profile-in-use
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
        operations: [UPDATE]
    objectSelector:
      matchExpressions:
        - {key: omnebula.cluster.x-k8s.io/profile, operator: Exists}
  matchConditions:
    - name: of-this-class
      expression: >-
        params.?spec.?topology.?classRef.?name.orValue('') == object.metadata.name &&
        params.spec.topology.classRef.?namespace.orValue('') in ['', request.namespace]
  variables:
    - name: given
      expression: params.spec.topology.?variables.orValue([])
    - name: overrides
      expression: >-
        [params.spec.topology.?controlPlane.?variables.?overrides.orValue([])] +
        params.spec.topology.?workers.?machineDeployments.orValue([]).map(g, g.?variables.?overrides.orValue([]))
    - name: before
      expression: oldObject.spec.?variables.orValue([])
    - name: now
      expression: object.spec.?variables.orValue([])
    - name: faults
      expression: >-
        variables.before.filter(b, !variables.now.exists(n, n.name == b.name) &&
          ([variables.given] + variables.overrides).exists(place, place.exists(v, v.name == b.name))).map(b, 'sets the input ' + b.name) +
        variables.given.filter(v, v.name == 'flavour' &&
          [variables.before, variables.now].map(defined, defined.exists(d,
            d.name == 'flavour' && v.value in d.schema.openAPIV3Schema.?enum.orValue([]))) == [true, false]).map(v, 'has the flavour ' + v.value) +
        variables.now.filter(n, n.required && !has(n.schema.openAPIV3Schema.default) && !variables.given.exists(v, v.name == n.name) &&
          !variables.before.exists(b, b.name == n.name && b.required)).map(n, 'lacks the input ' + n.name)
  validations:
    - expression: variables.faults.size() == 0
      messageExpression: >-
        'Cluster ' + params.metadata.name + ' ' + variables.faults[0] + ', so it would no longer fit the family ' +
        object.metadata.name + '; change that Cluster first'
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: profile-in-use
spec:
  policyName: profile-in-use
  validationActions: [Deny]
  paramRef:
    parameterNotFoundAction: Allow
    selector: {}
