---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.21.0
  labels:
    cluster.x-k8s.io/v1beta2: v1alpha1
    omnebula.cluster.x-k8s.io/orphanable: "true"
  name: openchamimachines.infrastructure.cluster.x-k8s.io
spec:
  group: infrastructure.cluster.x-k8s.io
  names:
    categories:
    - cluster-api
    kind: OpenCHAMIMachine
    listKind: OpenCHAMIMachineList
    plural: openchamimachines
    shortNames:
    - ochm
    singular: openchamimachine
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .metadata.labels['cluster\.x-k8s\.io/cluster-name']
      name: Cluster
      type: string
    - jsonPath: .spec.allocation.xname
      name: Node
      type: string
    - jsonPath: .spec.allocation.stage
      name: Stage
      type: string
    - jsonPath: .status.addresses[?(@.type=="InternalIP")].address
      name: Address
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
        description: OpenCHAMIMachine is the bare-metal node of a Machine, taken from
          an OpenCHAMI inventory.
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
              allocation:
                description: allocation records the node. The controller sets it.
                  It is in the spec so that it follows a move.
                properties:
                  cloudInit:
                    description: |-
                      cloudInit is true from just before bootstrap data is given to the metadata service until it is withdrawn.
                      Unset it only if that service is gone for good: the machine then goes on without withdrawing the data.
                    type: boolean
                  macAddresses:
                    description: macAddresses are those that the node had when it
                      was claimed. Hardware with none of them is left alone.
                    items:
                      maxLength: 17
                      pattern: ^[0-9a-f]{2}(:[0-9a-f]{2}){5}$
                      type: string
                    maxItems: 64
                    type: array
                    x-kubernetes-list-type: set
                  stage:
                    description: 'stage is how far the machine has got: Claiming,
                      Claimed, Starting, Started, Joined or Stopped.'
                    enum:
                    - Claiming
                    - Claimed
                    - Starting
                    - Started
                    - Joined
                    - Stopped
                    maxLength: 16
                    type: string
                  unwiped:
                    description: unwiped is true at the stage Stopped if Omni had
                      not confirmed a wipe. The node then goes to quarantine.
                    type: boolean
                  xname:
                    description: xname is the node.
                    maxLength: 40
                    pattern: ^x(0|[1-9][0-9]*)([a-z](0|[1-9][0-9]*))+$
                    type: string
                required:
                - stage
                - xname
                type: object
                x-kubernetes-validations:
                - message: macAddresses cannot change once the node may be running;
                    replace the machine
                  rule: oldSelf.stage in ['Claiming', 'Claimed'] || (has(self.macAddresses)
                    == has(oldSelf.macAddresses) && (!has(self.macAddresses) || self.macAddresses
                    == oldSelf.macAddresses))
                - message: cloudInit is set by the controller, before it turns the
                    node on
                  rule: '!self.?cloudInit.orValue(false) || oldSelf.?cloudInit.orValue(false)
                    || self.stage in [''Claimed'', ''Starting'']'
                - message: unwiped is set by the controller; to end a quarantine,
                    wipe the node and delete its group in SMD
                  rule: self.?unwiped.orValue(false) == oldSelf.?unwiped.orValue(false)
                    || (self.stage == 'Stopped' && oldSelf.stage != 'Stopped')
              boot:
                description: boot says what the node boots from the network. It cannot
                  change once the node may be running.
                properties:
                  initrd:
                    description: initrd is the http or https URL of that kernel's
                      initial RAM disk.
                    maxLength: 2048
                    pattern: ^https?://[-A-Za-z0-9._:\[\]]+/[-A-Za-z0-9._~:/?@&+,=%]+$
                    type: string
                  kernel:
                    description: kernel is the http or https URL of another system's
                      kernel. It gets kernelArgs and nothing else.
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
                        description: architecture is the processor's. When unset,
                          it is amd64.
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
                        - message: must be an http or https URL without user, password
                            or query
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
                description: nodeSelector says which nodes the machine may take. It
                  cannot change once the node may be running.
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
                    description: excludeGroups leaves out the members of these groups.
                      Those of the group "maintenance" are always left out.
                    items:
                      description: OpenCHAMIGroupLabel is the label of a group in
                        the inventory.
                      maxLength: 255
                      pattern: ^[a-z0-9:._-]+$
                      type: string
                    maxItems: 32
                    type: array
                    x-kubernetes-list-type: set
                  groups:
                    description: groups selects the members of any of these groups.
                    items:
                      description: OpenCHAMIGroupLabel is the label of a group in
                        the inventory.
                      maxLength: 255
                      pattern: ^[a-z0-9:._-]+$
                      type: string
                    maxItems: 32
                    minItems: 1
                    type: array
                    x-kubernetes-list-type: set
                  role:
                    description: role selects nodes of this role, such as Compute.
                      When unset, any role but Management will do.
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
                - message: 'set groups, xnames or role: the whole inventory cannot
                    be a pool'
                  rule: has(self.groups) || has(self.xnames) || has(self.role)
              ownerID:
                description: ownerID is the random ID from which the ownership mark
                  derives. The controller sets it.
                maxLength: 64
                minLength: 16
                pattern: ^[0-9a-z-]+$
                type: string
              providerID:
                description: providerID is openchami://<xname>/<name of this object>.
                  The controller sets it before it turns the node on.
                maxLength: 512
                pattern: ^openchami://[a-z0-9]+/[a-z0-9.-]+$
                type: string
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
            x-kubernetes-validations:
            - message: connectionRef cannot change once a node is chosen
              rule: '!has(oldSelf.allocation) || !has(oldSelf.connectionRef) || (has(self.connectionRef)
                && self.connectionRef == oldSelf.connectionRef)'
            - message: ownerID cannot change once it is set
              rule: '!has(oldSelf.ownerID) || (has(self.ownerID) && self.ownerID ==
                oldSelf.ownerID)'
            - message: providerID cannot change once it is set
              rule: '!has(oldSelf.providerID) || (has(self.providerID) && self.providerID
                == oldSelf.providerID)'
            - message: allocation.xname cannot change once the node may be running;
                replace the machine
              rule: '!has(oldSelf.providerID) || !has(oldSelf.allocation) || (has(self.allocation)
                && self.allocation.xname == oldSelf.allocation.xname)'
            - message: 'allocation.stage cannot go back: the node would be reset again'
              rule: '!has(oldSelf.providerID) || !has(oldSelf.allocation) || !has(self.allocation)
                || self.allocation.stage in [oldSelf.allocation.stage, ''Stopped'']
                || (self.allocation.stage == ''Joined'' && oldSelf.allocation.stage
                != ''Stopped'') || (self.allocation.stage == ''Started'' && oldSelf.allocation.stage
                == ''Starting'')'
            - message: providerID is set by the controller; to ask for one node, use
                nodeSelector.xnames
              rule: '!has(self.providerID) || has(self.allocation)'
            - message: nodeSelector cannot change once the node may be running; replace
                the machine
              rule: '!has(oldSelf.providerID) || self.nodeSelector == oldSelf.nodeSelector'
            - message: boot cannot change once the node may be running; replace the
                machine
              rule: '!has(oldSelf.providerID) || self.boot == oldSelf.boot'
            - message: cloudInit cannot change once the node may be running; replace
                the machine
              rule: '!has(oldSelf.providerID) || has(self.cloudInit) == has(oldSelf.cloudInit)'
          status:
            description: status is the observed state.
            properties:
              addresses:
                description: addresses are the node's host name and the addresses
                  that the inventory has for it.
                items:
                  description: MachineAddress contains information for the node's
                    address.
                  properties:
                    address:
                      description: address is the machine address.
                      maxLength: 256
                      minLength: 1
                      type: string
                    type:
                      description: type is the machine address type, one of Hostname,
                        ExternalIP, InternalIP, ExternalDNS or InternalDNS.
                      enum:
                      - Hostname
                      - ExternalIP
                      - InternalIP
                      - ExternalDNS
                      - InternalDNS
                      type: string
                  required:
                  - address
                  - type
                  type: object
                maxItems: 256
                type: array
                x-kubernetes-list-type: atomic
              conditions:
                description: conditions are Ready and Paused.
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
              failureDomain:
                description: failureDomain is the failure domain of the OpenCHAMICluster
                  that the node is in, if any.
                maxLength: 256
                minLength: 1
                type: string
              identity:
                description: 'identity is how Omni knows this machine: by its MAC
                  addresses, since the inventory''s UUID may be invented.'
                properties:
                  disposable:
                    description: |-
                      disposable is true if deleting the infrastructure machine destroys its disks, as with a VM.
                      Such a machine need not be wiped if it cannot be, and is unregistered from Omni afterwards.
                    type: boolean
                  gone:
                    description: gone is true once the provider has seen that the
                      machine was destroyed and cannot come back.
                    type: boolean
                  leased:
                    description: |-
                      leased is true if deleting the infrastructure machine switches it off and returns it, with its disks, to
                      a pool outside Omni. Its Machine then says whether it was wiped, and it is unregistered from Omni afterwards.
                    type: boolean
                  macAddresses:
                    description: macAddresses identify the machine where no uuid is
                      known, such as 02:00:0a:14:00:1a.
                    items:
                      maxLength: 17
                      pattern: ^[0-9a-fA-F]{2}(:[0-9a-fA-F]{2}){5}$
                      type: string
                    maxItems: 64
                    type: array
                    x-kubernetes-list-type: set
                  uuid:
                    description: uuid is the machine's SMBIOS system UUID, which Omni
                      uses as its ID.
                    maxLength: 36
                    pattern: ^[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}$
                    type: string
                type: object
              initialization:
                description: initialization tells Cluster API that the node has been
                  started.
                minProperties: 1
                properties:
                  provisioned:
                    description: |-
                      provisioned is true once the infrastructure has worked for the first time, and then stays true.
                      The Ready condition says whether it works now.
                    type: boolean
                type: object
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
