---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.21.0
  labels:
    cluster.x-k8s.io/v1beta2: v1alpha1
  name: omnimachinetemplates.infrastructure.cluster.x-k8s.io
spec:
  group: infrastructure.cluster.x-k8s.io
  names:
    categories:
    - cluster-api
    kind: OmniMachineTemplate
    listKind: OmniMachineTemplateList
    plural: omnimachinetemplates
    singular: omnimachinetemplate
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.template.spec.machineClass
      name: Class
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: |-
          OmniMachineTemplate describes the registered hosts of a MachineDeployment or a control plane.
          It can be edited; an edit reaches new machines only.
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
            description: spec holds the template.
            properties:
              template:
                description: template is what each new OmniMachine starts from.
                properties:
                  metadata:
                    description: metadata holds labels and annotations for each new
                      OmniMachine.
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
                  spec:
                    description: spec is the spec of each new OmniMachine.
                    properties:
                      connectionRef:
                        description: |-
                          connectionRef names the OmniConnection, in this namespace, that the host is reserved through.
                          It must be that of the OmniControlPlane, from which the controller copies it when unset.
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
                      hosts:
                        description: hosts are taken in this order, the first that
                          is free, each with settings of its own.
                        items:
                          description: OmniHost is one registered host, with the Talos
                            settings that only it gets.
                          properties:
                            id:
                              description: id is the host's ID in Omni, which is its
                                SMBIOS UUID.
                              maxLength: 36
                              pattern: ^[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}$
                              type: string
                            install:
                              description: install says where Talos is installed on
                                this host. It wins over the OmniConfig's.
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
                                      description: DescriptorValue is the value of
                                        a label or an annotation in Omni.
                                      maxLength: 16384
                                      type: string
                                    description: annotations are put on the resource
                                      in Omni, like labels.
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
                                      description: DescriptorValue is the value of
                                        a label or an annotation in Omni.
                                      maxLength: 16384
                                      type: string
                                    description: |-
                                      labels are put on the resource in Omni, and taken off again when they are removed here. Labels made by
                                      hand stay. The prefixes omni.sidero.dev/ and omnebula.cluster.x-k8s.io/ are reserved.
                                    maxProperties: 64
                                    type: object
                                  name:
                                    description: name identifies the patch within
                                      its list.
                                    maxLength: 63
                                    minLength: 1
                                    pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                                    type: string
                                  valueFrom:
                                    description: valueFrom reads the patch from a
                                      ConfigMap or a Secret.
                                    properties:
                                      configMapKeyRef:
                                        description: configMapKeyRef names a value
                                          of a ConfigMap.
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
                                        description: secretKeyRef names a value of
                                          a Secret. Whoever may read the cluster in
                                          Omni can read the value there.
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
                                    - message: needs exactly one of configMapKeyRef
                                        and secretKeyRef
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
                                - message: a patch with an id is ordered by it, and
                                    takes no weight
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
                          required:
                          - id
                          type: object
                        maxItems: 128
                        minItems: 1
                        type: array
                        x-kubernetes-list-map-keys:
                        - id
                        x-kubernetes-list-type: map
                        x-kubernetes-validations:
                        - message: must list each id once
                          rule: self.all(a, self.exists_one(b, a.id.lowerAscii() ==
                            b.id.lowerAscii()))
                      machineClass:
                        description: |-
                          machineClass names a machine class in Omni, of which any free host is taken. A class whose machines
                          Omni provisions itself is refused.
                        maxLength: 256
                        minLength: 1
                        type: string
                      machineID:
                        description: |-
                          machineID is the ID in Omni of the one host to take, which is its SMBIOS UUID. A host that is already
                          in this Cluster's Omni cluster is taken as it is.
                        maxLength: 36
                        pattern: ^[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}$
                        type: string
                      selector:
                        description: |-
                          selector takes any free host whose labels in Omni match. It is written as in a machine class, such as
                          "rack = a, gpu, omni.sidero.dev/arch in (amd64, arm64)".
                        maxLength: 1024
                        pattern: \S
                        type: string
                    type: object
                    x-kubernetes-validations:
                    - message: set exactly one of machineID, hosts, machineClass and
                        selector
                      rule: '[has(self.machineID), has(self.hosts), has(self.machineClass),
                        has(self.selector)].exists_one(isSet, isSet)'
                required:
                - spec
                type: object
            required:
            - template
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources: {}
