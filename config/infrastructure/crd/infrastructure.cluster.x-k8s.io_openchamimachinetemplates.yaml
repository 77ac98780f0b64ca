---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.21.0
  labels:
    cluster.x-k8s.io/v1beta2: v1alpha1
  name: openchamimachinetemplates.infrastructure.cluster.x-k8s.io
spec:
  group: infrastructure.cluster.x-k8s.io
  names:
    categories:
    - cluster-api
    kind: OpenCHAMIMachineTemplate
    listKind: OpenCHAMIMachineTemplateList
    plural: openchamimachinetemplates
    shortNames:
    - ochmt
    singular: openchamimachinetemplate
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.template.spec.nodeSelector.groups
      name: Groups
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: |-
          OpenCHAMIMachineTemplate describes the bare-metal nodes of a MachineDeployment or a control plane.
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
                description: template is what each new OpenCHAMIMachine starts from.
                properties:
                  metadata:
                    description: metadata holds labels and annotations for each new
                      OpenCHAMIMachine.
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
                    description: spec is the spec of each new OpenCHAMIMachine.
                    properties:
                      boot:
                        description: boot says what the node boots from the network.
                          It cannot change once the node may be running.
                        properties:
                          initrd:
                            description: initrd is the http or https URL of that kernel's
                              initial RAM disk.
                            maxLength: 2048
                            pattern: ^https?://[-A-Za-z0-9._:\[\]]+/[-A-Za-z0-9._~:/?@&+,=%]+$
                            type: string
                          kernel:
                            description: kernel is the http or https URL of another
                              system's kernel. It gets kernelArgs and nothing else.
                            maxLength: 2048
                            pattern: ^https?://[-A-Za-z0-9._:\[\]]+/[-A-Za-z0-9._~:/?@&+,=%]+$
                            type: string
                          kernelArgs:
                            description: |-
                              kernelArgs are added to the command line of the network boot, one argument each, such as
                              console=ttyS0,115200. They are printable ASCII without spaces, and must hold no secret.
                            items:
                              maxLength: 1024
                              pattern: ^[!-~]+$
                              type: string
                            maxItems: 64
                            type: array
                            x-kubernetes-list-type: atomic
                          talos:
                            description: |-
                              talos boots Talos from an Image Factory, or from a mirror of one, and joins it to Omni. Its
                              architecture counts only for a node that has none in the inventory.
                            properties:
                              architecture:
                                description: architecture is the processor's. When
                                  unset, it is amd64.
                                enum:
                                - amd64
                                - arm64
                                type: string
                              extensions:
                                description: |-
                                  extensions are the official system extensions in the image, such as siderolabs/qemu-guest-agent.
                                  A machine has them from its first boot. To change those of running machines, use systemExtensions in the
                                  OmniControlPlane or an OmniConfig.
                                items:
                                  maxLength: 128
                                  pattern: ^[a-z0-9][-a-z0-9._]*/[a-z0-9][-a-z0-9._]*$
                                  type: string
                                maxItems: 64
                                type: array
                                x-kubernetes-list-type: atomic
                              factoryURL:
                                description: |-
                                  factoryURL is the address of an Image Factory, such as https://factory.talos.dev, or of a mirror
                                  that omnebula bundle has filled.
                                maxLength: 1024
                                type: string
                                x-kubernetes-validations:
                                - message: must be an http or https URL without user,
                                    password or query
                                  rule: self.matches('^https?://[-A-Za-z0-9._:\\[\\]]+(/[-A-Za-z0-9._~/%]*)?$')
                              version:
                                description: |-
                                  version is the Talos version, such as v1.13.2; the v may be left out. It cannot be newer than the cluster's.
                                  When unset, each new machine gets the version that the cluster then runs.
                                maxLength: 64
                                type: string
                                x-kubernetes-validations:
                                - message: must be a full version, such as v1.13.2
                                  rule: self.matches('^v?(0|[1-9][0-9]{0,3})([.](0|[1-9][0-9]{0,3})){2}(-(alpha|beta|rc)[.](0|[1-9][0-9]{0,3}))?$')
                            required:
                            - factoryURL
                            type: object
                          trustURL:
                            description: |-
                              trustURL is where Talos fetches a TrustedRootsConfig with Omni's private CA. When unset, the CA
                              travels in the kernel's command line, where one with a long RSA key does not fit, and in the image's
                              schematic, which a static mirror cannot serve.
                            maxLength: 512
                            pattern: ^https?://[-A-Za-z0-9._:\[\]]+/[-A-Za-z0-9._~:/?@&+,=%]+$
                            type: string
                        type: object
                        x-kubernetes-validations:
                        - message: set exactly one of talos and kernel
                          rule: has(self.talos) != has(self.kernel)
                        - message: initrd needs kernel
                          rule: '!has(self.initrd) || has(self.kernel)'
                        - message: trustURL needs talos
                          rule: '!has(self.trustURL) || has(self.talos)'
                      bootNetwork:
                        description: |-
                          bootNetwork is the network that nodes boot from, such as 172.16.0.0/24. The boot script is proven for each
                          interface with an address in it. When unset, it is proven for each interface that has any address.
                        maxLength: 49
                        type: string
                        x-kubernetes-validations:
                        - message: must be a network such as 172.16.0.0/24
                          rule: isCIDR(self)
                      cloudInit:
                        description: |-
                          cloudInit allows bootstrap data other than an OmniConfig's, which the metadata service then serves to
                          anyone on its network until the node has joined. When unset, such data is refused.
                        properties:
                          exposure:
                            description: |-
                              exposure must be Public. It acknowledges that anyone who reaches the metadata service can read the
                              bootstrap data, with its tokens and keys, until the node has joined.
                            enum:
                            - Public
                            type: string
                        required:
                        - exposure
                        type: object
                      connectionRef:
                        description: |-
                          connectionRef names the OpenCHAMIConnection, in this namespace. When unset, the controller copies that of
                          the OpenCHAMICluster. Under any other kind of cluster it must be set.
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
                      nodeSelector:
                        description: nodeSelector says which nodes the machine may
                          take. It cannot change once the node may be running.
                        properties:
                          architecture:
                            description: |-
                              architecture selects nodes that the inventory lists as X86 (amd64) or ARM (arm64). Static discovery
                              records none, and such nodes do not match.
                            enum:
                            - amd64
                            - arm64
                            type: string
                          excludeGroups:
                            description: excludeGroups leaves out the members of these
                              groups. Those of the group "maintenance" are always
                              left out.
                            items:
                              description: OpenCHAMIGroupLabel is the label of a group
                                in the inventory.
                              maxLength: 255
                              pattern: ^[a-z0-9:._-]+$
                              type: string
                            maxItems: 32
                            type: array
                            x-kubernetes-list-type: set
                          groups:
                            description: groups selects the members of any of these
                              groups.
                            items:
                              description: OpenCHAMIGroupLabel is the label of a group
                                in the inventory.
                              maxLength: 255
                              pattern: ^[a-z0-9:._-]+$
                              type: string
                            maxItems: 32
                            minItems: 1
                            type: array
                            x-kubernetes-list-type: set
                          role:
                            description: role selects nodes of this role, such as
                              Compute. When unset, any role but Management will do.
                            maxLength: 64
                            minLength: 1
                            type: string
                          xnames:
                            description: xnames selects these nodes.
                            items:
                              description: OpenCHAMIXname is a node's ID in the inventory,
                                such as x1000c0s0b0n0.
                              maxLength: 40
                              pattern: ^x(0|[1-9][0-9]*)([a-z](0|[1-9][0-9]*))+$
                              type: string
                            maxItems: 1024
                            minItems: 1
                            type: array
                            x-kubernetes-list-type: set
                        type: object
                        x-kubernetes-validations:
                        - message: 'set groups, xnames or role: the whole inventory
                            cannot be a pool'
                          rule: has(self.groups) || has(self.xnames) || has(self.role)
                      wipe:
                        description: |-
                          wipe is Required by default: a node whose wipe Omni has not confirmed stays out of the pool until someone
                          clears it. NotRequired returns it as it is, which suits nodes without disks.
                        enum:
                        - Required
                        - NotRequired
                        type: string
                    required:
                    - boot
                    - nodeSelector
                    type: object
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
