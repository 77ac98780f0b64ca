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
    # Each input whose schema changes, with the values that the Cluster gives it and the rules that those must now meet.
    - name: edited
      expression: >-
        variables.now.filter(n, variables.before.exists(b, b.name == n.name && b.schema != n.schema)).map(n, {
          'name': dyn(n.name),
          'values': dyn(([variables.given] + variables.overrides).map(place, place.filter(v, v.name == n.name)).filter(found, found.size() > 0).map(found, found[0].value)),
          'text': dyn([n.schema.openAPIV3Schema].map(s, s.?items.orValue(s.?additionalProperties.orValue(s)))[0]),
          'rule': dyn(object.metadata.?annotations[?('rules-v1.omnebula.cluster.x-k8s.io/input.' + n.name)].orValue('').split(','))
        }).filter(input, input.rule.size() >= 3)
    # A rule is the type, the least and the greatest measure, and any valid numbers. A size's measure is in MiB.
    - name: misfits
      expression: >-
        variables.edited.filter(input, !input['values'].all(v,
          {'string': type(v) == string, 'network': type(v) == string && v != '', 'boolean': type(v) == bool,
           'integer': type(v) == int, 'number': type(v) == int || type(v) == double, 'list': type(v) == list, 'map': type(v) == map,
           'size': (type(v) == int || type(v) == string) && string(v).matches('^[0-9]{1,7}([MGT]i)?$')}[input.rule[0]] &&
          [input.rule[0] == 'size' && string(v).endsWith('i') ? quantity(string(v)).asApproximateFloat() / 1048576.0 :
           input.rule[0] in ['size', 'integer', 'number'] ? double(v) : input.rule[0] == 'boolean' ? 0.0 : double(size(v))].all(measure,
            (input.rule[1] == '' || measure >= double(input.rule[1])) && (input.rule[2] == '' || measure <= double(input.rule[2])) &&
            (input.rule.size() == 3 || input.rule.exists(i, number, i >= 3 && double(number) == measure))) &&
          (type(v) == list ? dyn(v) : type(v) == map ? dyn(v.map(key, v[key])) : dyn([v])).all(item,
            (!has(input.text.enum) || item in input.text.enum) && input.text.?allOf.orValue([]).all(s, item.matches(s.pattern)))
        )).map(input, input.name)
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
    - expression: variables.misfits.size() == 0
      messageExpression: "'Cluster ' + params.metadata.name + ' has a value that the input ' + variables.misfits[0] + ' would no longer take; change that Cluster first'"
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
