---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.21.0
  labels:
    cluster.x-k8s.io/v1beta2: v1alpha1
    omnebula.cluster.x-k8s.io/orphanable: "true"
  name: omnimachines.infrastructure.cluster.x-k8s.io
spec:
  group: infrastructure.cluster.x-k8s.io
  names:
    categories:
    - cluster-api
    kind: OmniMachine
    listKind: OmniMachineList
    plural: omnimachines
    singular: omnimachine
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .metadata.labels['cluster\.x-k8s\.io/cluster-name']
      name: Cluster
      type: string
    - jsonPath: .spec.reservedID
      name: Host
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
        description: OmniMachine gives a Machine a host that is already registered
          in Omni.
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
                description: hosts are taken in this order, the first that is free,
                  each with settings of its own.
                items:
                  description: OmniHost is one registered host, with the Talos settings
                    that only it gets.
                  properties:
                    id:
                      description: id is the host's ID in Omni, which is its SMBIOS
                        UUID.
                      maxLength: 36
                      pattern: ^[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}$
                      type: string
                    install:
                      description: install says where Talos is installed on this host.
                        It wins over the OmniConfig's.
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
                            description: annotations are put on the resource in Omni,
                              like labels.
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
                                description: secretKeyRef names a value of a Secret.
                                  Whoever may read the cluster in Omni can read the
                                  value there.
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
                  rule: self.all(a, self.exists_one(b, a.id.lowerAscii() == b.id.lowerAscii()))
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
              ownerID:
                description: ownerID is the random ID from which the mark on the reserved
                  host derives. The controller sets it.
                maxLength: 64
                minLength: 16
                pattern: ^[0-9a-z-]+$
                type: string
              providerID:
                description: |-
                  providerID is what the host's kubelet reports. The controller sets it to omni://<ID> once the host has
                  joined. Give it, with machineID, to keep the one that an existing Node has.
                maxLength: 512
                minLength: 1
                type: string
              reservedID:
                description: |-
                  reservedID is the ID in Omni of the reserved host. The controller sets it, and picks another host if
                  Omni gives this one to someone else before it has joined.
                maxLength: 36
                pattern: ^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$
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
            - message: connectionRef cannot change once it is set
              rule: '!has(oldSelf.connectionRef) || (has(self.connectionRef) && self.connectionRef
                == oldSelf.connectionRef)'
            - message: ownerID cannot change once it is set
              rule: '!has(oldSelf.ownerID) || (has(self.ownerID) && self.ownerID ==
                oldSelf.ownerID)'
            - message: providerID cannot change once it is set
              rule: '!has(oldSelf.providerID) || (has(self.providerID) && self.providerID
                == oldSelf.providerID)'
            - message: providerID can be given only together with machineID
              rule: '!has(self.providerID) || has(self.machineID) || has(self.reservedID)'
            - message: reservedID cannot change once the host has joined; replace
                the machine
              rule: '!has(oldSelf.providerID) || !has(oldSelf.reservedID) || (has(self.reservedID)
                && self.reservedID == oldSelf.reservedID)'
            - message: machineID cannot change once its host is reserved; replace
                the machine
              rule: '!has(self.reservedID) || !has(self.machineID) || self.machineID.lowerAscii()
                == self.reservedID'
            - message: hosts must keep the reserved host; replace the machine
              rule: '!has(self.reservedID) || !has(self.hosts) || self.hosts.exists(h,
                h.id.lowerAscii() == self.reservedID)'
            - message: the reserved host's install.disk cannot change; replace the
                machine
              rule: '!has(oldSelf.reservedID) || (has(self.hosts) == has(oldSelf.hosts)
                && (!has(self.hosts) || self.hosts.all(h, h.id.lowerAscii() != oldSelf.reservedID
                || oldSelf.hosts.exists(o, o.id == h.id && (has(o.install) && has(o.install.disk)
                ? has(h.install) && has(h.install.disk) && h.install.disk == o.install.disk
                : !has(h.install) || !has(h.install.disk))))))'
            - message: machineClass and selector cannot change once the host has joined;
                replace the machine
              rule: '!has(oldSelf.providerID) || !has(oldSelf.reservedID) || (has(self.machineClass)
                == has(oldSelf.machineClass) && (!has(self.machineClass) || self.machineClass
                == oldSelf.machineClass) && has(self.selector) == has(oldSelf.selector)
                && (!has(self.selector) || self.selector == oldSelf.selector))'
            - message: the other hosts cannot change once the reserved one has joined;
                edit the template
              rule: '!has(oldSelf.providerID) || !has(oldSelf.reservedID) || !has(self.hosts)
                || !has(oldSelf.hosts) || (size(self.hosts) == size(oldSelf.hosts)
                && self.hosts.all(h, h.id.lowerAscii() == oldSelf.reservedID || h
                in oldSelf.hosts))'
            - message: set exactly one of machineID, hosts, machineClass and selector
              rule: '[has(self.machineID), has(self.hosts), has(self.machineClass),
                has(self.selector)].exists_one(isSet, isSet)'
          status:
            description: status is the observed state.
            properties:
              addresses:
                description: addresses are the host's name and addresses, as Omni
                  reports them.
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
                description: conditions are Ready, which is true while the host is
                  in the cluster and connected, and Paused.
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
              identity:
                description: identity is the reserved host. It is never disposable.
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
                description: initialization tells Cluster API that the host has joined,
                  and will not be exchanged for another.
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
