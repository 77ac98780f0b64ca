---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.21.0
  labels:
    cluster.x-k8s.io/v1beta2: v1alpha1
  name: opennebulamachinetemplates.infrastructure.cluster.x-k8s.io
spec:
  group: infrastructure.cluster.x-k8s.io
  names:
    categories:
    - cluster-api
    kind: OpenNebulaMachineTemplate
    listKind: OpenNebulaMachineTemplateList
    plural: opennebulamachinetemplates
    shortNames:
    - onemt
    singular: opennebulamachinetemplate
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.template.spec.image.name
      name: Image
      type: string
    - jsonPath: .status.capacity.cpu
      name: VCPU
      type: string
    - jsonPath: .status.capacity.memory
      name: Memory
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: |-
          OpenNebulaMachineTemplate describes the VMs of a MachineDeployment or a control plane.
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
                description: template is what each new OpenNebulaMachine starts from.
                properties:
                  metadata:
                    description: metadata holds labels and annotations for each new
                      OpenNebulaMachine.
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
                    description: spec is the spec of each new OpenNebulaMachine.
                    properties:
                      attributes:
                        description: attributes are further attributes of the VM's
                          template, for what has no field here.
                        items:
                          description: 'OpenNebulaAttribute is an attribute of a VM''s
                            template: a single value, or a vector of fields.'
                          properties:
                            fields:
                              additionalProperties:
                                description: OpenNebulaFieldText is a shorter OpenNebulaText.
                                maxLength: 2048
                                type: string
                                x-kubernetes-validations:
                                - message: OpenNebula cannot store ]]>, @^_^ or a
                                    carriage return
                                  rule: '!self.contains('']]>'') && !self.contains(''@^_^'')
                                    && !self.contains(''\r'')'
                                - message: OpenNebula drops blanks and line ends around
                                    a value; remove them, as with |- in YAML
                                  rule: self.trim().size() == self.size()
                              description: |-
                                fields are merged into the base template's vector of this name. INPUT, NIC_ALIAS, NUMA_NODE and
                                SCHED_ACTION can repeat, and are added to the base template's.
                              maxProperties: 24
                              minProperties: 1
                              type: object
                              x-kubernetes-validations:
                              - message: names must be up to 64 capital letters, digits
                                  and underscores
                                rule: self.all(k, k.matches('^[A-Z][A-Z0-9_]{0,63}$'))
                            name:
                              description: name is the attribute's name, such as FEATURES.
                                What the machine has a field for cannot be set here.
                              maxLength: 64
                              pattern: ^[A-Z][A-Z0-9_]*$
                              type: string
                              x-kubernetes-validations:
                              - message: this attribute is the provider's, or has
                                  a field of its own
                                rule: '!(self in [''NAME'', ''CPU'', ''VCPU'', ''MEMORY'',
                                  ''CONTEXT'', ''DISK'', ''NIC'', ''PCI'', ''SCHED_REQUIREMENTS'',
                                  ''REQUIREMENTS'']) && !self.startsWith(''OMNEBULA_'')'
                            value:
                              description: value replaces the base template's value.
                                LABELS are added to the base template's.
                              maxLength: 16384
                              minLength: 1
                              type: string
                              x-kubernetes-validations:
                              - message: OpenNebula cannot store ]]>, @^_^ or a carriage
                                  return
                                rule: '!self.contains('']]>'') && !self.contains(''@^_^'')
                                  && !self.contains(''\r'')'
                              - message: OpenNebula drops blanks and line ends around
                                  a value; remove them, as with |- in YAML
                                rule: self.trim().size() == self.size()
                          required:
                          - name
                          type: object
                          x-kubernetes-validations:
                          - message: set exactly one of value and fields
                            rule: has(self.value) != has(self.fields)
                          - message: OS takes fields, and its UUID is the machine's
                              identity and cannot be set
                            rule: self.name != 'OS' || (has(self.fields) && !('UUID'
                              in self.fields))
                          - message: LABELS takes a value, and labels under omnebula/
                              are the provider's
                            rule: self.name != 'LABELS' || (has(self.value) && !self.value.contains('omnebula/'))
                          - message: set firmware, secureBoot or cpuModel instead
                            rule: '!has(self.fields) || !(self.name == ''OS'' && (''FIRMWARE''
                              in self.fields || ''FIRMWARE_SECURE'' in self.fields)
                              || self.name == ''CPU_MODEL'' && ''MODEL'' in self.fields)'
                        maxItems: 32
                        minItems: 1
                        type: array
                        x-kubernetes-list-type: atomic
                      connectionRef:
                        description: |-
                          connectionRef names the OpenNebulaConnection, in this namespace, that the VM is made through.
                          When unset, the controller copies it from the OpenNebulaCluster.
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
                      context:
                        additionalProperties:
                          description: OpenNebulaText is a value that reaches OpenNebula
                            exactly as written.
                          maxLength: 16384
                          type: string
                          x-kubernetes-validations:
                          - message: OpenNebula cannot store ]]>, @^_^ or a carriage
                              return
                            rule: '!self.contains('']]>'') && !self.contains(''@^_^'')
                              && !self.contains(''\r'')'
                          - message: OpenNebula drops blanks and line ends around
                              a value; remove them, as with |- in YAML
                            rule: self.trim().size() == self.size()
                        description: |-
                          context holds further variables for the guest, and overrides the base template's. They arrive as
                          written: $ expands nothing. Whoever can read the VM can read them.
                        maxProperties: 64
                        minProperties: 1
                        type: object
                        x-kubernetes-validations:
                        - message: names must be up to 64 capital letters, digits
                            and underscores
                          rule: self.all(k, k.matches('^[A-Z][A-Z0-9_]{0,63}$'))
                        - message: USER_DATA, its encoding, SET_HOSTNAME, NETWORK
                            and VMID are set by the provider
                          rule: self.all(k, !(k in ['USER_DATA', 'USERDATA', 'USER_DATA_ENCODING',
                            'USERDATA_ENCODING', 'SET_HOSTNAME', 'NETWORK', 'VMID']))
                        - message: OpenNebula rewrites DISK_ID, FILES_DS and ETH<n>_
                            variables; use the NIC's fields or a base template
                          rule: self.all(k, !k.matches('^(ETH[0-9]+_|(DISK_ID|FILES_DS)$)'))
                      cpu:
                        anyOf:
                        - type: integer
                        - type: string
                        description: |-
                          cpu is the share of the host's processors reserved for the VM, such as 2, "0.5" or 500m.
                          When neither this nor the base template sets it, it equals vcpu.
                        pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                        x-kubernetes-int-or-string: true
                        x-kubernetes-validations:
                        - message: must be between 10m and 1024
                          rule: isQuantity(string(self)) && quantity(string(self)).compareTo(quantity('10m'))
                            >= 0 && quantity(string(self)).compareTo(quantity('1024'))
                            <= 0
                      cpuModel:
                        description: |-
                          cpuModel is the processor that the guest sees, such as host-passthrough. Talos needs x86-64-v2,
                          which KVM's default model lacks.
                        maxLength: 64
                        pattern: ^[A-Za-z0-9][A-Za-z0-9_.-]*$
                        type: string
                      datastore:
                        description: |-
                          datastore is the system datastore that holds the VM's disks while it runs.
                          When unset, the scheduler chooses.
                        properties:
                          id:
                            description: id is the object's numeric ID.
                            format: int32
                            minimum: 0
                            type: integer
                          name:
                            description: |-
                              name is looked up among the objects that the connection's user can see. The user's own object
                              comes first; a name that only several other owners have is reported as ambiguous.
                            maxLength: 128
                            minLength: 1
                            type: string
                        type: object
                        x-kubernetes-validations:
                        - message: set exactly one of name and id
                          rule: has(self.name) != has(self.id)
                      diskSize:
                        anyOf:
                        - type: integer
                        - type: string
                        description: |-
                          diskSize is the size of the boot disk, from 64Mi to 1Pi, such as 20Gi. It is rounded up to whole MiB
                          and cannot be less than the image's. When unset, the base template's or the image's size applies.
                        pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                        x-kubernetes-int-or-string: true
                        x-kubernetes-validations:
                        - message: must be between 64Mi and 1Pi; give a unit, as in
                            20Gi
                          rule: isQuantity(string(self)) && quantity(string(self)).compareTo(quantity('64Mi'))
                            >= 0 && quantity(string(self)).compareTo(quantity('1Pi'))
                            <= 0
                      extraDisks:
                        description: extraDisks are attached after the boot disk and
                          the base template's disks, in this order.
                        items:
                          description: OpenNebulaDisk is a disk besides the boot disk.
                            It is destroyed with the VM, unless its image is persistent.
                          properties:
                            attributes:
                              additionalProperties:
                                description: OpenNebulaFieldText is a shorter OpenNebulaText.
                                maxLength: 2048
                                type: string
                                x-kubernetes-validations:
                                - message: OpenNebula cannot store ]]>, @^_^ or a
                                    carriage return
                                  rule: '!self.contains('']]>'') && !self.contains(''@^_^'')
                                    && !self.contains(''\r'')'
                                - message: OpenNebula drops blanks and line ends around
                                    a value; remove them, as with |- in YAML
                                  rule: self.trim().size() == self.size()
                              description: attributes are further fields of the DISK,
                                such as FORMAT, CACHE or DEV_PREFIX.
                              maxProperties: 24
                              minProperties: 1
                              type: object
                              x-kubernetes-validations:
                              - message: the image and the size have fields of their
                                  own
                                rule: self.all(k, !(k in ['IMAGE', 'IMAGE_ID', 'IMAGE_UNAME',
                                  'IMAGE_UID', 'SIZE']))
                              - message: names must be up to 64 capital letters, digits
                                  and underscores
                                rule: self.all(k, k.matches('^[A-Z][A-Z0-9_]{0,63}$'))
                            image:
                              description: image is what the disk starts from. Without
                                one the disk is empty.
                              properties:
                                id:
                                  description: id is the object's numeric ID.
                                  format: int32
                                  minimum: 0
                                  type: integer
                                name:
                                  description: |-
                                    name is looked up among the objects that the connection's user can see. The user's own object
                                    comes first; a name that only several other owners have is reported as ambiguous.
                                  maxLength: 128
                                  minLength: 1
                                  type: string
                              type: object
                              x-kubernetes-validations:
                              - message: set exactly one of name and id
                                rule: has(self.name) != has(self.id)
                            size:
                              description: size is the disk's size, from 1Mi to 1Pi,
                                such as 100Gi. It is rounded up to whole MiB.
                              maxLength: 32
                              type: string
                              x-kubernetes-validations:
                              - message: must be between 1Mi and 1Pi; give a unit,
                                  as in 100Gi
                                rule: isQuantity(self) && quantity(self).compareTo(quantity('1Mi'))
                                  >= 0 && quantity(self).compareTo(quantity('1Pi'))
                                  <= 0
                          type: object
                          x-kubernetes-validations:
                          - message: set size for an empty disk, or image
                            rule: has(self.size) || has(self.image)
                        maxItems: 16
                        minItems: 1
                        type: array
                        x-kubernetes-list-type: atomic
                      firmware:
                        description: firmware is BIOS, UEFI, or the path of a UEFI
                          firmware file that the hosts allow.
                        maxLength: 256
                        type: string
                        x-kubernetes-validations:
                        - message: must be BIOS, UEFI or an absolute path
                          rule: self.matches('^(BIOS|UEFI|/[A-Za-z0-9_./-]+)$')
                      image:
                        description: image is the image of the boot disk. It replaces
                          the image of the base template's first disk.
                        properties:
                          checksum:
                            description: 'checksum is that of the file as downloaded:
                              sha1:<hex> or md5:<hex>. OpenNebula verifies no other
                              kind.'
                            maxLength: 136
                            type: string
                            x-kubernetes-validations:
                            - message: must be sha1:<40 hex digits> or md5:<32 hex
                                digits>; OpenNebula verifies no other kind
                              rule: self.matches('^(sha1:[0-9a-fA-F]{40}|md5:[0-9a-fA-F]{32})$')
                          datastore:
                            description: datastore is the image datastore to import
                              into. When unset, it is the one named default.
                            properties:
                              id:
                                description: id is the object's numeric ID.
                                format: int32
                                minimum: 0
                                type: integer
                              name:
                                description: |-
                                  name is looked up among the objects that the connection's user can see. The user's own object
                                  comes first; a name that only several other owners have is reported as ambiguous.
                                maxLength: 128
                                minLength: 1
                                type: string
                            type: object
                            x-kubernetes-validations:
                            - message: set exactly one of name and id
                              rule: has(self.name) != has(self.id)
                          id:
                            description: id is the numeric ID of an existing image.
                            format: int32
                            minimum: 0
                            type: integer
                          name:
                            description: |-
                              name is that of an existing image which the connection's user can see. The user's own image comes
                              first; a name that only several other owners have is reported as ambiguous.
                            maxLength: 128
                            minLength: 1
                            type: string
                          talos:
                            description: talos is a Talos image from an Image Factory,
                              or from a mirror of one.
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
                          url:
                            description: |-
                              url is where OpenNebula's front-end downloads a raw or qcow2 image from. It is downloaded once, so
                              new content needs a new URL or checksum.
                            maxLength: 2048
                            type: string
                            x-kubernetes-validations:
                            - message: must be the http or https URL of a file, without
                                user or password; percent-encode other characters
                                than letters, digits and -._~:/?@&+,=
                              rule: self.matches('^https?://[-A-Za-z0-9._:\\[\\]]+/[-A-Za-z0-9._~:/?@&+,=%]+$')
                        type: object
                        x-kubernetes-validations:
                        - message: set exactly one of name, id, url and talos
                          rule: '[has(self.name), has(self.id), has(self.url), has(self.talos)].exists_one(given,
                            given)'
                        - message: checksum needs url or talos.version
                          rule: '!has(self.checksum) || has(self.url) || (has(self.talos)
                            && has(self.talos.version))'
                        - message: datastore needs url or talos
                          rule: '!has(self.datastore) || has(self.url) || has(self.talos)'
                      memory:
                        anyOf:
                        - type: integer
                        - type: string
                        description: memory is the guest's memory, from 64Mi to 64Ti,
                          such as 4Gi. It is rounded up to whole MiB.
                        pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                        x-kubernetes-int-or-string: true
                        x-kubernetes-validations:
                        - message: must be between 64Mi and 64Ti; give a unit, as
                            in 4Gi
                          rule: isQuantity(string(self)) && quantity(string(self)).compareTo(quantity('64Mi'))
                            >= 0 && quantity(string(self)).compareTo(quantity('64Ti'))
                            <= 0
                      networks:
                        description: |-
                          networks gives the VM one NIC per entry, in this order. They replace the base template's NICs;
                          each keeps those settings of the NIC in its position that do not depend on the network.
                        items:
                          description: OpenNebulaNetworkInterface is one NIC of a
                            VM, given by the virtual network that it takes its lease
                            from.
                          properties:
                            addressesFromPools:
                              description: |-
                                addressesFromPools names the pool of a Cluster API IPAM provider that chooses the address to lease.
                                The pool's addresses must lie in the network's ranges. A NIC has one lease, so it takes one pool.
                              items:
                                description: AddressPoolReference names a pool of
                                  a Cluster API IPAM provider.
                                properties:
                                  apiGroup:
                                    description: apiGroup is the pool's API group,
                                      such as ipam.cluster.x-k8s.io.
                                    maxLength: 253
                                    pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                                    type: string
                                  kind:
                                    description: kind is the pool's kind, such as
                                      InClusterIPPool.
                                    maxLength: 63
                                    pattern: ^[a-zA-Z]([-a-zA-Z0-9]*[a-zA-Z0-9])?$
                                    type: string
                                  name:
                                    description: name is the pool's name.
                                    maxLength: 253
                                    pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                                    type: string
                                required:
                                - apiGroup
                                - kind
                                - name
                                type: object
                              maxItems: 1
                              minItems: 1
                              type: array
                              x-kubernetes-list-type: atomic
                            attributes:
                              additionalProperties:
                                description: OpenNebulaFieldText is a shorter OpenNebulaText.
                                maxLength: 2048
                                type: string
                                x-kubernetes-validations:
                                - message: OpenNebula cannot store ]]>, @^_^ or a
                                    carriage return
                                  rule: '!self.contains('']]>'') && !self.contains(''@^_^'')
                                    && !self.contains(''\r'')'
                                - message: OpenNebula drops blanks and line ends around
                                    a value; remove them, as with |- in YAML
                                  rule: self.trim().size() == self.size()
                              description: attributes are further fields of the NIC,
                                such as MODEL or VIRTIO_QUEUES.
                              maxProperties: 24
                              minProperties: 1
                              type: object
                              x-kubernetes-validations:
                              - message: the network, addresses, gateways, DNS and
                                  security groups have fields of their own
                                rule: self.all(k, !(k in ['NETWORK', 'NETWORK_ID',
                                  'NETWORK_UNAME', 'NETWORK_UID', 'NETWORK_MODE',
                                  'IP', 'IP6', 'GATEWAY', 'GATEWAY6', 'DNS', 'SECURITY_GROUPS']))
                              - message: names must be up to 64 capital letters, digits
                                  and underscores
                                rule: self.all(k, k.matches('^[A-Z][A-Z0-9_]{0,63}$'))
                            dns:
                              description: dns are the addresses of the guest's name
                                servers, in place of the network's.
                              items:
                                maxLength: 45
                                type: string
                              maxItems: 8
                              minItems: 1
                              type: array
                              x-kubernetes-list-type: atomic
                              x-kubernetes-validations:
                              - message: must be IP addresses
                                rule: self.all(server, isIP(server))
                            gateway:
                              description: gateway is the guest's IPv4 gateway, in
                                place of the pool's and the network's.
                              maxLength: 15
                              type: string
                              x-kubernetes-validations:
                              - message: must be an IPv4 address
                                rule: isIP(self) && ip(self).family() == 4
                            gateway6:
                              description: gateway6 is the guest's IPv6 gateway, in
                                place of the pool's and the network's.
                              maxLength: 45
                              type: string
                              x-kubernetes-validations:
                              - message: must be an IPv6 address
                                rule: isIP(self) && ip(self).family() == 6
                            id:
                              description: id is the object's numeric ID.
                              format: int32
                              minimum: 0
                              type: integer
                            ip:
                              description: |-
                                ip is the IPv4 address to lease, from one of the network's ranges. Only one VM can have it, so a
                                template with it serves one machine at a time; for more, use addressesFromPools or a reservation.
                              maxLength: 15
                              type: string
                              x-kubernetes-validations:
                              - message: must be an IPv4 address, without a prefix
                                  length
                                rule: isIP(self) && ip(self).family() == 4
                            ip6:
                              description: ip6 is like ip, for an IPv6 address from
                                a static range. OpenNebula leases none by address
                                from a SLAAC range.
                              maxLength: 45
                              type: string
                              x-kubernetes-validations:
                              - message: must be an IPv6 address, without a prefix
                                  length
                                rule: isIP(self) && ip(self).family() == 6
                            name:
                              description: |-
                                name is looked up among the objects that the connection's user can see. The user's own object
                                comes first; a name that only several other owners have is reported as ambiguous.
                              maxLength: 128
                              minLength: 1
                              type: string
                            securityGroups:
                              description: |-
                                securityGroups are added to those of the network and of the base template's NIC. Groups only allow,
                                so they restrict nothing while the network has OpenNebula's default group.
                              items:
                                description: OpenNebulaReference picks an OpenNebula
                                  object by name or by ID.
                                properties:
                                  id:
                                    description: id is the object's numeric ID.
                                    format: int32
                                    minimum: 0
                                    type: integer
                                  name:
                                    description: |-
                                      name is looked up among the objects that the connection's user can see. The user's own object
                                      comes first; a name that only several other owners have is reported as ambiguous.
                                    maxLength: 128
                                    minLength: 1
                                    type: string
                                type: object
                                x-kubernetes-validations:
                                - message: set exactly one of name and id
                                  rule: has(self.name) != has(self.id)
                              maxItems: 16
                              minItems: 1
                              type: array
                              x-kubernetes-list-type: atomic
                          type: object
                          x-kubernetes-validations:
                          - message: 'set at most one of ip, ip6 and addressesFromPools:
                              OpenNebula picks a lease by one address, and a dual-stack
                              range adds the other'
                            rule: '[has(self.ip), has(self.ip6), has(self.addressesFromPools)].filter(x,
                              x).size() <= 1'
                          - message: set exactly one of name and id
                            rule: has(self.name) != has(self.id)
                        maxItems: 16
                        minItems: 1
                        type: array
                        x-kubernetes-list-type: atomic
                      pciDevices:
                        description: pciDevices are passed through to the guest, besides
                          the base template's. Repeat an entry for several alike.
                        items:
                          description: OpenNebulaPCIDevice asks for one of a host's
                            PCI devices, such as a GPU. IDs are written as lspci -n
                            shows them.
                          properties:
                            attributes:
                              additionalProperties:
                                description: OpenNebulaFieldText is a shorter OpenNebulaText.
                                maxLength: 2048
                                type: string
                                x-kubernetes-validations:
                                - message: OpenNebula cannot store ]]>, @^_^ or a
                                    carriage return
                                  rule: '!self.contains('']]>'') && !self.contains(''@^_^'')
                                    && !self.contains(''\r'')'
                                - message: OpenNebula drops blanks and line ends around
                                    a value; remove them, as with |- in YAML
                                  rule: self.trim().size() == self.size()
                              description: attributes are further fields of the PCI
                                attribute, such as the PROFILE of a virtual GPU.
                              maxProperties: 24
                              minProperties: 1
                              type: object
                              x-kubernetes-validations:
                              - message: vendor, device, class and shortAddress have
                                  fields of their own
                                rule: self.all(k, !(k in ['VENDOR', 'DEVICE', 'CLASS',
                                  'SHORT_ADDRESS']))
                              - message: names must be up to 64 capital letters, digits
                                  and underscores
                                rule: self.all(k, k.matches('^[A-Z][A-Z0-9_]{0,63}$'))
                            class:
                              description: class is the class's ID, such as "0302".
                              maxLength: 4
                              pattern: ^[0-9a-fA-F]{4}$
                              type: string
                            device:
                              description: device is the device's ID, such as "20b5".
                              maxLength: 4
                              pattern: ^[0-9a-fA-F]{4}$
                              type: string
                            shortAddress:
                              description: shortAddress is the device's place in its
                                host, such as "3b:00.0".
                              maxLength: 7
                              pattern: ^[0-9a-f]{2}:[0-9a-f]{2}\.[0-7]$
                              type: string
                            vendor:
                              description: vendor is the vendor's ID, such as "10de".
                              maxLength: 4
                              pattern: ^[0-9a-fA-F]{4}$
                              type: string
                          type: object
                          x-kubernetes-validations:
                          - message: set either shortAddress, or some of vendor, device
                              and class
                            rule: has(self.shortAddress) != (has(self.vendor) || has(self.device)
                              || has(self.class))
                        maxItems: 16
                        minItems: 1
                        type: array
                        x-kubernetes-list-type: atomic
                      schedulingRequirements:
                        description: |-
                          schedulingRequirements is an expression of OpenNebula's scheduler that a host must meet, such as
                          GPU = "yes". The base template's requirements and the failure domain's must be met too.
                        maxLength: 1024
                        minLength: 1
                        type: string
                        x-kubernetes-validations:
                        - message: must hold no $, which OpenNebula would expand
                          rule: '!self.contains(''$'')'
                      secureBoot:
                        description: secureBoot turns the UEFI firmware's Secure Boot
                          on or off.
                        type: boolean
                      template:
                        description: |-
                          template is an OpenNebula VM template to start from. The other fields override it, and whatever
                          they leave unset stays as the template has it.
                        properties:
                          id:
                            description: id is the object's numeric ID.
                            format: int32
                            minimum: 0
                            type: integer
                          name:
                            description: |-
                              name is looked up among the objects that the connection's user can see. The user's own object
                              comes first; a name that only several other owners have is reported as ambiguous.
                            maxLength: 128
                            minLength: 1
                            type: string
                        type: object
                        x-kubernetes-validations:
                        - message: set exactly one of name and id
                          rule: has(self.name) != has(self.id)
                      vcpu:
                        description: |-
                          vcpu is the number of processors that the guest sees.
                          When neither this nor the base template sets it, it is cpu rounded up.
                        format: int32
                        maximum: 1024
                        minimum: 1
                        type: integer
                    type: object
                    x-kubernetes-validations:
                    - message: set image, or a base template that has a disk
                      rule: has(self.template) || has(self.image)
                    - message: set memory, or a base template that has it
                      rule: has(self.template) || has(self.memory)
                    - message: set cpu or vcpu, or a base template that has them
                      rule: has(self.template) || has(self.cpu) || has(self.vcpu)
                    - message: secureBoot needs a UEFI firmware
                      rule: '!self.?secureBoot.orValue(false) || (has(self.firmware)
                        ? self.firmware != ''BIOS'' : has(self.template))'
                required:
                - spec
                type: object
            required:
            - template
            type: object
          status:
            description: status describes the machines that the template makes.
            properties:
              capacity:
                additionalProperties:
                  anyOf:
                  - type: integer
                  - type: string
                  pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                  x-kubernetes-int-or-string: true
                description: 'capacity is what one machine has: cpu, memory and, where
                  known, ephemeral-storage and GPUs.'
                type: object
              conditions:
                description: conditions are CapacityKnown.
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
              nodeInfo:
                description: nodeInfo is a machine's architecture and operating system.
                minProperties: 1
                properties:
                  architecture:
                    description: architecture is the processor's, as in the label
                      kubernetes.io/arch.
                    enum:
                    - amd64
                    - arm64
                    - s390x
                    - ppc64le
                    type: string
                  operatingSystem:
                    description: operatingSystem is the guest's, as in the label kubernetes.io/os.
                    maxLength: 64
                    minLength: 1
                    type: string
                type: object
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
