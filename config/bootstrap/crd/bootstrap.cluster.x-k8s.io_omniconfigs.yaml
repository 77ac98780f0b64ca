---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.21.0
  labels:
    cluster.x-k8s.io/v1beta2: v1alpha1
  name: omniconfigs.bootstrap.cluster.x-k8s.io
spec:
  group: bootstrap.cluster.x-k8s.io
  names:
    categories:
    - cluster-api
    kind: OmniConfig
    listKind: OmniConfigList
    plural: omniconfigs
    singular: omniconfig
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .metadata.labels['cluster\.x-k8s\.io/cluster-name']
      name: Cluster
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Reason
      type: string
    - jsonPath: .status.machine.id
      name: Omni machine
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: OmniConfig makes one machine join Omni and holds that machine's
          own Talos settings.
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
              annotations:
                additionalProperties:
                  description: DescriptorValue is the value of a label or an annotation
                    in Omni.
                  maxLength: 16384
                  type: string
                description: annotations are put on the resource in Omni, like labels.
                maxProperties: 64
                type: object
              install:
                description: install says where Talos is installed.
                properties:
                  disk:
                    description: |-
                      disk is the device to install to, such as /dev/vda; whatever it holds is lost. Unset, Omni takes the
                      disk that Talos runs from, or else the smallest one over 5 GB.
                    maxLength: 256
                    pattern: ^/dev/[!-~]+$
                    type: string
                type: object
              joinTokenSecretRef:
                description: |-
                  joinTokenSecretRef names an Omni join token; its key defaults to "token". Unset, Omni's default token
                  is used. It is read until the machine has been provisioned, and cannot change after that.
                properties:
                  key:
                    description: key of the value in the Secret. The field that holds
                      this reference names the default.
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
              kernelArgs:
                description: |-
                  kernelArgs are extra kernel arguments, such as console=ttyS0. They are inherited like systemExtensions.
                  A change reboots the machine.
                items:
                  maxLength: 256
                  pattern: ^[ -~]+$
                  type: string
                maxItems: 64
                type: array
                x-kubernetes-list-type: atomic
              labels:
                additionalProperties:
                  description: DescriptorValue is the value of a label or an annotation
                    in Omni.
                  maxLength: 16384
                  type: string
                description: |-
                  labels are put on the resource in Omni, and taken off again when they are removed here. Labels made by
                  hand stay. The prefixes omni.sidero.dev/ and omnebula.cluster.x-k8s.io/ are reserved.
                maxProperties: 64
                type: object
              locked:
                description: |-
                  locked keeps configuration changes and upgrades from a worker, and so holds up an upgrade of the cluster.
                  Deleting the Machine still removes it. Omni cannot lock a control-plane machine.
                type: boolean
              patches:
                description: patches change the Talos machine configuration, in place.
                items:
                  description: |-
                    Patch is a strategic merge patch of the Talos machine configuration. Omni applies the cluster's
                    patches first, then the set's, then the machine's. Within each, the order is by weight and then by
                    name; the position in the list means nothing.
                  minProperties: 2
                  properties:
                    annotations:
                      additionalProperties:
                        description: DescriptorValue is the value of a label or an
                          annotation in Omni.
                        maxLength: 16384
                        type: string
                      description: annotations are put on the resource in Omni, like
                        labels.
                      maxProperties: 64
                      type: object
                    id:
                      description: |-
                        id is the patch's ID in Omni, verbatim, to keep that of an adopted patch. IDs are global to Omni, so one
                        does not suit a template for several machines. Unset, it is made from the weight and the name.
                      maxLength: 1024
                      pattern: ^[ -~]+$
                      type: string
                    inline:
                      description: |-
                        inline is the patch: an object, a list of objects, or a string of YAML documents, of at most 512 KiB.
                        Every document is checked against the Talos schema before anything is sent to Omni.
                        A patch needs either inline or valueFrom.
                      x-kubernetes-preserve-unknown-fields: true
                    labels:
                      additionalProperties:
                        description: DescriptorValue is the value of a label or an
                          annotation in Omni.
                        maxLength: 16384
                        type: string
                      description: |-
                        labels are put on the resource in Omni, and taken off again when they are removed here. Labels made by
                        hand stay. The prefixes omni.sidero.dev/ and omnebula.cluster.x-k8s.io/ are reserved.
                      maxProperties: 64
                      type: object
                    name:
                      description: name identifies the patch within its list.
                      maxLength: 63
                      minLength: 1
                      pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                      type: string
                    valueFrom:
                      description: valueFrom reads the patch from a ConfigMap or a
                        Secret.
                      properties:
                        configMapKeyRef:
                          description: configMapKeyRef names a value of a ConfigMap.
                          properties:
                            key:
                              description: key of the value.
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
                          - key
                          - name
                          type: object
                        secretKeyRef:
                          description: secretKeyRef names a value of a Secret. Whoever
                            may read the cluster in Omni can read the value there.
                          properties:
                            key:
                              description: key of the value.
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
                          - key
                          - name
                          type: object
                      type: object
                      x-kubernetes-validations:
                      - message: needs exactly one of configMapKeyRef and secretKeyRef
                        rule: has(self.configMapKeyRef) != has(self.secretKeyRef)
                    weight:
                      description: |-
                        weight orders the patch: a higher one is applied later, and wins. The default is 400, which is below
                        the 500 that Omni's web interface gives to patches made by hand.
                      format: int32
                      maximum: 898
                      minimum: 1
                      type: integer
                  required:
                  - name
                  type: object
                  x-kubernetes-validations:
                  - message: a patch with an id is ordered by it, and takes no weight
                    rule: '!has(self.id) || !has(self.weight)'
                maxItems: 64
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
              systemExtensions:
                description: |-
                  systemExtensions are official Talos extensions, such as siderolabs/qemu-guest-agent. A machine's list
                  replaces its set's, which replaces the cluster's. Unset inherits; an empty list means none.
                  A change reboots the machine.
                items:
                  maxLength: 256
                  minLength: 1
                  type: string
                maxItems: 64
                type: array
                x-kubernetes-list-type: set
            type: object
          status:
            description: status is the observed state.
            properties:
              conditions:
                description: conditions holds Ready, which is true once the bootstrap
                  data exists, and Paused.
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
              connectionName:
                description: connectionName is the OmniConnection of the cluster's
                  control plane.
                maxLength: 253
                type: string
              dataSecretName:
                description: dataSecretName names the Secret with the bootstrap data.
                maxLength: 253
                type: string
              initialization:
                description: initialization is what Cluster API waits for before it
                  provisions the machine.
                properties:
                  dataSecretCreated:
                    description: dataSecretCreated is true once the bootstrap data
                      exists.
                    type: boolean
                type: object
              machine:
                description: machine is what the infrastructure machine last said
                  of itself. It stays after that object is gone.
                properties:
                  disposable:
                    description: disposable is true if deleting the infrastructure
                      machine destroys its disks.
                    type: boolean
                  gone:
                    description: gone is true once the machine is known to be destroyed,
                      or returned.
                    type: boolean
                  host:
                    description: host holds the settings that an OmniMachine lists
                      for this very machine. They are laid over the spec.
                    properties:
                      install:
                        description: install says where Talos is installed on this
                          host. It wins over the OmniConfig's.
                        properties:
                          disk:
                            description: |-
                              disk is the device to install to, such as /dev/vda; whatever it holds is lost. Unset, Omni takes the
                              disk that Talos runs from, or else the smallest one over 5 GB.
                            maxLength: 256
                            pattern: ^/dev/[!-~]+$
                            type: string
                        type: object
                      kernelArgs:
                        description: |-
                          kernelArgs are extra kernel arguments, such as console=ttyS0. They are inherited like systemExtensions.
                          A change reboots the machine.
                        items:
                          maxLength: 256
                          pattern: ^[ -~]+$
                          type: string
                        maxItems: 64
                        type: array
                        x-kubernetes-list-type: atomic
                      patches:
                        description: patches change the Talos machine configuration,
                          in place.
                        items:
                          description: |-
                            Patch is a strategic merge patch of the Talos machine configuration. Omni applies the cluster's
                            patches first, then the set's, then the machine's. Within each, the order is by weight and then by
                            name; the position in the list means nothing.
                          minProperties: 2
                          properties:
                            annotations:
                              additionalProperties:
                                description: DescriptorValue is the value of a label
                                  or an annotation in Omni.
                                maxLength: 16384
                                type: string
                              description: annotations are put on the resource in
                                Omni, like labels.
                              maxProperties: 64
                              type: object
                            id:
                              description: |-
                                id is the patch's ID in Omni, verbatim, to keep that of an adopted patch. IDs are global to Omni, so one
                                does not suit a template for several machines. Unset, it is made from the weight and the name.
                              maxLength: 1024
                              pattern: ^[ -~]+$
                              type: string
                            inline:
                              description: |-
                                inline is the patch: an object, a list of objects, or a string of YAML documents, of at most 512 KiB.
                                Every document is checked against the Talos schema before anything is sent to Omni.
                                A patch needs either inline or valueFrom.
                              x-kubernetes-preserve-unknown-fields: true
                            labels:
                              additionalProperties:
                                description: DescriptorValue is the value of a label
                                  or an annotation in Omni.
                                maxLength: 16384
                                type: string
                              description: |-
                                labels are put on the resource in Omni, and taken off again when they are removed here. Labels made by
                                hand stay. The prefixes omni.sidero.dev/ and omnebula.cluster.x-k8s.io/ are reserved.
                              maxProperties: 64
                              type: object
                            name:
                              description: name identifies the patch within its list.
                              maxLength: 63
                              minLength: 1
                              pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                              type: string
                            valueFrom:
                              description: valueFrom reads the patch from a ConfigMap
                                or a Secret.
                              properties:
                                configMapKeyRef:
                                  description: configMapKeyRef names a value of a
                                    ConfigMap.
                                  properties:
                                    key:
                                      description: key of the value.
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
                                  - key
                                  - name
                                  type: object
                                secretKeyRef:
                                  description: secretKeyRef names a value of a Secret.
                                    Whoever may read the cluster in Omni can read
                                    the value there.
                                  properties:
                                    key:
                                      description: key of the value.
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
                                  - key
                                  - name
                                  type: object
                              type: object
                              x-kubernetes-validations:
                              - message: needs exactly one of configMapKeyRef and
                                  secretKeyRef
                                rule: has(self.configMapKeyRef) != has(self.secretKeyRef)
                            weight:
                              description: |-
                                weight orders the patch: a higher one is applied later, and wins. The default is 400, which is below
                                the 500 that Omni's web interface gives to patches made by hand.
                              format: int32
                              maximum: 898
                              minimum: 1
                              type: integer
                          required:
                          - name
                          type: object
                          x-kubernetes-validations:
                          - message: a patch with an id is ordered by it, and takes
                              no weight
                            rule: '!has(self.id) || !has(self.weight)'
                        maxItems: 64
                        type: array
                        x-kubernetes-list-map-keys:
                        - name
                        x-kubernetes-list-type: map
                      systemExtensions:
                        description: |-
                          systemExtensions are official Talos extensions, such as siderolabs/qemu-guest-agent. A machine's list
                          replaces its set's, which replaces the cluster's. Unset inherits; an empty list means none.
                          A change reboots the machine.
                        items:
                          maxLength: 256
                          minLength: 1
                          type: string
                        maxItems: 64
                        type: array
                        x-kubernetes-list-type: set
                    type: object
                  id:
                    description: id is the machine's ID in Omni.
                    maxLength: 36
                    type: string
                  infrastructureRef:
                    description: infrastructureRef names the infrastructure machine.
                    properties:
                      apiGroup:
                        description: |-
                          apiGroup is the group of the resource being referenced.
                          apiGroup must be fully qualified domain name.
                          The corresponding version for this reference will be looked up from the contract
                          labels of the corresponding CRD of the resource being referenced.
                        maxLength: 253
                        minLength: 1
                        pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                        type: string
                      kind:
                        description: |-
                          kind of the resource being referenced.
                          kind must consist of alphanumeric characters or '-', start with an alphabetic character, and end with an alphanumeric character.
                        maxLength: 63
                        minLength: 1
                        pattern: ^[a-zA-Z]([-a-zA-Z0-9]*[a-zA-Z0-9])?$
                        type: string
                      name:
                        description: |-
                          name of the resource being referenced.
                          name must consist of lower case alphanumeric characters, '-' or '.', and must start and end with an alphanumeric character.
                        maxLength: 253
                        minLength: 1
                        pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                        type: string
                    required:
                    - apiGroup
                    - kind
                    - name
                    type: object
                  leased:
                    description: leased is true if deleting the infrastructure machine
                      returns it to a pool outside Omni.
                    type: boolean
                  providerID:
                    description: providerID is what the machine's kubelet is told
                      to report.
                    maxLength: 512
                    type: string
                type: object
              omniClusterName:
                description: omniClusterName is the cluster's name in Omni.
                maxLength: 256
                type: string
            type: object
        type: object
        x-kubernetes-validations:
        - message: spec.install.disk cannot change once there is a machine; replace
            the Machine
          rule: '!oldSelf.?status.?machine.?id.hasValue() || (has(self.spec) && has(self.spec.install)
            && has(self.spec.install.disk) ? self.spec.install.disk : ''unset'') ==
            (has(oldSelf.spec) && has(oldSelf.spec.install) && has(oldSelf.spec.install.disk)
            ? oldSelf.spec.install.disk : ''unset'')'
        - message: spec.joinTokenSecretRef cannot change once the machine has its
            join data; replace the Machine
          rule: '!oldSelf.?status.?machine.?providerID.hasValue() || (self.?spec.?joinTokenSecretRef.hasValue()
            == oldSelf.?spec.?joinTokenSecretRef.hasValue() && (!self.?spec.?joinTokenSecretRef.hasValue()
            || self.spec.joinTokenSecretRef == oldSelf.spec.joinTokenSecretRef))'
    served: true
    storage: true
    subresources:
      status: {}
