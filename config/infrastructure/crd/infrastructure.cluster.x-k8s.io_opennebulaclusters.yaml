---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.21.0
  labels:
    cluster.x-k8s.io/v1beta2: v1alpha1
  name: opennebulaclusters.infrastructure.cluster.x-k8s.io
spec:
  group: infrastructure.cluster.x-k8s.io
  names:
    categories:
    - cluster-api
    kind: OpenNebulaCluster
    listKind: OpenNebulaClusterList
    plural: opennebulaclusters
    shortNames:
    - onec
    singular: opennebulacluster
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .metadata.labels['cluster\.x-k8s\.io/cluster-name']
      name: Cluster
      type: string
    - jsonPath: .spec.connectionRef.name
      name: Connection
      type: string
    - jsonPath: .spec.controlPlaneEndpoint.host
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
        description: OpenNebulaCluster is the infrastructure of a Cluster whose machines
          are OpenNebula VMs.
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
                  connectionRef names the OpenNebulaConnection, in this namespace, that the cluster's machines use
                  unless they name their own. It cannot change once the cluster is provisioned.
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
              controlPlaneAntiAffinity:
                description: |-
                  controlPlaneAntiAffinity keeps control-plane VMs on different hosts, through a VM group.
                  When unset, they may share a host.
                properties:
                  hosts:
                    description: |-
                      hosts is how many hosts the control plane can count on, which OpenNebula does not tell a tenant. Members get
                      a host each until that many are in use, and share them evenly beyond that. In a rollout, a replacement may
                      share a host with the member that it replaces. A change reaches new machines only, except that 1 removes
                      the VM group at once.
                    format: int32
                    maximum: 10000
                    minimum: 1
                    type: integer
                required:
                - hosts
                type: object
              controlPlaneEndpoint:
                description: |-
                  controlPlaneEndpoint is the address of the cluster's Kubernetes API, if you provide one yourself.
                  When unset, the controller sets it to the load balancer or the virtual IP, except with an
                  OmniControlPlane, which publishes Omni's proxy. It cannot change once the cluster is provisioned.
                minProperties: 1
                properties:
                  host:
                    description: host is the hostname on which the API server is serving.
                    maxLength: 512
                    minLength: 1
                    type: string
                  port:
                    description: port is the port on which the API server is serving.
                    format: int32
                    maximum: 65535
                    minimum: 1
                    type: integer
                type: object
                x-kubernetes-validations:
                - message: set both host and port
                  rule: has(self.host) && has(self.port)
              failureDomains:
                description: |-
                  failureDomains are groups of hosts that fail independently. The control plane spreads over them, and a
                  MachineDeployment can name one. A change reaches new machines only.
                items:
                  description: OpenNebulaFailureDomain selects hosts. A host must
                    meet all of clusterID, hosts and requirements that are set.
                  properties:
                    clusterID:
                      description: clusterID selects the hosts of one OpenNebula cluster.
                      format: int32
                      minimum: 0
                      type: integer
                    controlPlane:
                      description: controlPlane says whether control-plane machines
                        are spread to this domain. The default is true.
                      type: boolean
                    hosts:
                      description: hosts selects hosts by their exact names. For wildcards,
                        use requirements.
                      items:
                        maxLength: 128
                        pattern: ^[A-Za-z0-9._@-]+$
                        type: string
                      maxItems: 256
                      minItems: 1
                      type: array
                      x-kubernetes-list-type: set
                    name:
                      description: name is what a Machine's spec.failureDomain refers
                        to. It has the form of a label value.
                      maxLength: 63
                      minLength: 1
                      pattern: ^[A-Za-z0-9]([A-Za-z0-9._-]*[A-Za-z0-9])?$
                      type: string
                    requirements:
                      description: requirements selects hosts by an expression of
                        OpenNebula's scheduler, such as RACK = "a".
                      maxLength: 4096
                      minLength: 1
                      pattern: \S
                      type: string
                  required:
                  - name
                  type: object
                  x-kubernetes-validations:
                  - message: set clusterID, hosts or requirements
                    rule: has(self.clusterID) || has(self.hosts) || has(self.requirements)
                maxItems: 100
                minItems: 1
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
              loadBalancer:
                description: |-
                  loadBalancer asks the router to balance ports over the control-plane machines, on its floating
                  address in the public network, or in the private one if there is no other.
                properties:
                  ports:
                    default:
                    - 6443
                    description: |-
                      ports are the TCP ports that are passed on to the same port of the control-plane machines.
                      The first is that of the Kubernetes API.
                    items:
                      format: int32
                      maximum: 65535
                      minimum: 1
                      type: integer
                    maxItems: 16
                    minItems: 1
                    type: array
                    x-kubernetes-list-type: atomic
                    x-kubernetes-validations:
                    - message: a port is listed twice
                      rule: self.all(p, self.exists_one(q, q == p))
                type: object
              networks:
                description: |-
                  networks are where the router is, and machines that name no network themselves.
                  They cannot change once the router or the virtual IP has its addresses.
                minProperties: 1
                properties:
                  private:
                    description: private is the network of the machines, behind the
                      router if there is one.
                    properties:
                      dns:
                        description: dns replaces the network's name servers for the
                          cluster's VMs. When unset, machines behind a router get
                          the router.
                        items:
                          maxLength: 45
                          type: string
                          x-kubernetes-validations:
                          - message: must be an IP address
                            rule: isIP(self)
                        maxItems: 3
                        minItems: 1
                        type: array
                        x-kubernetes-list-type: atomic
                      floatingIP:
                        description: floatingIP is the IPv4 address that the router's
                          VMs share on this network. When unset, OpenNebula picks
                          one.
                        maxLength: 15
                        type: string
                        x-kubernetes-validations:
                        - message: must be an IPv4 address
                          rule: isIP(self) && ip(self).family() == 4
                      floatingOnly:
                        description: floatingOnly gives the router's VMs no address
                          of their own on this network, which saves scarce ones.
                        type: boolean
                      gateway:
                        description: gateway replaces the network's IPv4 gateway for
                          the cluster's VMs. When unset, machines behind a router
                          get the router.
                        maxLength: 15
                        type: string
                        x-kubernetes-validations:
                        - message: must be an IPv4 address
                          rule: isIP(self) && ip(self).family() == 4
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
                  public:
                    description: public is the network that leads out of the cluster.
                      The load balancer listens on it.
                    properties:
                      dns:
                        description: dns replaces the network's name servers for the
                          cluster's VMs. When unset, machines behind a router get
                          the router.
                        items:
                          maxLength: 45
                          type: string
                          x-kubernetes-validations:
                          - message: must be an IP address
                            rule: isIP(self)
                        maxItems: 3
                        minItems: 1
                        type: array
                        x-kubernetes-list-type: atomic
                      floatingIP:
                        description: floatingIP is the IPv4 address that the router's
                          VMs share on this network. When unset, OpenNebula picks
                          one.
                        maxLength: 15
                        type: string
                        x-kubernetes-validations:
                        - message: must be an IPv4 address
                          rule: isIP(self) && ip(self).family() == 4
                      floatingOnly:
                        description: floatingOnly gives the router's VMs no address
                          of their own on this network, which saves scarce ones.
                        type: boolean
                      gateway:
                        description: gateway replaces the network's IPv4 gateway for
                          the cluster's VMs. When unset, machines behind a router
                          get the router.
                        maxLength: 15
                        type: string
                        x-kubernetes-validations:
                        - message: must be an IPv4 address
                          rule: isIP(self) && ip(self).family() == 4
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
                type: object
              ownerID:
                description: ownerID is the random ID from which the cluster's ownership
                  mark derives. The controller sets it.
                maxLength: 64
                minLength: 16
                pattern: ^[0-9a-z-]+$
                type: string
              router:
                description: router asks for a virtual router on the networks. It
                  can be added later, but not removed.
                properties:
                  context:
                    additionalProperties:
                      description: OpenNebulaRouterContextValue is the value of a
                        router's context variable.
                      maxLength: 16384
                      type: string
                      x-kubernetes-validations:
                      - message: OpenNebula would alter a value that holds $ or ]]>
                          or ends in a backslash; use a variable that takes base64,
                          such as START_SCRIPT_BASE64
                        rule: '!self.contains(''$'') && !self.contains('']]>'') &&
                          !self.endsWith(''\\'')'
                    description: |-
                      context holds more context variables for the appliance, such as ONEAPP_VNF_NAT4_PORT_FWD0. They
                      override the template's and those that the fields above give.
                    maxProperties: 64
                    type: object
                    x-kubernetes-validations:
                    - message: names must be upper-case letters, digits and underscores
                      rule: self.all(k, k.matches('^[A-Z][A-Z0-9_]{0,127}$'))
                    - message: NETWORK and ONEAPP_VNF_HAPROXY_* are set by the controller;
                        use loadBalancer
                      rule: self.all(k, !k.startsWith('ONEAPP_VNF_HAPROXY_') && k
                        != 'NETWORK')
                  dns:
                    description: |-
                      dns makes the router the name server of the private network. It is on unless set to false,
                      and needs both networks.
                    type: boolean
                  image:
                    description: image is the appliance's image, for VMs with 1 CPU
                      and 512 MiB of memory.
                    properties:
                      checksum:
                        description: 'checksum is that of the file as downloaded:
                          sha1:<hex> or md5:<hex>. OpenNebula verifies no other kind.'
                        maxLength: 136
                        type: string
                        x-kubernetes-validations:
                        - message: must be sha1:<40 hex digits> or md5:<32 hex digits>;
                            OpenNebula verifies no other kind
                          rule: self.matches('^(sha1:[0-9a-fA-F]{40}|md5:[0-9a-fA-F]{32})$')
                      datastore:
                        description: datastore is the image datastore to import into.
                          When unset, it is the one named default.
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
                            user or password; percent-encode other characters than
                            letters, digits and -._~:/?@&+,=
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
                  nameservers:
                    description: |-
                      nameservers are where the router forwards DNS queries. When unset, it uses those of the public
                      network, or else the root servers.
                    items:
                      maxLength: 45
                      type: string
                      x-kubernetes-validations:
                      - message: must be an IP address
                        rule: isIP(self)
                    maxItems: 8
                    minItems: 1
                    type: array
                    x-kubernetes-list-type: atomic
                  nat:
                    description: |-
                      nat hides the private network behind the router's public address. It is on unless set to false,
                      and needs both networks.
                    type: boolean
                  replicas:
                    default: 1
                    description: replicas is the number of VMs. One holds the floating
                      addresses, and the others stand by.
                    format: int32
                    maximum: 8
                    minimum: 1
                    type: integer
                  template:
                    description: template is a VM template with VROUTER=YES that the
                      router's VMs start from.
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
                  vrrpID:
                    description: vrrpID must differ between the routers of one network.
                      When unset, it is the router's ID modulo 255, plus 1.
                    format: int32
                    maximum: 255
                    minimum: 1
                    type: integer
                type: object
                x-kubernetes-validations:
                - message: set exactly one of template and image
                  rule: has(self.template) != has(self.image)
              virtualIP:
                description: virtualIP reserves an address for the control-plane machines
                  to share. It can be added later, but not removed.
                properties:
                  address:
                    description: address is the IPv4 address to reserve. When unset,
                      OpenNebula picks one.
                    maxLength: 15
                    type: string
                    x-kubernetes-validations:
                    - message: must be an IPv4 address
                      rule: isIP(self) && ip(self).family() == 4
                  port:
                    default: 6443
                    description: port is the port of the Kubernetes API at that address.
                    format: int32
                    maximum: 65535
                    minimum: 1
                    type: integer
                type: object
            required:
            - connectionRef
            type: object
            x-kubernetes-validations:
            - message: router needs networks
              rule: '!has(self.router) || has(self.networks)'
            - message: virtualIP needs networks
              rule: '!has(self.virtualIP) || has(self.networks)'
            - message: loadBalancer needs router
              rule: '!has(self.loadBalancer) || has(self.router)'
            - message: set at most one of loadBalancer and virtualIP
              rule: '!has(self.loadBalancer) || !has(self.virtualIP)'
            - message: floatingIP and floatingOnly need router; virtualIP reserves
                an address without one
              rule: has(self.router) || !(self.?networks.?public.?floatingIP.hasValue()
                || self.?networks.?private.?floatingIP.hasValue() || self.?networks.?public.?floatingOnly.orValue(false)
                || self.?networks.?private.?floatingOnly.orValue(false))
            - message: the router's VMs need their own addresses on the machines'
                network, so only a public network beside a private one can be floatingOnly
              rule: '!self.?networks.?private.?floatingOnly.orValue(false) && (!self.?networks.?public.?floatingOnly.orValue(false)
                || has(self.networks.private))'
            - message: the router's nat, dns and nameservers need both a public and
                a private network
              rule: '!(self.?router.?nat.orValue(false) || self.?router.?dns.orValue(false)
                || self.?router.?nameservers.hasValue()) || (self.?networks.?public.hasValue()
                && self.?networks.?private.hasValue())'
          status:
            description: status is the observed state.
            properties:
              conditions:
                description: conditions are Ready, Recorded and Paused.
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
              failureDomains:
                description: failureDomains are those of the spec, in the form that
                  Cluster API reads.
                items:
                  description: |-
                    FailureDomain is the Schema for Cluster API failure domains.
                    It allows controllers to understand how many failure domains a cluster can optionally span across.
                  properties:
                    attributes:
                      additionalProperties:
                        type: string
                      description: attributes is a free form map of attributes an
                        infrastructure provider might use or require.
                      type: object
                    controlPlane:
                      description: controlPlane determines if this failure domain
                        is suitable for use by control plane machines.
                      type: boolean
                    name:
                      description: name is the name of the failure domain.
                      maxLength: 256
                      minLength: 1
                      type: string
                  required:
                  - name
                  type: object
                maxItems: 100
                minItems: 1
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
              initialization:
                description: initialization tells Cluster API that machines can be
                  created.
                minProperties: 1
                properties:
                  provisioned:
                    description: |-
                      provisioned is true once the infrastructure has worked for the first time, and then stays true.
                      The Ready condition says whether it works now.
                    type: boolean
                type: object
              router:
                description: router is the virtual router, once it has its addresses.
                properties:
                  backends:
                    description: backends are the addresses that every running VM's
                      load balancer was last known to have.
                    items:
                      maxLength: 45
                      type: string
                    maxItems: 256
                    type: array
                    x-kubernetes-list-type: atomic
                  id:
                    description: id is the virtual router's ID in OpenNebula.
                    format: int32
                    minimum: 0
                    type: integer
                  privateIP:
                    description: privateIP is the floating address on the private
                      network.
                    maxLength: 45
                    type: string
                  publicIP:
                    description: publicIP is the floating address on the public network.
                    maxLength: 45
                    type: string
                  runningReplicas:
                    description: runningReplicas is the number of the router's VMs
                      that run.
                    format: int32
                    minimum: 0
                    type: integer
                required:
                - id
                - runningReplicas
                type: object
              virtualIP:
                description: virtualIP is the reserved address.
                maxLength: 45
                type: string
            type: object
        required:
        - spec
        type: object
        x-kubernetes-validations:
        - message: spec.connectionRef cannot change once the cluster is provisioned;
            edit the OpenNebulaConnection instead
          rule: '!oldSelf.?status.?initialization.?provisioned.orValue(false) || self.spec.connectionRef
            == oldSelf.spec.connectionRef'
        - message: spec.ownerID cannot change once it is set
          rule: '!has(oldSelf.spec.ownerID) || (has(self.spec.ownerID) && self.spec.ownerID
            == oldSelf.spec.ownerID)'
        - message: spec.controlPlaneEndpoint cannot change once the cluster is provisioned
          rule: '!oldSelf.?status.?initialization.?provisioned.orValue(false) || !has(oldSelf.spec.controlPlaneEndpoint)
            || (has(self.spec.controlPlaneEndpoint) && self.spec.controlPlaneEndpoint
            == oldSelf.spec.controlPlaneEndpoint)'
        - message: spec.router cannot be removed
          rule: '!has(oldSelf.spec.router) || has(self.spec.router)'
        - message: spec.virtualIP cannot be removed
          rule: '!has(oldSelf.spec.virtualIP) || has(self.spec.virtualIP)'
        - message: spec.networks cannot change once the router or the virtual IP has
            its addresses
          rule: '!(oldSelf.?status.?router.hasValue() || oldSelf.?status.?virtualIP.hasValue())
            || !has(oldSelf.spec.networks) || (has(self.spec.networks) && self.spec.networks
            == oldSelf.spec.networks)'
        - message: spec.virtualIP cannot change once the address is reserved
          rule: '!oldSelf.?status.?virtualIP.hasValue() || !has(oldSelf.spec.virtualIP)
            || !has(self.spec.virtualIP) || self.spec.virtualIP == oldSelf.spec.virtualIP'
        - message: spec.loadBalancer.ports must keep the port of spec.controlPlaneEndpoint
          rule: '!has(oldSelf.spec.loadBalancer) || !has(oldSelf.spec.controlPlaneEndpoint)
            || !has(self.spec.controlPlaneEndpoint) || !(self.spec.controlPlaneEndpoint.port
            in oldSelf.spec.loadBalancer.ports) || (has(self.spec.loadBalancer) &&
            self.spec.controlPlaneEndpoint.port in self.spec.loadBalancer.ports)'
    served: true
    storage: true
    subresources:
      status: {}
