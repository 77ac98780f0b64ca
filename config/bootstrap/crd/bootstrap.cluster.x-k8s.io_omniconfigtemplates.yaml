---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.21.0
  labels:
    cluster.x-k8s.io/v1beta2: v1alpha1
  name: omniconfigtemplates.bootstrap.cluster.x-k8s.io
spec:
  group: bootstrap.cluster.x-k8s.io
  names:
    categories:
    - cluster-api
    kind: OmniConfigTemplate
    listKind: OmniConfigTemplateList
    plural: omniconfigtemplates
    singular: omniconfigtemplate
  scope: Namespaced
  versions:
  - name: v1alpha1
    schema:
      openAPIV3Schema:
        description: OmniConfigTemplate is the pattern for the OmniConfigs of a MachineDeployment.
          An edit reaches new machines only.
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
              template:
                description: template is what each new machine's OmniConfig is made
                  from.
                properties:
                  metadata:
                    description: metadata holds labels and annotations for the OmniConfig.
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
                    description: spec is the OmniConfig's spec.
                    properties:
                      annotations:
                        additionalProperties:
                          description: DescriptorValue is the value of a label or
                            an annotation in Omni.
                          maxLength: 16384
                          type: string
                        description: annotations are put on the resource in Omni,
                          like labels.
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
                            description: key of the value in the Secret. The field
                              that holds this reference names the default.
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
                          description: DescriptorValue is the value of a label or
                            an annotation in Omni.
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
                type: object
            required:
            - template
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
