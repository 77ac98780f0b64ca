# What a ClusterClass's variable schemas cannot say about a Cluster of a profile: its version, its counts, and which inputs
# may be set where. The policy runs once for each such class in the Cluster's namespace, and reads that class's annotations.
# It judges only what a request changes, so a stricter profile does not freeze the clusters that exist.
# An expression that fails is ignored, so none may fail, or run out of budget, on anything that a user can write.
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
    # The policy in profiles-awaited.yaml gets these variables and validations too, with the object and the parameter swapped.
    - name: awaited
      expression: request.resource.resource == 'clusterclasses'
    - name: class
      expression: "variables.awaited ? dyn(object) : dyn(params)"
    - name: lead
      expression: "variables.awaited ? 'Cluster ' + params.metadata.name + ' waits for this class and does not fit it; delete that Cluster first: ' : ''"
    - name: prefix
      expression: "'rules-v1.omnebula.cluster.x-k8s.io/'"
    - name: rules
      expression: variables.class.metadata.?annotations.orValue({})
    - name: versions
      expression: variables.rules[variables.prefix + 'versions'].split(',')
    - name: topology
      expression: "(variables.awaited ? dyn(params) : dyn(object)).spec.topology"
    - name: before
      expression: >-
        oldObject != null && dyn(oldObject).spec.?topology.?classRef.?name.orValue('') == variables.class.metadata.name &&
        dyn(oldObject).spec.topology.classRef.?namespace.orValue('') in ['', request.namespace] ? dyn(oldObject).spec.topology : {}
    - name: tooManyGroups
      expression: variables.topology.?workers.?machineDeployments.orValue([]).size() > 100
    # The places that take inputs, in the new topology and then in the old. Leaving the groups out where there are too many
    # keeps the cost bounded, as a policy that runs out of budget would be ignored.
    - name: places
      expression: >-
        [variables.topology, variables.before].map(t, !has(t.classRef) ? [] :
          [(t.?variables.orValue([]).filter(v, v.name == 'flavour').map(v,
              type(v.value) == string && size(v.value) <= 63 ? string(v.value) : 'of that name') +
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
          'the family ' + variables.class.metadata.name + ' has no ' + c.now.role + ' flavour ' + string(c.now.flavour) + '; valid: ' + c.flavours.join(', '))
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
    # Each variable has a cost limit of its own, so these three stay apart. Each words only the first fault of a place.
    - name: lockFaults
      expression: >-
        variables.changes.map(c,
          [variables.rules[?(c.rule + '.locked')].orValue('').split(',')].map(locked,
            c.now.given.filter(v, (!(v.name in c.inputs) || v.name in locked) && !c.was.exists(o, v in o.given)))[0][?0].optMap(v, v.name in c.inputs ?
              'the flavour ' + c.now.flavour + ' fixes ' + v.name + ' and does not let ' + c.now.title + ' override it' :
              v.name + ' is not an input for ' + c.now.title + (c.inputs == [''] ? '' : '; valid: ' + c.inputs.join(', '))).orValue('')
        ).filter(fault, fault != '')
    - name: requirementFaults
      expression: >-
        variables.changes.map(c,
          [[c.now] + c.was].map(sides, sides.map(side, side.given.map(v, v.name))).map(names,
            variables.rules[?(c.rule + '.required')].orValue('').split(',').filter(name, name != '' && name in c.inputs &&
              !(name in names[0]) && (names.size() == 1 || name in names[1])))[0][?0].optMap(name,
                'the input ' + name + ' is required for ' + c.now.title).orValue('')
        ).filter(fault, fault != '')
    # A variable's schema compares a value only with its predecessor, so it would miss one that is removed and given anew.
    - name: removalFaults
      expression: >-
        [variables.rules[?(variables.prefix + 'immutable')].orValue('').split(',')].map(immutable, variables.changes.map(c,
          variables.places[1].filter(o, o.title == c.now.title).map(o, [c.now.given.map(v, v.name)].map(names,
            o.given.filter(v, v.name in immutable && v.name in c.inputs && !(v.name in names)))[0])[?0].orValue([])[?0].optMap(v,
              v.name + ' cannot be changed, so it cannot be removed from ' + c.now.title).orValue('')
        ))[0].filter(fault, fault != '')
  validations:
    - expression: variables.topology.version in variables.versions || variables.topology.version == variables.before.?version.orValue('')
      messageExpression: >-
        variables.lead + 'the family ' + variables.class.metadata.name + ' does not support Kubernetes ' + variables.topology.version +
        '; valid: ' + variables.versions.join(', ')
    - expression: "!variables.tooManyGroups"
      messageExpression: variables.lead + 'a cluster of a family has at most 100 node groups'
    # More could use up the budget of the checks below. Cluster API refuses unknown names only once it has reconciled the class.
    - expression: variables.places[0].all(p, p.given.size() <= 33)
      messageExpression: variables.lead + 'a family has at most 32 inputs, and the cluster, its control plane or a node group sets more'
    - expression: variables.flavourFaults.size() == 0
      messageExpression: variables.lead + variables.flavourFaults[0]
    - expression: variables.countFaults.size() == 0
      messageExpression: variables.lead + variables.countFaults[0]
    - expression: variables.lockFaults.size() == 0
      messageExpression: variables.lead + variables.lockFaults[0]
    - expression: variables.requirementFaults.size() == 0
      messageExpression: variables.lead + variables.requirementFaults[0]
    - expression: variables.removalFaults.size() == 0
      messageExpression: variables.lead + variables.removalFaults[0]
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
