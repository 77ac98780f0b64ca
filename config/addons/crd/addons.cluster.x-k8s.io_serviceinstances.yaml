---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.21.0
  labels:
    cluster.x-k8s.io/v1beta2: v1alpha1
    clusterctl.cluster.x-k8s.io/move-hierarchy: ""
  name: serviceinstances.addons.cluster.x-k8s.io
spec:
  group: addons.cluster.x-k8s.io
  names:
    categories:
    - cluster-api
    kind: ServiceInstance
    listKind: ServiceInstanceList
    plural: serviceinstances
    singular: serviceinstance
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.plan.offering
      name: Offering
      type: string
    - jsonPath: .status.version
      name: Version
      type: string
    - jsonPath: .status.clusterName
      name: Cluster
      priority: 1
      type: string
    - jsonPath: .status.endpoints[?(@.primary==true)].host
      name: Endpoint
      type: string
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
        description: ServiceInstance is one tenant's instance of a service that ServicePlans
          offer.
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
              deletionPolicy:
                description: |-
                  deletionPolicy says what deleting this object does. Delete, the default, destroys the service and its data,
                  and waits for a shared cluster that does not answer. Orphan leaves the service running, and does not wait.
                enum:
                - Delete
                - Orphan
                type: string
              instanceID:
                description: |-
                  instanceID is the plan's $sys.id. The controller sets it when the instance has been placed, which from
                  then on never happens again. Leave it out of manifests.
                maxLength: 63
                minLength: 1
                type: string
              ownerID:
                description: |-
                  ownerID is the random origin of the mark on what this object makes.
                  The controller sets it, once. Leave it out of manifests.
                maxLength: 64
                minLength: 16
                pattern: ^[0-9a-z-]+$
                type: string
              parameters:
                additionalProperties:
                  x-kubernetes-preserve-unknown-fields: true
                description: |-
                  parameters holds values for the plan's apiParameters, by key. Quote text that YAML would read as something
                  else, such as "no" or "0123". A password is refused here: see passwords.
                maxProperties: 128
                type: object
              passwords:
                description: |-
                  passwords says where the values of the plan's password parameters are. One that is not listed is generated,
                  once, and shown in the Secret <name>-passwords.
                items:
                  description: PasswordSource gives one password parameter its value.
                  properties:
                    parameter:
                      description: parameter is the key of one of the plan's password
                        parameters.
                      maxLength: 128
                      minLength: 1
                      type: string
                    secretRef:
                      description: secretRef names the value, in this object's namespace.
                        The key defaults to "password".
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
                  - parameter
                  - secretRef
                  type: object
                maxItems: 32
                type: array
                x-kubernetes-list-map-keys:
                - parameter
                x-kubernetes-list-type: map
              plan:
                description: plan names what is ordered.
                properties:
                  namespace:
                    description: namespace of the offering's ServicePlans. Unset,
                      it is the instance's own. It cannot change.
                    maxLength: 63
                    minLength: 1
                    pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                    type: string
                  offering:
                    description: offering is the name that the ServicePlans of all
                      its versions share. It cannot change.
                    maxLength: 63
                    minLength: 1
                    pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                    type: string
                  version:
                    description: |-
                      version is the version to run; change it to upgrade. Unset, a new instance gets the preferred version,
                      and an existing one stays on the version that it has.
                    maxLength: 63
                    minLength: 1
                    type: string
                required:
                - offering
                type: object
                x-kubernetes-validations:
                - message: the offering and its namespace cannot change; order another
                    ServiceInstance
                  rule: self.offering == oldSelf.offering && has(self.__namespace__)
                    == has(oldSelf.__namespace__) && (!has(self.__namespace__) ||
                    self.__namespace__ == oldSelf.__namespace__)
            required:
            - plan
            type: object
            x-kubernetes-validations:
            - message: ownerID cannot be changed or removed
              rule: '!has(oldSelf.ownerID) || (has(self.ownerID) && self.ownerID ==
                oldSelf.ownerID)'
            - message: instanceID cannot be changed or removed
              rule: '!has(oldSelf.instanceID) || (has(self.instanceID) && self.instanceID
                == oldSelf.instanceID)'
          status:
            description: status is the observed state.
            properties:
              clusterName:
                description: clusterName is the Cluster that the instance runs on,
                  in the plan's namespace.
                maxLength: 253
                type: string
              conditions:
                description: |-
                  conditions holds Accepted, which is true when the spec is in effect; Available, which is true when the service
                  runs as last accepted; Ready, which is true when both are; and Paused.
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
              endpoints:
                description: endpoints are the addresses that the plan gives for the
                  instance. They work once it is available.
                items:
                  description: InstanceEndpoint is an address of an instance.
                  properties:
                    host:
                      description: host is a DNS name or an IP address.
                      maxLength: 1024
                      type: string
                    name:
                      description: name is the plan's name for the endpoint.
                      maxLength: 256
                      type: string
                    networkingType:
                      description: networkingType says from where the endpoint can
                        be reached.
                      enum:
                      - PUBLIC
                      - PRIVATE
                      - INTERNAL
                      type: string
                    ports:
                      description: ports are the endpoint's port numbers.
                      items:
                        format: int32
                        type: integer
                      maxItems: 32
                      type: array
                      x-kubernetes-list-type: atomic
                    primary:
                      description: primary marks the endpoint that most clients should
                        use.
                      type: boolean
                    service:
                      description: service is the part of the plan that has the endpoint.
                      maxLength: 63
                      type: string
                  required:
                  - host
                  - name
                  - service
                  type: object
                maxItems: 256
                type: array
                x-kubernetes-list-map-keys:
                - service
                - name
                x-kubernetes-list-type: map
              namespace:
                description: namespace is the instance's namespace in that cluster.
                maxLength: 63
                type: string
              observedGeneration:
                description: observedGeneration is the generation that this status
                  describes.
                format: int64
                minimum: 1
                type: integer
              outputs:
                description: outputs are what the plan shows of the services' own
                  status.
                items:
                  description: InstanceOutput is one value that a service reports.
                  properties:
                    missing:
                      description: missing says why there is no value. It does not
                        keep the instance from being ready.
                      maxLength: 2560
                      type: string
                    name:
                      description: name is the plan's name for the output.
                      maxLength: 256
                      type: string
                    service:
                      description: service is the part of the plan that has the output.
                      maxLength: 63
                      type: string
                    value:
                      description: value is text as it is, and anything else as JSON.
                      maxLength: 8192
                      type: string
                  required:
                  - name
                  - service
                  type: object
                maxItems: 512
                type: array
                x-kubernetes-list-map-keys:
                - service
                - name
                x-kubernetes-list-type: map
              parameters:
                additionalProperties:
                  x-kubernetes-preserve-unknown-fields: true
                description: parameters holds the accepted values of the parameters
                  that the plan exports, defaults included.
                maxProperties: 2048
                type: object
              passwordSecretName:
                description: |-
                  passwordSecretName names a Secret of this object's namespace that holds the generated passwords, each under
                  its parameter's key.
                maxLength: 253
                type: string
              version:
                description: version is the version of the offering that the instance
                  is on.
                maxLength: 63
                type: string
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
