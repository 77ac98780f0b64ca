---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.21.0
  labels:
    cluster.x-k8s.io/v1beta2: v1alpha1
    clusterctl.cluster.x-k8s.io/move-hierarchy: ""
  name: serviceplans.addons.cluster.x-k8s.io
spec:
  group: addons.cluster.x-k8s.io
  names:
    categories:
    - cluster-api
    kind: ServicePlan
    listKind: ServicePlanList
    plural: serviceplans
    singular: serviceplan
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.offering
      name: Offering
      type: string
    - jsonPath: .spec.version
      name: Version
      type: string
    - jsonPath: .spec.lifecycle
      name: Lifecycle
      type: string
    - jsonPath: .status.instances
      name: Instances
      type: integer
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Reason
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: ServicePlan offers an operator's resource or a Helm chart as
          a service that tenants order. Each object is one version.
        properties:
          apiVersion:
            description: |-
              APIVersion defines the versioned schema of this representation of an object.
              Servers should convert recognized schemas to the latest internal value, and
              may reject unrecognized values.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources
            type: string
          kind:
            description: |-
              Kind is a string value representing the REST resource this object represents.
              Servers may infer this from the endpoint the client submits requests to.
              Cannot be updated.
              In CamelCase.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
            type: string
          metadata:
            type: object
          spec:
            description: spec is the desired state.
            properties:
              description:
                description: description says what tenants get.
                maxLength: 4096
                type: string
              displayName:
                description: displayName is the offering's name for people.
                maxLength: 256
                type: string
              lifecycle:
                description: |-
                  lifecycle is Preferred for the version that an order gets if it names none, Active, the default, for one that
                  must be named, and Deprecated for one that keeps its instances and takes no more.
                enum:
                - Preferred
                - Active
                - Deprecated
                type: string
              offering:
                description: offering is the name under which tenants order, such
                  as "postgres". All its versions share it.
                maxLength: 63
                minLength: 1
                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                type: string
              placement:
                description: placement says where instances run.
                properties:
                  clusterSelector:
                    description: |-
                      clusterSelector picks the Clusters of the plan's namespace that instances share; {} picks all.
                      Each instance gets a namespace on one of them. Set this or dedicatedCluster.
                    properties:
                      matchExpressions:
                        description: matchExpressions is a list of label selector
                          requirements. The requirements are ANDed.
                        items:
                          description: |-
                            A label selector requirement is a selector that contains values, a key, and an operator that
                            relates the key and values.
                          properties:
                            key:
                              description: key is the label key that the selector
                                applies to.
                              type: string
                            operator:
                              description: |-
                                operator represents a key's relationship to a set of values.
                                Valid operators are In, NotIn, Exists and DoesNotExist.
                              type: string
                            values:
                              description: |-
                                values is an array of string values. If the operator is In or NotIn,
                                the values array must be non-empty. If the operator is Exists or DoesNotExist,
                                the values array must be empty. This array is replaced during a strategic
                                merge patch.
                              items:
                                type: string
                              type: array
                              x-kubernetes-list-type: atomic
                          required:
                          - key
                          - operator
                          type: object
                        type: array
                        x-kubernetes-list-type: atomic
                      matchLabels:
                        additionalProperties:
                          type: string
                        description: |-
                          matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                          map is equivalent to an element of matchExpressions, whose key field is "key", the
                          operator is "In", and the values array contains only "value". The requirements are ANDed.
                        type: object
                    type: object
                    x-kubernetes-map-type: atomic
                  dedicatedCluster:
                    description: dedicatedCluster gives each instance a Cluster of
                      its own, in the plan's namespace.
                    properties:
                      clusterNetwork:
                        description: clusterNetwork becomes the Cluster's spec.clusterNetwork.
                        minProperties: 1
                        properties:
                          apiServerPort:
                            description: |-
                              apiServerPort specifies the port the API Server should bind to.
                              Defaults to 6443.
                            format: int32
                            maximum: 65535
                            minimum: 1
                            type: integer
                          pods:
                            description: pods is the network ranges from which Pod
                              networks are allocated.
                            properties:
                              cidrBlocks:
                                description: cidrBlocks is a list of CIDR blocks.
                                items:
                                  maxLength: 43
                                  minLength: 1
                                  type: string
                                maxItems: 100
                                minItems: 1
                                type: array
                                x-kubernetes-list-type: atomic
                            required:
                            - cidrBlocks
                            type: object
                          serviceDomain:
                            description: serviceDomain is the domain name for services.
                            maxLength: 253
                            minLength: 1
                            type: string
                          services:
                            description: services is the network ranges from which
                              service VIPs are allocated.
                            properties:
                              cidrBlocks:
                                description: cidrBlocks is a list of CIDR blocks.
                                items:
                                  maxLength: 43
                                  minLength: 1
                                  type: string
                                maxItems: 100
                                minItems: 1
                                type: array
                                x-kubernetes-list-type: atomic
                            required:
                            - cidrBlocks
                            type: object
                        type: object
                      labels:
                        additionalProperties:
                          description: LabelValue is the value of a label.
                          maxLength: 63
                          pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?)?$
                          type: string
                        description: labels are set on the Cluster, so that add-ons
                          such as its CNI can select it.
                        maxProperties: 64
                        type: object
                      topology:
                        description: 'topology becomes the Cluster''s spec.topology:
                          its ClusterClass, version, variables, control plane and
                          workers.'
                        properties:
                          classRef:
                            description: classRef is the ref to the ClusterClass that
                              should be used for the topology.
                            properties:
                              name:
                                description: |-
                                  name is the name of the ClusterClass that should be used for the topology.
                                  name must be a valid ClusterClass name and because of that be at most 253 characters in length
                                  and it must consist only of lower case alphanumeric characters, hyphens (-) and periods (.), and must start
                                  and end with an alphanumeric character.
                                maxLength: 253
                                minLength: 1
                                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                                type: string
                              namespace:
                                description: |-
                                  namespace is the namespace of the ClusterClass that should be used for the topology.
                                  If namespace is empty or not set, it is defaulted to the namespace of the Cluster object.
                                  namespace must be a valid namespace name and because of that be at most 63 characters in length
                                  and it must consist only of lower case alphanumeric characters or hyphens (-), and must start
                                  and end with an alphanumeric character.
                                maxLength: 63
                                minLength: 1
                                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                                type: string
                            required:
                            - name
                            type: object
                          controlPlane:
                            description: controlPlane describes the cluster control
                              plane.
                            minProperties: 1
                            properties:
                              deletion:
                                description: deletion contains configuration options
                                  for Machine deletion.
                                minProperties: 1
                                properties:
                                  nodeDeletionTimeoutSeconds:
                                    description: |-
                                      nodeDeletionTimeoutSeconds defines how long the controller will attempt to delete the Node that the Machine
                                      hosts after the Machine is marked for deletion. A duration of 0 will retry deletion indefinitely.
                                      Defaults to 10 seconds.
                                    format: int32
                                    minimum: 0
                                    type: integer
                                  nodeDrainTimeoutSeconds:
                                    description: |-
                                      nodeDrainTimeoutSeconds is the total amount of time that the controller will spend on draining a node.
                                      The default value is 0, meaning that the node can be drained without any time limitations.
                                      NOTE: nodeDrainTimeoutSeconds is different from `kubectl drain --timeout`
                                    format: int32
                                    minimum: 0
                                    type: integer
                                  nodeVolumeDetachTimeoutSeconds:
                                    description: |-
                                      nodeVolumeDetachTimeoutSeconds is the total amount of time that the controller will spend on waiting for all volumes
                                      to be detached. The default value is 0, meaning that the volumes can be detached without any time limitations.
                                    format: int32
                                    minimum: 0
                                    type: integer
                                type: object
                              healthCheck:
                                description: |-
                                  healthCheck allows to enable, disable and override control plane health check
                                  configuration from the ClusterClass for this control plane.
                                minProperties: 1
                                properties:
                                  checks:
                                    description: |-
                                      checks are the checks that are used to evaluate if a Machine is healthy.

                                      If one of checks and remediation fields are set, the system assumes that an healthCheck override is defined,
                                      and as a consequence the checks and remediation fields from Cluster will be used instead of the
                                      corresponding fields in ClusterClass.

                                      Independent of this configuration the MachineHealthCheck controller will always
                                      flag Machines with `cluster.x-k8s.io/remediate-machine` annotation and
                                      Machines with deleted Nodes as unhealthy.

                                      Furthermore, if checks.nodeStartupTimeoutSeconds is not set it
                                      is defaulted to 10 minutes and evaluated accordingly.
                                    minProperties: 1
                                    properties:
                                      nodeStartupTimeoutSeconds:
                                        description: |-
                                          nodeStartupTimeoutSeconds allows to set the maximum time for MachineHealthCheck
                                          to consider a Machine unhealthy if a corresponding Node isn't associated
                                          through a `Spec.ProviderID` field.

                                          The duration set in this field is compared to the greatest of:
                                          - Cluster's infrastructure ready condition timestamp (if and when available)
                                          - Control Plane's initialized condition timestamp (if and when available)
                                          - Machine's infrastructure ready condition timestamp (if and when available)
                                          - Machine's metadata creation timestamp

                                          Defaults to 10 minutes.
                                          If you wish to disable this feature, set the value explicitly to 0.
                                        format: int32
                                        minimum: 0
                                        type: integer
                                      unhealthyMachineConditions:
                                        description: |-
                                          unhealthyMachineConditions contains a list of the machine conditions that determine
                                          whether a machine is considered unhealthy.  The conditions are combined in a
                                          logical OR, i.e. if any of the conditions is met, the machine is unhealthy.
                                        items:
                                          description: |-
                                            UnhealthyMachineCondition represents a Machine condition type and value with a timeout
                                            specified as a duration.  When the named condition has been in the given
                                            status for at least the timeout value, a machine is considered unhealthy.
                                          properties:
                                            status:
                                              description: status of the condition,
                                                one of True, False, Unknown.
                                              enum:
                                              - "True"
                                              - "False"
                                              - Unknown
                                              type: string
                                            timeoutSeconds:
                                              description: |-
                                                timeoutSeconds is the duration that a machine must be in a given status for,
                                                after which the machine is considered unhealthy.
                                                For example, with a value of "3600", the machine must match the status
                                                for at least 1 hour before being considered unhealthy.
                                              format: int32
                                              minimum: 0
                                              type: integer
                                            type:
                                              description: type of Machine condition
                                              maxLength: 316
                                              minLength: 1
                                              pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                                              type: string
                                              x-kubernetes-validations:
                                              - message: 'type must not be one of:
                                                  Ready, Available, HealthCheckSucceeded,
                                                  OwnerRemediated, ExternallyRemediated'
                                                rule: '!(self in [''Ready'',''Available'',''HealthCheckSucceeded'',''OwnerRemediated'',''ExternallyRemediated''])'
                                          required:
                                          - status
                                          - timeoutSeconds
                                          - type
                                          type: object
                                        maxItems: 100
                                        minItems: 1
                                        type: array
                                        x-kubernetes-list-type: atomic
                                      unhealthyNodeConditions:
                                        description: |-
                                          unhealthyNodeConditions contains a list of conditions that determine
                                          whether a node is considered unhealthy. The conditions are combined in a
                                          logical OR, i.e. if any of the conditions is met, the node is unhealthy.
                                        items:
                                          description: |-
                                            UnhealthyNodeCondition represents a Node condition type and value with a timeout
                                            specified as a duration.  When the named condition has been in the given
                                            status for at least the timeout value, a node is considered unhealthy.
                                          properties:
                                            status:
                                              description: status of the condition,
                                                one of True, False, Unknown.
                                              minLength: 1
                                              type: string
                                            timeoutSeconds:
                                              description: |-
                                                timeoutSeconds is the duration that a node must be in a given status for,
                                                after which the node is considered unhealthy.
                                                For example, with a value of "3600", the node must match the status
                                                for at least 1 hour before being considered unhealthy.
                                              format: int32
                                              minimum: 0
                                              type: integer
                                            type:
                                              description: type of Node condition
                                              minLength: 1
                                              type: string
                                          required:
                                          - status
                                          - timeoutSeconds
                                          - type
                                          type: object
                                        maxItems: 100
                                        minItems: 1
                                        type: array
                                        x-kubernetes-list-type: atomic
                                    type: object
                                  enabled:
                                    description: |-
                                      enabled controls if a MachineHealthCheck should be created for the target machines.

                                      If false: No MachineHealthCheck will be created.

                                      If not set(default): A MachineHealthCheck will be created if it is defined here or
                                       in the associated ClusterClass. If no MachineHealthCheck is defined then none will be created.

                                      If true: A MachineHealthCheck is guaranteed to be created. Cluster validation will
                                      block if `enable` is true and no MachineHealthCheck definition is available.
                                    type: boolean
                                  remediation:
                                    description: |-
                                      remediation configures if and how remediations are triggered if a Machine is unhealthy.

                                      If one of checks and remediation fields are set, the system assumes that an healthCheck override is defined,
                                      and as a consequence the checks and remediation fields from cluster will be used instead of the
                                      corresponding fields in ClusterClass.

                                      If an health check override is defined and remediation or remediation.triggerIf is not set,
                                      remediation will always be triggered for unhealthy Machines.

                                      If an health check override is defined and remediation or remediation.templateRef is not set,
                                      the OwnerRemediated condition will be set on unhealthy Machines to trigger remediation via
                                      the owner of the Machines, for example a MachineSet or a KubeadmControlPlane.
                                    minProperties: 1
                                    properties:
                                      templateRef:
                                        description: |-
                                          templateRef is a reference to a remediation template
                                          provided by an infrastructure provider.

                                          This field is completely optional, when filled, the MachineHealthCheck controller
                                          creates a new object from the template referenced and hands off remediation of the machine to
                                          a controller that lives outside of Cluster API.
                                        properties:
                                          apiVersion:
                                            description: |-
                                              apiVersion of the remediation template.
                                              apiVersion must be fully qualified domain name followed by / and a version.
                                              NOTE: This field must be kept in sync with the APIVersion of the remediation template.
                                            maxLength: 317
                                            minLength: 1
                                            pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*\/[a-z]([-a-z0-9]*[a-z0-9])?$
                                            type: string
                                          kind:
                                            description: |-
                                              kind of the remediation template.
                                              kind must consist of alphanumeric characters or '-', start with an alphabetic character, and end with an alphanumeric character.
                                            maxLength: 63
                                            minLength: 1
                                            pattern: ^[a-zA-Z]([-a-zA-Z0-9]*[a-zA-Z0-9])?$
                                            type: string
                                          name:
                                            description: |-
                                              name of the remediation template.
                                              name must consist of lower case alphanumeric characters, '-' or '.', and must start and end with an alphanumeric character.
                                            maxLength: 253
                                            minLength: 1
                                            pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                                            type: string
                                        required:
                                        - apiVersion
                                        - kind
                                        - name
                                        type: object
                                      triggerIf:
                                        description: |-
                                          triggerIf configures if remediations are triggered.
                                          If this field is not set, remediations are always triggered.
                                        minProperties: 1
                                        properties:
                                          unhealthyInRange:
                                            description: |-
                                              unhealthyInRange specifies that remediations are only triggered if the number of
                                              unhealthy Machines is in the configured range.
                                              Takes precedence over unhealthyLessThanOrEqualTo.
                                              Eg. "[3-5]" - This means that remediation will be allowed only when:
                                              (a) there are at least 3 unhealthy Machines (and)
                                              (b) there are at most 5 unhealthy Machines
                                            maxLength: 32
                                            minLength: 1
                                            pattern: ^\[[0-9]+-[0-9]+\]$
                                            type: string
                                          unhealthyLessThanOrEqualTo:
                                            anyOf:
                                            - type: integer
                                            - type: string
                                            description: |-
                                              unhealthyLessThanOrEqualTo specifies that remediations are only triggered if the number of
                                              unhealthy Machines is less than or equal to the configured value.
                                              unhealthyInRange takes precedence if set.
                                            x-kubernetes-int-or-string: true
                                        type: object
                                    type: object
                                type: object
                              metadata:
                                description: |-
                                  metadata is the metadata applied to the ControlPlane and the Machines of the ControlPlane
                                  if the ControlPlaneTemplate referenced by the ClusterClass is machine based. If not, it
                                  is applied only to the ControlPlane.
                                  At runtime this metadata is merged with the corresponding metadata from the ClusterClass.
                                minProperties: 1
                                properties:
                                  annotations:
                                    additionalProperties:
                                      type: string
                                    description: |-
                                      annotations is an unstructured key value map stored with a resource that may be
                                      set by external tools to store and retrieve arbitrary metadata. They are not
                                      queryable and should be preserved when modifying objects.
                                      More info: http://kubernetes.io/docs/user-guide/annotations
                                    type: object
                                  labels:
                                    additionalProperties:
                                      type: string
                                    description: |-
                                      labels is a map of string keys and values that can be used to organize and categorize
                                      (scope and select) objects. May match selectors of replication controllers
                                      and services.
                                      More info: http://kubernetes.io/docs/user-guide/labels
                                    type: object
                                type: object
                              readinessGates:
                                description: |-
                                  readinessGates specifies additional conditions to include when evaluating Machine Ready condition.

                                  This field can be used e.g. to instruct the machine controller to include in the computation for Machine's ready
                                  computation a condition, managed by an external controllers, reporting the status of special software/hardware installed on the Machine.

                                  If this field is not defined, readinessGates from the corresponding ControlPlaneClass will be used, if any.

                                  NOTE: Specific control plane provider implementations might automatically extend the list of readinessGates;
                                  e.g. the kubeadm control provider adds ReadinessGates for the APIServerPodHealthy, SchedulerPodHealthy conditions, etc.
                                items:
                                  description: MachineReadinessGate contains the type
                                    of a Machine condition to be used as a readiness
                                    gate.
                                  properties:
                                    conditionType:
                                      description: |-
                                        conditionType refers to a condition with matching type in the Machine's condition list.
                                        If the conditions doesn't exist, it will be treated as unknown.
                                        Note: Both Cluster API conditions or conditions added by 3rd party controllers can be used as readiness gates.
                                      maxLength: 316
                                      minLength: 1
                                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                                      type: string
                                    polarity:
                                      description: |-
                                        polarity of the conditionType specified in this readinessGate.
                                        Valid values are Positive, Negative and omitted.
                                        When omitted, the default behaviour will be Positive.
                                        A positive polarity means that the condition should report a true status under normal conditions.
                                        A negative polarity means that the condition should report a false status under normal conditions.
                                      enum:
                                      - Positive
                                      - Negative
                                      type: string
                                  required:
                                  - conditionType
                                  type: object
                                maxItems: 32
                                minItems: 1
                                type: array
                                x-kubernetes-list-map-keys:
                                - conditionType
                                x-kubernetes-list-type: map
                              replicas:
                                description: |-
                                  replicas is the number of control plane nodes.
                                  If the value is not set, the ControlPlane object is created without the number of Replicas
                                  and it's assumed that the control plane controller does not implement support for this field.
                                  When specified against a control plane provider that lacks support for this field, this value will be ignored.
                                format: int32
                                type: integer
                              rollout:
                                description: rollout allows you to configure the behavior
                                  of rolling updates to the control plane.
                                minProperties: 1
                                properties:
                                  after:
                                    description: |-
                                      after is a field to indicate a rollout should be performed
                                      after the specified time even if no changes have been made to the ControlPlane.
                                      Example: In the YAML the time can be specified in the RFC3339 format.
                                      To specify the rolloutAfter target as March 9, 2023, at 9 am UTC
                                      use "2023-03-09T09:00:00Z".
                                    format: date-time
                                    type: string
                                type: object
                              taints:
                                description: |-
                                  taints are the node taints that Cluster API will manage.
                                  This list is not necessarily complete: other Kubernetes components may add or remove other taints from nodes,
                                  e.g. the node controller might add the node.kubernetes.io/not-ready taint.
                                  Only those taints defined in this list will be added or removed by core Cluster API controllers.

                                  There can be at most 64 taints.
                                  A pod would have to tolerate all existing taints to run on the corresponding node.

                                  NOTE: This list is implemented as a "map" type, meaning that individual elements can be managed by different owners.
                                items:
                                  description: MachineTaint defines a taint equivalent
                                    to corev1.Taint, but additionally having a propagation
                                    field.
                                  properties:
                                    effect:
                                      description: effect is the effect for the taint.
                                        Valid values are NoSchedule, PreferNoSchedule
                                        and NoExecute.
                                      enum:
                                      - NoSchedule
                                      - PreferNoSchedule
                                      - NoExecute
                                      type: string
                                    key:
                                      description: |-
                                        key is the taint key to be applied to a node.
                                        Must be a valid qualified name of maximum size 63 characters
                                        with an optional subdomain prefix of maximum size 253 characters,
                                        separated by a `/`.
                                      maxLength: 317
                                      minLength: 1
                                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*\/)?([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9]$
                                      type: string
                                    propagation:
                                      description: |-
                                        propagation defines how this taint should be propagated to nodes.
                                        Valid values are 'Always' and 'OnInitialization'.
                                        Always: The taint will be continuously reconciled. If it is not set for a node, it will be added during reconciliation.
                                        OnInitialization: The taint will be added during node initialization. If it gets removed from the node later on it will not get added again.
                                      enum:
                                      - Always
                                      - OnInitialization
                                      type: string
                                    value:
                                      description: |-
                                        value is the taint value corresponding to the taint key.
                                        It must be a valid label value of maximum size 63 characters.
                                      maxLength: 63
                                      minLength: 1
                                      pattern: ^(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])?$
                                      type: string
                                  required:
                                  - effect
                                  - key
                                  - propagation
                                  type: object
                                maxItems: 64
                                minItems: 1
                                type: array
                                x-kubernetes-list-map-keys:
                                - key
                                - effect
                                x-kubernetes-list-type: map
                              variables:
                                description: variables can be used to customize the
                                  ControlPlane through patches.
                                minProperties: 1
                                properties:
                                  overrides:
                                    description: overrides can be used to override
                                      Cluster level variables.
                                    items:
                                      description: |-
                                        ClusterVariable can be used to customize the Cluster through patches. Each ClusterVariable is associated with a
                                        Variable definition in the ClusterClass `status` variables.
                                      properties:
                                        name:
                                          description: name of the variable.
                                          maxLength: 256
                                          minLength: 1
                                          type: string
                                        value:
                                          description: |-
                                            value of the variable.
                                            Note: the value will be validated against the schema of the corresponding ClusterClassVariable
                                            from the ClusterClass.
                                            Note: We have to use apiextensionsv1.JSON instead of a custom JSON type, because controller-tools has a
                                            hard-coded schema for apiextensionsv1.JSON which cannot be produced by another type via controller-tools,
                                            i.e. it is not possible to have no type field.
                                            Ref: https://github.com/kubernetes-sigs/controller-tools/blob/d0e03a142d0ecdd5491593e941ee1d6b5d91dba6/pkg/crd/known_types.go#L106-L111
                                          x-kubernetes-preserve-unknown-fields: true
                                      required:
                                      - name
                                      - value
                                      type: object
                                    maxItems: 1000
                                    minItems: 1
                                    type: array
                                    x-kubernetes-list-map-keys:
                                    - name
                                    x-kubernetes-list-type: map
                                type: object
                            type: object
                          variables:
                            description: |-
                              variables can be used to customize the Cluster through
                              patches. They must comply to the corresponding
                              VariableClasses defined in the ClusterClass.
                            items:
                              description: |-
                                ClusterVariable can be used to customize the Cluster through patches. Each ClusterVariable is associated with a
                                Variable definition in the ClusterClass `status` variables.
                              properties:
                                name:
                                  description: name of the variable.
                                  maxLength: 256
                                  minLength: 1
                                  type: string
                                value:
                                  description: |-
                                    value of the variable.
                                    Note: the value will be validated against the schema of the corresponding ClusterClassVariable
                                    from the ClusterClass.
                                    Note: We have to use apiextensionsv1.JSON instead of a custom JSON type, because controller-tools has a
                                    hard-coded schema for apiextensionsv1.JSON which cannot be produced by another type via controller-tools,
                                    i.e. it is not possible to have no type field.
                                    Ref: https://github.com/kubernetes-sigs/controller-tools/blob/d0e03a142d0ecdd5491593e941ee1d6b5d91dba6/pkg/crd/known_types.go#L106-L111
                                  x-kubernetes-preserve-unknown-fields: true
                              required:
                              - name
                              - value
                              type: object
                            maxItems: 1000
                            minItems: 1
                            type: array
                            x-kubernetes-list-map-keys:
                            - name
                            x-kubernetes-list-type: map
                          version:
                            description: version is the Kubernetes version of the
                              cluster.
                            maxLength: 256
                            minLength: 1
                            type: string
                          workers:
                            description: |-
                              workers encapsulates the different constructs that form the worker nodes
                              for the cluster.
                            minProperties: 1
                            properties:
                              machineDeployments:
                                description: machineDeployments is a list of machine
                                  deployments in the cluster.
                                items:
                                  description: |-
                                    MachineDeploymentTopology specifies the different parameters for a set of worker nodes in the topology.
                                    This set of nodes is managed by a MachineDeployment object whose lifecycle is managed by the Cluster controller.
                                  properties:
                                    class:
                                      description: |-
                                        class is the name of the MachineDeploymentClass used to create the set of worker nodes.
                                        This should match one of the deployment classes defined in the ClusterClass object
                                        mentioned in the `Cluster.Spec.Class` field.
                                      maxLength: 256
                                      minLength: 1
                                      type: string
                                    deletion:
                                      description: deletion contains configuration
                                        options for Machine deletion.
                                      minProperties: 1
                                      properties:
                                        nodeDeletionTimeoutSeconds:
                                          description: |-
                                            nodeDeletionTimeoutSeconds defines how long the controller will attempt to delete the Node that the Machine
                                            hosts after the Machine is marked for deletion. A duration of 0 will retry deletion indefinitely.
                                            Defaults to 10 seconds.
                                          format: int32
                                          minimum: 0
                                          type: integer
                                        nodeDrainTimeoutSeconds:
                                          description: |-
                                            nodeDrainTimeoutSeconds is the total amount of time that the controller will spend on draining a node.
                                            The default value is 0, meaning that the node can be drained without any time limitations.
                                            NOTE: nodeDrainTimeoutSeconds is different from `kubectl drain --timeout`
                                          format: int32
                                          minimum: 0
                                          type: integer
                                        nodeVolumeDetachTimeoutSeconds:
                                          description: |-
                                            nodeVolumeDetachTimeoutSeconds is the total amount of time that the controller will spend on waiting for all volumes
                                            to be detached. The default value is 0, meaning that the volumes can be detached without any time limitations.
                                          format: int32
                                          minimum: 0
                                          type: integer
                                        order:
                                          description: |-
                                            order defines the order in which Machines are deleted when downscaling.
                                            Defaults to "Random". Valid values are "Random", "Newest", "Oldest"
                                          enum:
                                          - Random
                                          - Newest
                                          - Oldest
                                          type: string
                                      type: object
                                    failureDomain:
                                      description: |-
                                        failureDomain is the failure domain the machines will be created in.
                                        Must match a key in the FailureDomains map stored on the cluster object.
                                      maxLength: 256
                                      minLength: 1
                                      type: string
                                    healthCheck:
                                      description: |-
                                        healthCheck allows to enable, disable and override MachineDeployment health check
                                        configuration from the ClusterClass for this MachineDeployment.
                                      minProperties: 1
                                      properties:
                                        checks:
                                          description: |-
                                            checks are the checks that are used to evaluate if a Machine is healthy.

                                            If one of checks and remediation fields are set, the system assumes that an healthCheck override is defined,
                                            and as a consequence the checks and remediation fields from Cluster will be used instead of the
                                            corresponding fields in ClusterClass.

                                            Independent of this configuration the MachineHealthCheck controller will always
                                            flag Machines with `cluster.x-k8s.io/remediate-machine` annotation and
                                            Machines with deleted Nodes as unhealthy.

                                            Furthermore, if checks.nodeStartupTimeoutSeconds is not set it
                                            is defaulted to 10 minutes and evaluated accordingly.
                                          minProperties: 1
                                          properties:
                                            nodeStartupTimeoutSeconds:
                                              description: |-
                                                nodeStartupTimeoutSeconds allows to set the maximum time for MachineHealthCheck
                                                to consider a Machine unhealthy if a corresponding Node isn't associated
                                                through a `Spec.ProviderID` field.

                                                The duration set in this field is compared to the greatest of:
                                                - Cluster's infrastructure ready condition timestamp (if and when available)
                                                - Control Plane's initialized condition timestamp (if and when available)
                                                - Machine's infrastructure ready condition timestamp (if and when available)
                                                - Machine's metadata creation timestamp

                                                Defaults to 10 minutes.
                                                If you wish to disable this feature, set the value explicitly to 0.
                                              format: int32
                                              minimum: 0
                                              type: integer
                                            unhealthyMachineConditions:
                                              description: |-
                                                unhealthyMachineConditions contains a list of the machine conditions that determine
                                                whether a machine is considered unhealthy.  The conditions are combined in a
                                                logical OR, i.e. if any of the conditions is met, the machine is unhealthy.
                                              items:
                                                description: |-
                                                  UnhealthyMachineCondition represents a Machine condition type and value with a timeout
                                                  specified as a duration.  When the named condition has been in the given
                                                  status for at least the timeout value, a machine is considered unhealthy.
                                                properties:
                                                  status:
                                                    description: status of the condition,
                                                      one of True, False, Unknown.
                                                    enum:
                                                    - "True"
                                                    - "False"
                                                    - Unknown
                                                    type: string
                                                  timeoutSeconds:
                                                    description: |-
                                                      timeoutSeconds is the duration that a machine must be in a given status for,
                                                      after which the machine is considered unhealthy.
                                                      For example, with a value of "3600", the machine must match the status
                                                      for at least 1 hour before being considered unhealthy.
                                                    format: int32
                                                    minimum: 0
                                                    type: integer
                                                  type:
                                                    description: type of Machine condition
                                                    maxLength: 316
                                                    minLength: 1
                                                    pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                                                    type: string
                                                    x-kubernetes-validations:
                                                    - message: 'type must not be one
                                                        of: Ready, Available, HealthCheckSucceeded,
                                                        OwnerRemediated, ExternallyRemediated'
                                                      rule: '!(self in [''Ready'',''Available'',''HealthCheckSucceeded'',''OwnerRemediated'',''ExternallyRemediated''])'
                                                required:
                                                - status
                                                - timeoutSeconds
                                                - type
                                                type: object
                                              maxItems: 100
                                              minItems: 1
                                              type: array
                                              x-kubernetes-list-type: atomic
                                            unhealthyNodeConditions:
                                              description: |-
                                                unhealthyNodeConditions contains a list of conditions that determine
                                                whether a node is considered unhealthy. The conditions are combined in a
                                                logical OR, i.e. if any of the conditions is met, the node is unhealthy.
                                              items:
                                                description: |-
                                                  UnhealthyNodeCondition represents a Node condition type and value with a timeout
                                                  specified as a duration.  When the named condition has been in the given
                                                  status for at least the timeout value, a node is considered unhealthy.
                                                properties:
                                                  status:
                                                    description: status of the condition,
                                                      one of True, False, Unknown.
                                                    minLength: 1
                                                    type: string
                                                  timeoutSeconds:
                                                    description: |-
                                                      timeoutSeconds is the duration that a node must be in a given status for,
                                                      after which the node is considered unhealthy.
                                                      For example, with a value of "3600", the node must match the status
                                                      for at least 1 hour before being considered unhealthy.
                                                    format: int32
                                                    minimum: 0
                                                    type: integer
                                                  type:
                                                    description: type of Node condition
                                                    minLength: 1
                                                    type: string
                                                required:
                                                - status
                                                - timeoutSeconds
                                                - type
                                                type: object
                                              maxItems: 100
                                              minItems: 1
                                              type: array
                                              x-kubernetes-list-type: atomic
                                          type: object
                                        enabled:
                                          description: |-
                                            enabled controls if a MachineHealthCheck should be created for the target machines.

                                            If false: No MachineHealthCheck will be created.

                                            If not set(default): A MachineHealthCheck will be created if it is defined here or
                                             in the associated ClusterClass. If no MachineHealthCheck is defined then none will be created.

                                            If true: A MachineHealthCheck is guaranteed to be created. Cluster validation will
                                            block if `enable` is true and no MachineHealthCheck definition is available.
                                          type: boolean
                                        remediation:
                                          description: |-
                                            remediation configures if and how remediations are triggered if a Machine is unhealthy.

                                            If one of checks and remediation fields are set, the system assumes that an healthCheck override is defined,
                                            and as a consequence the checks and remediation fields from cluster will be used instead of the
                                            corresponding fields in ClusterClass.

                                            If an health check override is defined and remediation or remediation.triggerIf is not set,
                                            remediation will always be triggered for unhealthy Machines.

                                            If an health check override is defined and remediation or remediation.templateRef is not set,
                                            the OwnerRemediated condition will be set on unhealthy Machines to trigger remediation via
                                            the owner of the Machines, for example a MachineSet or a KubeadmControlPlane.
                                          minProperties: 1
                                          properties:
                                            maxInFlight:
                                              anyOf:
                                              - type: integer
                                              - type: string
                                              description: |-
                                                maxInFlight determines how many in flight remediations should happen at the same time.

                                                Remediation only happens on the MachineSet with the most current revision, while
                                                older MachineSets (usually present during rollout operations) aren't allowed to remediate.

                                                Note: In general (independent of remediations), unhealthy machines are always
                                                prioritized during scale down operations over healthy ones.

                                                MaxInFlight can be set to a fixed number or a percentage.
                                                Example: when this is set to 20%, the MachineSet controller deletes at most 20% of
                                                the desired replicas.

                                                If not set, remediation is limited to all machines (bounded by replicas)
                                                under the active MachineSet's management.
                                              x-kubernetes-int-or-string: true
                                            templateRef:
                                              description: |-
                                                templateRef is a reference to a remediation template
                                                provided by an infrastructure provider.

                                                This field is completely optional, when filled, the MachineHealthCheck controller
                                                creates a new object from the template referenced and hands off remediation of the machine to
                                                a controller that lives outside of Cluster API.
                                              properties:
                                                apiVersion:
                                                  description: |-
                                                    apiVersion of the remediation template.
                                                    apiVersion must be fully qualified domain name followed by / and a version.
                                                    NOTE: This field must be kept in sync with the APIVersion of the remediation template.
                                                  maxLength: 317
                                                  minLength: 1
                                                  pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*\/[a-z]([-a-z0-9]*[a-z0-9])?$
                                                  type: string
                                                kind:
                                                  description: |-
                                                    kind of the remediation template.
                                                    kind must consist of alphanumeric characters or '-', start with an alphabetic character, and end with an alphanumeric character.
                                                  maxLength: 63
                                                  minLength: 1
                                                  pattern: ^[a-zA-Z]([-a-zA-Z0-9]*[a-zA-Z0-9])?$
                                                  type: string
                                                name:
                                                  description: |-
                                                    name of the remediation template.
                                                    name must consist of lower case alphanumeric characters, '-' or '.', and must start and end with an alphanumeric character.
                                                  maxLength: 253
                                                  minLength: 1
                                                  pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                                                  type: string
                                              required:
                                              - apiVersion
                                              - kind
                                              - name
                                              type: object
                                            triggerIf:
                                              description: |-
                                                triggerIf configures if remediations are triggered.
                                                If this field is not set, remediations are always triggered.
                                              minProperties: 1
                                              properties:
                                                unhealthyInRange:
                                                  description: |-
                                                    unhealthyInRange specifies that remediations are only triggered if the number of
                                                    unhealthy Machines is in the configured range.
                                                    Takes precedence over unhealthyLessThanOrEqualTo.
                                                    Eg. "[3-5]" - This means that remediation will be allowed only when:
                                                    (a) there are at least 3 unhealthy Machines (and)
                                                    (b) there are at most 5 unhealthy Machines
                                                  maxLength: 32
                                                  minLength: 1
                                                  pattern: ^\[[0-9]+-[0-9]+\]$
                                                  type: string
                                                unhealthyLessThanOrEqualTo:
                                                  anyOf:
                                                  - type: integer
                                                  - type: string
                                                  description: |-
                                                    unhealthyLessThanOrEqualTo specifies that remediations are only triggered if the number of
                                                    unhealthy Machines is less than or equal to the configured value.
                                                    unhealthyInRange takes precedence if set.
                                                  x-kubernetes-int-or-string: true
                                              type: object
                                          type: object
                                      type: object
                                    metadata:
                                      description: |-
                                        metadata is the metadata applied to the MachineDeployment and the machines of the MachineDeployment.
                                        At runtime this metadata is merged with the corresponding metadata from the ClusterClass.
                                      minProperties: 1
                                      properties:
                                        annotations:
                                          additionalProperties:
                                            type: string
                                          description: |-
                                            annotations is an unstructured key value map stored with a resource that may be
                                            set by external tools to store and retrieve arbitrary metadata. They are not
                                            queryable and should be preserved when modifying objects.
                                            More info: http://kubernetes.io/docs/user-guide/annotations
                                          type: object
                                        labels:
                                          additionalProperties:
                                            type: string
                                          description: |-
                                            labels is a map of string keys and values that can be used to organize and categorize
                                            (scope and select) objects. May match selectors of replication controllers
                                            and services.
                                            More info: http://kubernetes.io/docs/user-guide/labels
                                          type: object
                                      type: object
                                    minReadySeconds:
                                      description: |-
                                        minReadySeconds is the minimum number of seconds for which a newly created machine should
                                        be ready.
                                        Defaults to 0 (machine will be considered available as soon as it
                                        is ready)
                                      format: int32
                                      minimum: 0
                                      type: integer
                                    name:
                                      description: |-
                                        name is the unique identifier for this MachineDeploymentTopology.
                                        The value is used with other unique identifiers to create a MachineDeployment's Name
                                        (e.g. cluster's name, etc). In case the name is greater than the allowed maximum length,
                                        the values are hashed together.
                                      maxLength: 63
                                      minLength: 1
                                      pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                                      type: string
                                    readinessGates:
                                      description: |-
                                        readinessGates specifies additional conditions to include when evaluating Machine Ready condition.

                                        This field can be used e.g. to instruct the machine controller to include in the computation for Machine's ready
                                        computation a condition, managed by an external controllers, reporting the status of special software/hardware installed on the Machine.

                                        If this field is not defined, readinessGates from the corresponding MachineDeploymentClass will be used, if any.
                                      items:
                                        description: MachineReadinessGate contains
                                          the type of a Machine condition to be used
                                          as a readiness gate.
                                        properties:
                                          conditionType:
                                            description: |-
                                              conditionType refers to a condition with matching type in the Machine's condition list.
                                              If the conditions doesn't exist, it will be treated as unknown.
                                              Note: Both Cluster API conditions or conditions added by 3rd party controllers can be used as readiness gates.
                                            maxLength: 316
                                            minLength: 1
                                            pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                                            type: string
                                          polarity:
                                            description: |-
                                              polarity of the conditionType specified in this readinessGate.
                                              Valid values are Positive, Negative and omitted.
                                              When omitted, the default behaviour will be Positive.
                                              A positive polarity means that the condition should report a true status under normal conditions.
                                              A negative polarity means that the condition should report a false status under normal conditions.
                                            enum:
                                            - Positive
                                            - Negative
                                            type: string
                                        required:
                                        - conditionType
                                        type: object
                                      maxItems: 32
                                      minItems: 1
                                      type: array
                                      x-kubernetes-list-map-keys:
                                      - conditionType
                                      x-kubernetes-list-type: map
                                    replicas:
                                      description: |-
                                        replicas is the number of worker nodes belonging to this set.
                                        If the value is nil, the MachineDeployment is created without the number of Replicas (defaulting to 1)
                                        and it's assumed that an external entity (like cluster autoscaler) is responsible for the management
                                        of this value.
                                      format: int32
                                      type: integer
                                    rollout:
                                      description: |-
                                        rollout allows you to configure the behaviour of rolling updates to the MachineDeployment Machines.
                                        It allows you to define the strategy used during rolling replacements.
                                      minProperties: 1
                                      properties:
                                        after:
                                          description: |-
                                            after is a field to indicate a rollout should be performed
                                            after the specified time even if no changes have been made to the
                                            MachineDeployment.
                                            Example: In the YAML the time can be specified in the RFC3339 format.
                                            To specify the rolloutAfter target as March 9, 2023, at 9 am UTC
                                            use "2023-03-09T09:00:00Z".
                                          format: date-time
                                          type: string
                                        strategy:
                                          description: strategy specifies how to roll
                                            out control plane Machines.
                                          minProperties: 1
                                          properties:
                                            rollingUpdate:
                                              description: |-
                                                rollingUpdate is the rolling update config params. Present only if
                                                type = RollingUpdate.
                                              minProperties: 1
                                              properties:
                                                maxSurge:
                                                  anyOf:
                                                  - type: integer
                                                  - type: string
                                                  description: |-
                                                    maxSurge is the maximum number of machines that can be scheduled above the
                                                    desired number of machines.
                                                    Value can be an absolute number (ex: 5) or a percentage of
                                                    desired machines (ex: 10%).
                                                    This can not be 0 if MaxUnavailable is 0.
                                                    Absolute number is calculated from percentage by rounding up.
                                                    Defaults to 1.
                                                    Example: when this is set to 30%, the new MachineSet can be scaled
                                                    up immediately when the rolling update starts, such that the total
                                                    number of old and new machines do not exceed 130% of desired
                                                    machines. Once old machines have been killed, new MachineSet can
                                                    be scaled up further, ensuring that total number of machines running
                                                    at any time during the update is at most 130% of desired machines.
                                                  x-kubernetes-int-or-string: true
                                                maxUnavailable:
                                                  anyOf:
                                                  - type: integer
                                                  - type: string
                                                  description: |-
                                                    maxUnavailable is the maximum number of machines that can be unavailable during the update.
                                                    Value can be an absolute number (ex: 5) or a percentage of desired
                                                    machines (ex: 10%).
                                                    Absolute number is calculated from percentage by rounding down.
                                                    This can not be 0 if MaxSurge is 0.
                                                    Defaults to 0.
                                                    Example: when this is set to 30%, the old MachineSet can be scaled
                                                    down to 70% of desired machines immediately when the rolling update
                                                    starts. Once new machines are ready, old MachineSet can be scaled
                                                    down further, followed by scaling up the new MachineSet, ensuring
                                                    that the total number of machines available at all times
                                                    during the update is at least 70% of desired machines.
                                                  x-kubernetes-int-or-string: true
                                              type: object
                                            type:
                                              description: |-
                                                type of rollout. Allowed values are RollingUpdate and OnDelete.
                                                Default is RollingUpdate.
                                              enum:
                                              - RollingUpdate
                                              - OnDelete
                                              type: string
                                          required:
                                          - type
                                          type: object
                                      type: object
                                    taints:
                                      description: |-
                                        taints are the node taints that Cluster API will manage.
                                        This list is not necessarily complete: other Kubernetes components may add or remove other taints from nodes,
                                        e.g. the node controller might add the node.kubernetes.io/not-ready taint.
                                        Only those taints defined in this list will be added or removed by core Cluster API controllers.

                                        There can be at most 64 taints.
                                        A pod would have to tolerate all existing taints to run on the corresponding node.

                                        NOTE: This list is implemented as a "map" type, meaning that individual elements can be managed by different owners.
                                      items:
                                        description: MachineTaint defines a taint
                                          equivalent to corev1.Taint, but additionally
                                          having a propagation field.
                                        properties:
                                          effect:
                                            description: effect is the effect for
                                              the taint. Valid values are NoSchedule,
                                              PreferNoSchedule and NoExecute.
                                            enum:
                                            - NoSchedule
                                            - PreferNoSchedule
                                            - NoExecute
                                            type: string
                                          key:
                                            description: |-
                                              key is the taint key to be applied to a node.
                                              Must be a valid qualified name of maximum size 63 characters
                                              with an optional subdomain prefix of maximum size 253 characters,
                                              separated by a `/`.
                                            maxLength: 317
                                            minLength: 1
                                            pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*\/)?([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9]$
                                            type: string
                                          propagation:
                                            description: |-
                                              propagation defines how this taint should be propagated to nodes.
                                              Valid values are 'Always' and 'OnInitialization'.
                                              Always: The taint will be continuously reconciled. If it is not set for a node, it will be added during reconciliation.
                                              OnInitialization: The taint will be added during node initialization. If it gets removed from the node later on it will not get added again.
                                            enum:
                                            - Always
                                            - OnInitialization
                                            type: string
                                          value:
                                            description: |-
                                              value is the taint value corresponding to the taint key.
                                              It must be a valid label value of maximum size 63 characters.
                                            maxLength: 63
                                            minLength: 1
                                            pattern: ^(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])?$
                                            type: string
                                        required:
                                        - effect
                                        - key
                                        - propagation
                                        type: object
                                      maxItems: 64
                                      minItems: 1
                                      type: array
                                      x-kubernetes-list-map-keys:
                                      - key
                                      - effect
                                      x-kubernetes-list-type: map
                                    variables:
                                      description: variables can be used to customize
                                        the MachineDeployment through patches.
                                      minProperties: 1
                                      properties:
                                        overrides:
                                          description: overrides can be used to override
                                            Cluster level variables.
                                          items:
                                            description: |-
                                              ClusterVariable can be used to customize the Cluster through patches. Each ClusterVariable is associated with a
                                              Variable definition in the ClusterClass `status` variables.
                                            properties:
                                              name:
                                                description: name of the variable.
                                                maxLength: 256
                                                minLength: 1
                                                type: string
                                              value:
                                                description: |-
                                                  value of the variable.
                                                  Note: the value will be validated against the schema of the corresponding ClusterClassVariable
                                                  from the ClusterClass.
                                                  Note: We have to use apiextensionsv1.JSON instead of a custom JSON type, because controller-tools has a
                                                  hard-coded schema for apiextensionsv1.JSON which cannot be produced by another type via controller-tools,
                                                  i.e. it is not possible to have no type field.
                                                  Ref: https://github.com/kubernetes-sigs/controller-tools/blob/d0e03a142d0ecdd5491593e941ee1d6b5d91dba6/pkg/crd/known_types.go#L106-L111
                                                x-kubernetes-preserve-unknown-fields: true
                                            required:
                                            - name
                                            - value
                                            type: object
                                          maxItems: 1000
                                          minItems: 1
                                          type: array
                                          x-kubernetes-list-map-keys:
                                          - name
                                          x-kubernetes-list-type: map
                                      type: object
                                  required:
                                  - class
                                  - name
                                  type: object
                                maxItems: 2000
                                minItems: 1
                                type: array
                                x-kubernetes-list-map-keys:
                                - name
                                x-kubernetes-list-type: map
                              machinePools:
                                description: machinePools is a list of machine pools
                                  in the cluster.
                                items:
                                  description: |-
                                    MachinePoolTopology specifies the different parameters for a pool of worker nodes in the topology.
                                    This pool of nodes is managed by a MachinePool object whose lifecycle is managed by the Cluster controller.
                                  properties:
                                    class:
                                      description: |-
                                        class is the name of the MachinePoolClass used to create the pool of worker nodes.
                                        This should match one of the deployment classes defined in the ClusterClass object
                                        mentioned in the `Cluster.Spec.Class` field.
                                      maxLength: 256
                                      minLength: 1
                                      type: string
                                    deletion:
                                      description: deletion contains configuration
                                        options for Machine deletion.
                                      minProperties: 1
                                      properties:
                                        nodeDeletionTimeoutSeconds:
                                          description: |-
                                            nodeDeletionTimeoutSeconds defines how long the controller will attempt to delete the Node that the MachinePool
                                            hosts after the MachinePool is marked for deletion. A duration of 0 will retry deletion indefinitely.
                                            Defaults to 10 seconds.
                                          format: int32
                                          minimum: 0
                                          type: integer
                                        nodeDrainTimeoutSeconds:
                                          description: |-
                                            nodeDrainTimeoutSeconds is the total amount of time that the controller will spend on draining a node.
                                            The default value is 0, meaning that the node can be drained without any time limitations.
                                            NOTE: nodeDrainTimeoutSeconds is different from `kubectl drain --timeout`
                                          format: int32
                                          minimum: 0
                                          type: integer
                                        nodeVolumeDetachTimeoutSeconds:
                                          description: |-
                                            nodeVolumeDetachTimeoutSeconds is the total amount of time that the controller will spend on waiting for all volumes
                                            to be detached. The default value is 0, meaning that the volumes can be detached without any time limitations.
                                          format: int32
                                          minimum: 0
                                          type: integer
                                      type: object
                                    failureDomains:
                                      description: |-
                                        failureDomains is the list of failure domains the machine pool will be created in.
                                        Must match a key in the FailureDomains map stored on the cluster object.
                                      items:
                                        maxLength: 256
                                        minLength: 1
                                        type: string
                                      maxItems: 100
                                      minItems: 1
                                      type: array
                                      x-kubernetes-list-type: atomic
                                    metadata:
                                      description: |-
                                        metadata is the metadata applied to the MachinePool.
                                        At runtime this metadata is merged with the corresponding metadata from the ClusterClass.
                                      minProperties: 1
                                      properties:
                                        annotations:
                                          additionalProperties:
                                            type: string
                                          description: |-
                                            annotations is an unstructured key value map stored with a resource that may be
                                            set by external tools to store and retrieve arbitrary metadata. They are not
                                            queryable and should be preserved when modifying objects.
                                            More info: http://kubernetes.io/docs/user-guide/annotations
                                          type: object
                                        labels:
                                          additionalProperties:
                                            type: string
                                          description: |-
                                            labels is a map of string keys and values that can be used to organize and categorize
                                            (scope and select) objects. May match selectors of replication controllers
                                            and services.
                                            More info: http://kubernetes.io/docs/user-guide/labels
                                          type: object
                                      type: object
                                    minReadySeconds:
                                      description: |-
                                        minReadySeconds is the minimum number of seconds for which a newly created machine pool should
                                        be ready.
                                        Defaults to 0 (machine will be considered available as soon as it
                                        is ready)
                                      format: int32
                                      minimum: 0
                                      type: integer
                                    name:
                                      description: |-
                                        name is the unique identifier for this MachinePoolTopology.
                                        The value is used with other unique identifiers to create a MachinePool's Name
                                        (e.g. cluster's name, etc). In case the name is greater than the allowed maximum length,
                                        the values are hashed together.
                                      maxLength: 63
                                      minLength: 1
                                      pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                                      type: string
                                    replicas:
                                      description: |-
                                        replicas is the number of nodes belonging to this pool.
                                        If the value is nil, the MachinePool is created without the number of Replicas (defaulting to 1)
                                        and it's assumed that an external entity (like cluster autoscaler) is responsible for the management
                                        of this value.
                                      format: int32
                                      type: integer
                                    taints:
                                      description: |-
                                        taints are the node taints that Cluster API will manage.
                                        This list is not necessarily complete: other Kubernetes components may add or remove other taints from nodes,
                                        e.g. the node controller might add the node.kubernetes.io/not-ready taint.
                                        Only those taints defined in this list will be added or removed by core Cluster API controllers.

                                        There can be at most 64 taints.
                                        A pod would have to tolerate all existing taints to run on the corresponding node.

                                        NOTE: This list is implemented as a "map" type, meaning that individual elements can be managed by different owners.
                                      items:
                                        description: MachineTaint defines a taint
                                          equivalent to corev1.Taint, but additionally
                                          having a propagation field.
                                        properties:
                                          effect:
                                            description: effect is the effect for
                                              the taint. Valid values are NoSchedule,
                                              PreferNoSchedule and NoExecute.
                                            enum:
                                            - NoSchedule
                                            - PreferNoSchedule
                                            - NoExecute
                                            type: string
                                          key:
                                            description: |-
                                              key is the taint key to be applied to a node.
                                              Must be a valid qualified name of maximum size 63 characters
                                              with an optional subdomain prefix of maximum size 253 characters,
                                              separated by a `/`.
                                            maxLength: 317
                                            minLength: 1
                                            pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*\/)?([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9]$
                                            type: string
                                          propagation:
                                            description: |-
                                              propagation defines how this taint should be propagated to nodes.
                                              Valid values are 'Always' and 'OnInitialization'.
                                              Always: The taint will be continuously reconciled. If it is not set for a node, it will be added during reconciliation.
                                              OnInitialization: The taint will be added during node initialization. If it gets removed from the node later on it will not get added again.
                                            enum:
                                            - Always
                                            - OnInitialization
                                            type: string
                                          value:
                                            description: |-
                                              value is the taint value corresponding to the taint key.
                                              It must be a valid label value of maximum size 63 characters.
                                            maxLength: 63
                                            minLength: 1
                                            pattern: ^(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])?$
                                            type: string
                                        required:
                                        - effect
                                        - key
                                        - propagation
                                        type: object
                                      maxItems: 64
                                      minItems: 1
                                      type: array
                                      x-kubernetes-list-map-keys:
                                      - key
                                      - effect
                                      x-kubernetes-list-type: map
                                    variables:
                                      description: variables can be used to customize
                                        the MachinePool through patches.
                                      minProperties: 1
                                      properties:
                                        overrides:
                                          description: overrides can be used to override
                                            Cluster level variables.
                                          items:
                                            description: |-
                                              ClusterVariable can be used to customize the Cluster through patches. Each ClusterVariable is associated with a
                                              Variable definition in the ClusterClass `status` variables.
                                            properties:
                                              name:
                                                description: name of the variable.
                                                maxLength: 256
                                                minLength: 1
                                                type: string
                                              value:
                                                description: |-
                                                  value of the variable.
                                                  Note: the value will be validated against the schema of the corresponding ClusterClassVariable
                                                  from the ClusterClass.
                                                  Note: We have to use apiextensionsv1.JSON instead of a custom JSON type, because controller-tools has a
                                                  hard-coded schema for apiextensionsv1.JSON which cannot be produced by another type via controller-tools,
                                                  i.e. it is not possible to have no type field.
                                                  Ref: https://github.com/kubernetes-sigs/controller-tools/blob/d0e03a142d0ecdd5491593e941ee1d6b5d91dba6/pkg/crd/known_types.go#L106-L111
                                                x-kubernetes-preserve-unknown-fields: true
                                            required:
                                            - name
                                            - value
                                            type: object
                                          maxItems: 1000
                                          minItems: 1
                                          type: array
                                          x-kubernetes-list-map-keys:
                                          - name
                                          x-kubernetes-list-type: map
                                      type: object
                                  required:
                                  - class
                                  - name
                                  type: object
                                maxItems: 2000
                                minItems: 1
                                type: array
                                x-kubernetes-list-map-keys:
                                - name
                                x-kubernetes-list-type: map
                            type: object
                        required:
                        - classRef
                        - version
                        type: object
                    required:
                    - topology
                    type: object
                  deploymentCell:
                    additionalProperties:
                      x-kubernetes-preserve-unknown-fields: true
                    description: deploymentCell holds further facts about the site,
                      of any shape, as $sys.deploymentCell.<key>.
                    maxProperties: 32
                    type: object
                  dnsDomain:
                    description: |-
                      dnsDomain ends $sys.network.externalClusterEndpoint, which is <service>.<instance ID>.<dnsDomain>.
                      Something in the cluster, such as ExternalDNS, must publish the names.
                    maxLength: 128
                    pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                    type: string
                  nodeGroup:
                    description: nodeGroup describes the nodes that instances run
                      on. Templates and chart values apply it through $sys.compute.
                    properties:
                      instanceType:
                        description: instanceType is the wanted value of the label
                          node.kubernetes.io/instance-type, and $sys.compute.node.instanceType.
                        maxLength: 63
                        pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?)?$
                        type: string
                      labels:
                        additionalProperties:
                          description: LabelValue is the value of a label.
                          maxLength: 63
                          pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?)?$
                          type: string
                        description: labels that the nodes have. With instanceType
                          they make $sys.compute.nodeSelector.
                        maxProperties: 32
                        type: object
                      matchExpressions:
                        description: |-
                          matchExpressions are further demands on the nodes' labels. With labels and instanceType they make
                          $sys.compute.nodeAffinity.
                        items:
                          description: |-
                            A node selector requirement is a selector that contains values, a key, and an operator
                            that relates the key and values.
                          properties:
                            key:
                              description: The label key that the selector applies
                                to.
                              type: string
                            operator:
                              description: |-
                                Represents a key's relationship to a set of values.
                                Valid operators are In, NotIn, Exists, DoesNotExist. Gt, and Lt.
                              type: string
                            values:
                              description: |-
                                An array of string values. If the operator is In or NotIn,
                                the values array must be non-empty. If the operator is Exists or DoesNotExist,
                                the values array must be empty. If the operator is Gt or Lt, the values
                                array must have a single element, which will be interpreted as an integer.
                                This array is replaced during a strategic merge patch.
                              items:
                                type: string
                              type: array
                              x-kubernetes-list-type: atomic
                          required:
                          - key
                          - operator
                          type: object
                        maxItems: 32
                        type: array
                        x-kubernetes-list-type: atomic
                      tolerations:
                        description: tolerations let Pods onto the nodes despite their
                          taints. They are $sys.compute.tolerations.
                        items:
                          description: |-
                            The pod this Toleration is attached to tolerates any taint that matches
                            the triple <key,value,effect> using the matching operator <operator>.
                          properties:
                            effect:
                              description: |-
                                Effect indicates the taint effect to match. Empty means match all taint effects.
                                When specified, allowed values are NoSchedule, PreferNoSchedule and NoExecute.
                              type: string
                            key:
                              description: |-
                                Key is the taint key that the toleration applies to. Empty means match all taint keys.
                                If the key is empty, operator must be Exists; this combination means to match all values and all keys.
                              type: string
                            operator:
                              description: |-
                                Operator represents a key's relationship to the value.
                                Valid operators are Exists, Equal, Lt, and Gt. Defaults to Equal.
                                Exists is equivalent to wildcard for value, so that a pod can
                                tolerate all taints of a particular category.
                                Lt and Gt perform numeric comparisons (requires feature gate TaintTolerationComparisonOperators).
                              type: string
                            tolerationSeconds:
                              description: |-
                                TolerationSeconds represents the period of time the toleration (which must be
                                of effect NoExecute, otherwise this field is ignored) tolerates the taint. By default,
                                it is not set, which means tolerate the taint forever (do not evict). Zero and
                                negative values will be treated as 0 (evict immediately) by the system.
                              format: int64
                              type: integer
                            value:
                              description: |-
                                Value is the taint value the toleration matches to.
                                If the operator is Exists, the value should be empty, otherwise just a regular string.
                              type: string
                          type: object
                        maxItems: 32
                        type: array
                        x-kubernetes-list-type: atomic
                    type: object
                  region:
                    description: region is $sys.deploymentCell.region.
                    maxLength: 63
                    pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?)?$
                    type: string
                  storageClass:
                    description: storageClass is $sys.storage.className. An instance
                      reports it if its cluster lacks it.
                    maxLength: 253
                    pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                    type: string
                type: object
                x-kubernetes-validations:
                - message: set exactly one of clusterSelector and dedicatedCluster
                  rule: has(self.clusterSelector) != has(self.dedicatedCluster)
              secrets:
                description: secrets are the author's values that all instances share,
                  as $secret.<name>.
                items:
                  description: PlanSecret gives a name to one value of a Secret.
                  properties:
                    name:
                      description: name is what follows "$secret." in an expression.
                      maxLength: 63
                      pattern: ^[A-Za-z_][-A-Za-z0-9_]*$
                      type: string
                    secretRef:
                      description: secretRef names a Secret of the plan's namespace.
                        Its key defaults to this entry's name.
                      properties:
                        key:
                          description: key of the value in the Secret. The field that
                            holds this reference names the default.
                          maxLength: 253
                          minLength: 1
                          pattern: ^[-._a-zA-Z0-9]+$
                          type: string
                        name:
                          description: name of the object.
                          maxLength: 253
                          minLength: 1
                          pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                          type: string
                      required:
                      - name
                      type: object
                  required:
                  - name
                  - secretRef
                  type: object
                maxItems: 32
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
              services:
                description: services are the parts of every instance. They share
                  its namespace.
                items:
                  description: 'PlanService is one part of an instance: an operator''s
                    resource, or a Helm release.'
                  properties:
                    apiParameters:
                      description: apiParameters are the values that this service's
                        expressions see as $var.<key>.
                      items:
                        description: APIParameter is a value that a tenant gives,
                          as $var.<key>.
                        properties:
                          defaultValue:
                            description: defaultValue is used if the tenant gives
                              none. It is text whatever the type, such as "3" or "true".
                            maxLength: 16384
                            type: string
                          description:
                            description: description says what the parameter does.
                            maxLength: 2048
                            type: string
                          export:
                            description: export shows the value in the instance's
                              status. A Password or a Secret is never shown there.
                            type: boolean
                          key:
                            description: key is the name under which a tenant gives
                              the value. Services that declare the same key share
                              the value.
                            maxLength: 63
                            pattern: ^[A-Za-z][-A-Za-z0-9_]*$
                            type: string
                          labeledOptions:
                            additionalProperties:
                              description: PlanText is a short text in a plan.
                              maxLength: 2048
                              type: string
                            description: labeledOptions gives the allowed values,
                              each under a name for people. Tenants give the value.
                            maxProperties: 256
                            minProperties: 1
                            type: object
                          limits:
                            description: limits bounds a number, or the length of
                              a text.
                            properties:
                              max:
                                description: max is the most that a number may be.
                                type: number
                              maxLength:
                                description: maxLength is the greatest number of characters
                                  in a text, or of bytes in Bytes.
                                format: int32
                                maximum: 65536
                                minimum: 1
                                type: integer
                              min:
                                description: min is the least that a number may be.
                                type: number
                              minLength:
                                description: minLength is the least number of characters
                                  in a text, or of bytes in Bytes.
                                format: int32
                                maximum: 65536
                                minimum: 0
                                type: integer
                            type: object
                          modifiable:
                            description: modifiable lets the tenant change the value
                              later. Unset, it is fixed once the instance has it.
                            type: boolean
                          name:
                            description: name is the parameter's name for people.
                            maxLength: 256
                            type: string
                          options:
                            description: options lists the allowed values, written
                              like defaultValue.
                            items:
                              maxLength: 2048
                              type: string
                            maxItems: 256
                            minItems: 1
                            type: array
                            x-kubernetes-list-type: atomic
                          parameterDependencyMap:
                            additionalProperties:
                              description: PlanText is a short text in a plan.
                              maxLength: 2048
                              type: string
                            description: 'parameterDependencyMap hands the value on:
                              from the name of a service in dependsOn to the key of
                              its parameter.'
                            maxProperties: 16
                            type: object
                          regex:
                            description: regex is an RE2 pattern that the whole of
                              a text must match.
                            maxLength: 1024
                            type: string
                          required:
                            description: required refuses an order that lacks the
                              value, unless there is a default or it can be generated.
                            type: boolean
                          type:
                            description: |-
                              type of the value. A Password comes from a Secret or is generated once; a Secret is never generated. JSON is an
                              object or a list, Bytes is base64, and Resource names another ServiceInstance of the tenant's namespace.
                            enum:
                            - String
                            - Password
                            - Secret
                            - Float64
                            - Integer
                            - Boolean
                            - JSON
                            - Bytes
                            - Any
                            - Resource
                            type: string
                        required:
                        - key
                        - type
                        type: object
                        x-kubernetes-validations:
                        - message: set options or labeledOptions, not both
                          rule: '!(has(self.options) && has(self.labeledOptions))'
                        - message: a Password or a Secret has no defaultValue or options,
                            which every reader of the plan would know
                          rule: '!(self.type in [''Password'', ''Secret'']) || !(has(self.defaultValue)
                            || has(self.options) || has(self.labeledOptions))'
                      maxItems: 128
                      type: array
                      x-kubernetes-list-map-keys:
                      - key
                      x-kubernetes-list-type: map
                    dependsOn:
                      description: dependsOn names services of this plan that must
                        be ready before this one is applied.
                      items:
                        maxLength: 30
                        type: string
                      maxItems: 16
                      type: array
                      x-kubernetes-list-type: set
                    description:
                      description: description says what the service does.
                      maxLength: 2048
                      type: string
                    endpointConfiguration:
                      additionalProperties:
                        description: EndpointConfiguration describes an address of
                          an instance.
                        properties:
                          host:
                            description: host is a DNS name or an IP address, such
                              as "reader-{{ $sys.network.externalClusterEndpoint }}".
                            maxLength: 1024
                            minLength: 1
                            type: string
                          networkingType:
                            description: networkingType tells tenants from where the
                              endpoint can be reached. The default is PUBLIC.
                            enum:
                            - PUBLIC
                            - PRIVATE
                            - INTERNAL
                            type: string
                          portExpressions:
                            description: portExpressions give further ports, such
                              as "{{ $func.randomminmax(10000, 20000, 42) }}".
                            items:
                              maxLength: 1024
                              type: string
                            maxItems: 16
                            type: array
                            x-kubernetes-list-type: atomic
                          ports:
                            description: ports are fixed port numbers.
                            items:
                              format: int32
                              maximum: 65535
                              minimum: 1
                              type: integer
                            maxItems: 16
                            type: array
                            x-kubernetes-list-type: atomic
                          primary:
                            description: primary marks the endpoint that most clients
                              should use.
                            type: boolean
                        required:
                        - host
                        type: object
                      description: endpointConfiguration describes, by name, the addresses
                        that an instance's status shows. It creates nothing.
                      maxProperties: 16
                      type: object
                    helmChartConfiguration:
                      description: helmChartConfiguration makes the service a Helm
                        release in the instance's namespace.
                      properties:
                        chart:
                          description: |-
                            chart is the chart to install. Its credentials are in the plan's namespace. It should hold nothing that is
                            outside a namespace, since a second instance would want the same.
                          properties:
                            ca:
                              description: |-
                                ca holds the certificates of a private certificate authority, as PEM or as base64 of PEM.
                                They are trusted in addition to the system's.
                              maxLength: 65536
                              type: string
                            credentialsSecretRef:
                              description: |-
                                credentialsSecretRef names a Secret with the keys "username" and "password", or one of the type
                                kubernetes.io/dockerconfigjson with an entry for the repository's host. Unset, the repository is used anonymously.
                              properties:
                                name:
                                  description: name of the object.
                                  maxLength: 253
                                  minLength: 1
                                  pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                                  type: string
                              required:
                              - name
                              type: object
                            name:
                              description: name of the chart.
                              maxLength: 128
                              minLength: 1
                              pattern: ^[A-Za-z0-9][-A-Za-z0-9_.]*$
                              type: string
                            plainHTTP:
                              description: plainHTTP reaches an oci:// repository
                                without TLS.
                              type: boolean
                            repository:
                              description: |-
                                repository is the URL of a folder with an index.yaml, such as https://helm.cilium.io, or that of an OCI
                                registry's path without the chart's name, such as oci://quay.io/cilium/charts. It holds no credentials and no query.
                              maxLength: 512
                              minLength: 1
                              pattern: ^(https?|oci)://[^/@?#\s]+(/[^?#\s]*)?$
                              type: string
                            version:
                              description: 'version of the chart, such as 1.18.2.
                                It is exact: a range would make clusters differ, and
                                need polling.'
                              maxLength: 128
                              minLength: 1
                              pattern: ^v?[0-9]+(\.[0-9]+){0,2}(-[-.0-9A-Za-z]+)?(\+[-.0-9A-Za-z]+)?$
                              type: string
                          required:
                          - name
                          - repository
                          - version
                          type: object
                          x-kubernetes-validations:
                          - message: plainHTTP is for oci:// repositories; others
                              say http:// themselves
                            rule: '!has(self.plainHTTP) || !self.plainHTTP || self.repository.startsWith(''oci://'')'
                        chartValues:
                          description: chartValues are the release's values. A text
                            that is one expression takes that expression's type.
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        options:
                          description: options says how the chart is installed, upgraded
                            and kept.
                          properties:
                            crds:
                              description: |-
                                crds says what an install or an upgrade does with the chart's crds folder. Create, the default, makes those
                                that are missing. Update also changes those that exist. Skip does neither. No CRD is ever deleted.
                              enum:
                              - Create
                              - Update
                              - Skip
                              type: string
                            disableHooks:
                              description: disableHooks runs none of the chart's hooks.
                              type: boolean
                            historyLimit:
                              description: historyLimit is how many revisions the
                                cluster keeps. The last good one is always kept. The
                                default is 5.
                              format: int32
                              maximum: 100
                              minimum: 2
                              type: integer
                            repairDrift:
                              description: |-
                                repairDrift makes again, at each syncInterval, the chart's objects that were deleted, and resets the fields
                                that the chart sets, which is the default. It makes no revision.
                              type: boolean
                            rollbackOnFailure:
                              description: |-
                                rollbackOnFailure returns to the last good revision when an upgrade fails, which is the default.
                                A first install that fails is never uninstalled: its objects stay, and it is tried again.
                              type: boolean
                            timeout:
                              description: |-
                                timeout bounds each wait of an install, an upgrade, a rollback or an uninstall: that for the chart's
                                objects, and that for each hook. The default is 5m.
                              maxLength: 32
                              type: string
                              x-kubernetes-validations:
                              - message: must be a duration from 1s to 1h, such as
                                  5m
                                rule: self.matches('^([0-9]{1,5}(h|m|s))+$') && duration(self)
                                  >= duration('1s') && duration(self) <= duration('1h')
                            wait:
                              description: wait makes an install or an upgrade succeed
                                only once the chart's objects are ready, which is
                                the default.
                              type: boolean
                            waitForJobs:
                              description: waitForJobs also waits for the chart's
                                Jobs to complete. It has no effect if wait is false.
                              type: boolean
                          type: object
                        releaseName:
                          description: releaseName is Helm's name for the release.
                            Unset, it is the service's name.
                          maxLength: 53
                          pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                          type: string
                      required:
                      - chart
                      type: object
                    internal:
                      description: 'internal hides the service from tenants: they
                        set none of its parameters, and see none of its endpoints
                        or outputs.'
                      type: boolean
                    name:
                      description: name of the service, which is part of its DNS names.
                        Keep it from version to version.
                      maxLength: 30
                      pattern: ^[a-z]([-a-z0-9]*[a-z0-9])?$
                      type: string
                    nodeGroup:
                      description: nodeGroup replaces placement.nodeGroup for this
                        service.
                      properties:
                        instanceType:
                          description: instanceType is the wanted value of the label
                            node.kubernetes.io/instance-type, and $sys.compute.node.instanceType.
                          maxLength: 63
                          pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?)?$
                          type: string
                        labels:
                          additionalProperties:
                            description: LabelValue is the value of a label.
                            maxLength: 63
                            pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?)?$
                            type: string
                          description: labels that the nodes have. With instanceType
                            they make $sys.compute.nodeSelector.
                          maxProperties: 32
                          type: object
                        matchExpressions:
                          description: |-
                            matchExpressions are further demands on the nodes' labels. With labels and instanceType they make
                            $sys.compute.nodeAffinity.
                          items:
                            description: |-
                              A node selector requirement is a selector that contains values, a key, and an operator
                              that relates the key and values.
                            properties:
                              key:
                                description: The label key that the selector applies
                                  to.
                                type: string
                              operator:
                                description: |-
                                  Represents a key's relationship to a set of values.
                                  Valid operators are In, NotIn, Exists, DoesNotExist. Gt, and Lt.
                                type: string
                              values:
                                description: |-
                                  An array of string values. If the operator is In or NotIn,
                                  the values array must be non-empty. If the operator is Exists or DoesNotExist,
                                  the values array must be empty. If the operator is Gt or Lt, the values
                                  array must have a single element, which will be interpreted as an integer.
                                  This array is replaced during a strategic merge patch.
                                items:
                                  type: string
                                type: array
                                x-kubernetes-list-type: atomic
                            required:
                            - key
                            - operator
                            type: object
                          maxItems: 32
                          type: array
                          x-kubernetes-list-type: atomic
                        tolerations:
                          description: tolerations let Pods onto the nodes despite
                            their taints. They are $sys.compute.tolerations.
                          items:
                            description: |-
                              The pod this Toleration is attached to tolerates any taint that matches
                              the triple <key,value,effect> using the matching operator <operator>.
                            properties:
                              effect:
                                description: |-
                                  Effect indicates the taint effect to match. Empty means match all taint effects.
                                  When specified, allowed values are NoSchedule, PreferNoSchedule and NoExecute.
                                type: string
                              key:
                                description: |-
                                  Key is the taint key that the toleration applies to. Empty means match all taint keys.
                                  If the key is empty, operator must be Exists; this combination means to match all values and all keys.
                                type: string
                              operator:
                                description: |-
                                  Operator represents a key's relationship to the value.
                                  Valid operators are Exists, Equal, Lt, and Gt. Defaults to Equal.
                                  Exists is equivalent to wildcard for value, so that a pod can
                                  tolerate all taints of a particular category.
                                  Lt and Gt perform numeric comparisons (requires feature gate TaintTolerationComparisonOperators).
                                type: string
                              tolerationSeconds:
                                description: |-
                                  TolerationSeconds represents the period of time the toleration (which must be
                                  of effect NoExecute, otherwise this field is ignored) tolerates the taint. By default,
                                  it is not set, which means tolerate the taint forever (do not evict). Zero and
                                  negative values will be treated as 0 (evict immediately) by the system.
                                format: int64
                                type: integer
                              value:
                                description: |-
                                  Value is the taint value the toleration matches to.
                                  If the operator is Exists, the value should be empty, otherwise just a regular string.
                                type: string
                            type: object
                          maxItems: 32
                          type: array
                          x-kubernetes-list-type: atomic
                      type: object
                    operatorCRDConfiguration:
                      description: operatorCRDConfiguration makes the service a resource
                        of an operator. Set this or helmChartConfiguration.
                      properties:
                        helmChartDependencies:
                          description: helmChartDependencies are installed once in
                            a cluster, before the first instance, and shared by all
                            plans.
                          items:
                            description: HelmChartDependency is a chart that a cluster's
                              instances share, such as that of an operator.
                            properties:
                              chart:
                                description: chart is the chart to install. Its credentials
                                  are in the plan's namespace.
                                properties:
                                  ca:
                                    description: |-
                                      ca holds the certificates of a private certificate authority, as PEM or as base64 of PEM.
                                      They are trusted in addition to the system's.
                                    maxLength: 65536
                                    type: string
                                  credentialsSecretRef:
                                    description: |-
                                      credentialsSecretRef names a Secret with the keys "username" and "password", or one of the type
                                      kubernetes.io/dockerconfigjson with an entry for the repository's host. Unset, the repository is used anonymously.
                                    properties:
                                      name:
                                        description: name of the object.
                                        maxLength: 253
                                        minLength: 1
                                        pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                                        type: string
                                    required:
                                    - name
                                    type: object
                                  name:
                                    description: name of the chart.
                                    maxLength: 128
                                    minLength: 1
                                    pattern: ^[A-Za-z0-9][-A-Za-z0-9_.]*$
                                    type: string
                                  plainHTTP:
                                    description: plainHTTP reaches an oci:// repository
                                      without TLS.
                                    type: boolean
                                  repository:
                                    description: |-
                                      repository is the URL of a folder with an index.yaml, such as https://helm.cilium.io, or that of an OCI
                                      registry's path without the chart's name, such as oci://quay.io/cilium/charts. It holds no credentials and no query.
                                    maxLength: 512
                                    minLength: 1
                                    pattern: ^(https?|oci)://[^/@?#\s]+(/[^?#\s]*)?$
                                    type: string
                                  version:
                                    description: 'version of the chart, such as 1.18.2.
                                      It is exact: a range would make clusters differ,
                                      and need polling.'
                                    maxLength: 128
                                    minLength: 1
                                    pattern: ^v?[0-9]+(\.[0-9]+){0,2}(-[-.0-9A-Za-z]+)?(\+[-.0-9A-Za-z]+)?$
                                    type: string
                                required:
                                - name
                                - repository
                                - version
                                type: object
                                x-kubernetes-validations:
                                - message: plainHTTP is for oci:// repositories; others
                                    say http:// themselves
                                  rule: '!has(self.plainHTTP) || !self.plainHTTP ||
                                    self.repository.startsWith(''oci://'')'
                              chartValues:
                                description: |-
                                  chartValues are the release's values. Their expressions may use only what all instances have in common:
                                  $secret, and what $sys takes from placement.
                                type: object
                                x-kubernetes-preserve-unknown-fields: true
                              namespace:
                                description: namespace of the release. The default
                                  is "default".
                                maxLength: 63
                                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                                type: string
                              options:
                                description: options says how the chart is installed,
                                  upgraded and kept.
                                properties:
                                  crds:
                                    description: |-
                                      crds says what an install or an upgrade does with the chart's crds folder. Create, the default, makes those
                                      that are missing. Update also changes those that exist. Skip does neither. No CRD is ever deleted.
                                    enum:
                                    - Create
                                    - Update
                                    - Skip
                                    type: string
                                  disableHooks:
                                    description: disableHooks runs none of the chart's
                                      hooks.
                                    type: boolean
                                  historyLimit:
                                    description: historyLimit is how many revisions
                                      the cluster keeps. The last good one is always
                                      kept. The default is 5.
                                    format: int32
                                    maximum: 100
                                    minimum: 2
                                    type: integer
                                  repairDrift:
                                    description: |-
                                      repairDrift makes again, at each syncInterval, the chart's objects that were deleted, and resets the fields
                                      that the chart sets, which is the default. It makes no revision.
                                    type: boolean
                                  rollbackOnFailure:
                                    description: |-
                                      rollbackOnFailure returns to the last good revision when an upgrade fails, which is the default.
                                      A first install that fails is never uninstalled: its objects stay, and it is tried again.
                                    type: boolean
                                  timeout:
                                    description: |-
                                      timeout bounds each wait of an install, an upgrade, a rollback or an uninstall: that for the chart's
                                      objects, and that for each hook. The default is 5m.
                                    maxLength: 32
                                    type: string
                                    x-kubernetes-validations:
                                    - message: must be a duration from 1s to 1h, such
                                        as 5m
                                      rule: self.matches('^([0-9]{1,5}(h|m|s))+$')
                                        && duration(self) >= duration('1s') && duration(self)
                                        <= duration('1h')
                                  wait:
                                    description: wait makes an install or an upgrade
                                      succeed only once the chart's objects are ready,
                                      which is the default.
                                    type: boolean
                                  waitForJobs:
                                    description: waitForJobs also waits for the chart's
                                      Jobs to complete. It has no effect if wait is
                                      false.
                                    type: boolean
                                type: object
                              releaseName:
                                description: releaseName is Helm's name for the release.
                                  Unset, it is the chart's name.
                                maxLength: 53
                                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                                type: string
                            required:
                            - chart
                            type: object
                          maxItems: 8
                          type: array
                          x-kubernetes-list-type: atomic
                        outputParameters:
                          additionalProperties:
                            description: PlanText is a short text in a plan.
                            maxLength: 2048
                            type: string
                          description: |-
                            outputParameters maps names for people to paths in the resource, or to text with expressions.
                            The instance's status shows them. One that has no value yet does not hold up readiness.
                          maxProperties: 32
                          type: object
                        readinessConditions:
                          additionalProperties:
                            x-kubernetes-preserve-unknown-fields: true
                          description: |-
                            readinessConditions maps paths in the resource, such as $var._crd.status.phase, to the values that they must
                            have. A value may be an expression. Unset, the service is ready once its objects exist.
                          maxProperties: 32
                          type: object
                        supplementalFiles:
                          description: supplementalFiles are further objects, written
                            like template and applied before it.
                          items:
                            maxLength: 262144
                            type: string
                          maxItems: 32
                          type: array
                          x-kubernetes-list-type: atomic
                        template:
                          description: |-
                            template is one object as YAML, with {{ expressions }} in its values. It is parsed before they are filled in.
                            Its namespace is always the instance's.
                          maxLength: 262144
                          minLength: 1
                          type: string
                      required:
                      - template
                      type: object
                  required:
                  - name
                  type: object
                  x-kubernetes-validations:
                  - message: set exactly one of operatorCRDConfiguration and helmChartConfiguration
                    rule: has(self.operatorCRDConfiguration) != has(self.helmChartConfiguration)
                maxItems: 16
                minItems: 1
                type: array
                x-kubernetes-list-type: atomic
              tenants:
                description: tenants says which namespaces may order, besides the
                  plan's own.
                properties:
                  namespaceSelector:
                    description: namespaceSelector admits namespaces by their labels;
                      {} admits all. Use labels that tenants cannot set.
                    properties:
                      matchExpressions:
                        description: matchExpressions is a list of label selector
                          requirements. The requirements are ANDed.
                        items:
                          description: |-
                            A label selector requirement is a selector that contains values, a key, and an operator that
                            relates the key and values.
                          properties:
                            key:
                              description: key is the label key that the selector
                                applies to.
                              type: string
                            operator:
                              description: |-
                                operator represents a key's relationship to a set of values.
                                Valid operators are In, NotIn, Exists and DoesNotExist.
                              type: string
                            values:
                              description: |-
                                values is an array of string values. If the operator is In or NotIn,
                                the values array must be non-empty. If the operator is Exists or DoesNotExist,
                                the values array must be empty. This array is replaced during a strategic
                                merge patch.
                              items:
                                type: string
                              type: array
                              x-kubernetes-list-type: atomic
                          required:
                          - key
                          - operator
                          type: object
                        type: array
                        x-kubernetes-list-type: atomic
                      matchLabels:
                        additionalProperties:
                          type: string
                        description: |-
                          matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                          map is equivalent to an element of matchExpressions, whose key field is "key", the
                          operator is "In", and the values array contains only "value". The requirements are ANDed.
                        type: object
                    type: object
                    x-kubernetes-map-type: atomic
                  namespaces:
                    description: namespaces admits namespaces by name.
                    items:
                      maxLength: 63
                      pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                      type: string
                    maxItems: 256
                    type: array
                    x-kubernetes-list-type: set
                type: object
              version:
                description: version tells this plan from the others of its offering,
                  such as "1.0". Versions have no order.
                maxLength: 63
                minLength: 1
                pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                type: string
            required:
            - offering
            - placement
            - services
            - version
            type: object
            x-kubernetes-validations:
            - message: offering and version cannot change; publish another ServicePlan
              rule: self.offering == oldSelf.offering && self.version == oldSelf.version
            - fieldPath: .services
              message: services cannot change; publish another version
              rule: self.services == oldSelf.services
            - fieldPath: .placement
              message: placement cannot change; publish another version
              rule: self.placement == oldSelf.placement
            - fieldPath: .secrets
              message: secrets cannot change; edit the Secret itself, or publish another
                version
              rule: has(self.secrets) == has(oldSelf.secrets) && (!has(self.secrets)
                || self.secrets == oldSelf.secrets)
          status:
            description: status is the observed state.
            properties:
              conditions:
                description: conditions holds Ready, which is true when the plan is
                  valid and has what its instances need.
                items:
                  description: Condition contains details for one aspect of the current
                    state of this API Resource.
                  properties:
                    lastTransitionTime:
                      description: |-
                        lastTransitionTime is the last time the condition transitioned from one status to another.
                        This should be when the underlying condition changed.  If that is not known, then using the time when the API field changed is acceptable.
                      format: date-time
                      type: string
                    message:
                      description: |-
                        message is a human readable message indicating details about the transition.
                        This may be an empty string.
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      description: |-
                        observedGeneration represents the .metadata.generation that the condition was set based upon.
                        For instance, if .metadata.generation is currently 12, but the .status.conditions[x].observedGeneration is 9, the condition is out of date
                        with respect to the current state of the instance.
                      format: int64
                      minimum: 0
                      type: integer
                    reason:
                      description: |-
                        reason contains a programmatic identifier indicating the reason for the condition's last transition.
                        Producers of specific condition types may define expected values and meanings for this field,
                        and whether the values are considered a guaranteed API.
                        The value should be a CamelCase string.
                        This field may not be empty.
                      maxLength: 1024
                      minLength: 1
                      pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                      type: string
                    status:
                      description: status of the condition, one of True, False, Unknown.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: type of condition in CamelCase or in foo.example.com/CamelCase.
                      maxLength: 316
                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                maxItems: 32
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              instances:
                description: instances counts the ServiceInstances that are on this
                  version.
                format: int32
                minimum: 0
                type: integer
              observedGeneration:
                description: observedGeneration is the generation that this status
                  describes.
                format: int64
                minimum: 1
                type: integer
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
