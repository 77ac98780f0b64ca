---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.21.0
  labels:
    cluster.x-k8s.io/v1beta2: v1alpha1
  name: opennebulaclustertemplates.infrastructure.cluster.x-k8s.io
spec:
  group: infrastructure.cluster.x-k8s.io
  names:
    categories:
    - cluster-api
    kind: OpenNebulaClusterTemplate
    listKind: OpenNebulaClusterTemplateList
    plural: opennebulaclustertemplates
    shortNames:
    - onect
    singular: opennebulaclustertemplate
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.template.spec.connectionRef.name
      name: Connection
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: OpenNebulaClusterTemplate describes the OpenNebulaClusters of
          a ClusterClass.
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
                description: template is what each new OpenNebulaCluster starts from.
                properties:
                  metadata:
                    description: metadata holds labels and annotations for each new
                      OpenNebulaCluster.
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
                    description: spec is the spec of each new OpenNebulaCluster.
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
                            description: host is the hostname on which the API server
                              is serving.
                            maxLength: 512
                            minLength: 1
                            type: string
                          port:
                            description: port is the port on which the API server
                              is serving.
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
                          description: OpenNebulaFailureDomain selects hosts. A host
                            must meet all of clusterID, hosts and requirements that
                            are set.
                          properties:
                            clusterID:
                              description: clusterID selects the hosts of one OpenNebula
                                cluster.
                              format: int32
                              minimum: 0
                              type: integer
                            controlPlane:
                              description: controlPlane says whether control-plane
                                machines are spread to this domain. The default is
                                true.
                              type: boolean
                            hosts:
                              description: hosts selects hosts by their exact names.
                                For wildcards, use requirements.
                              items:
                                maxLength: 128
                                pattern: ^[A-Za-z0-9._@-]+$
                                type: string
                              maxItems: 256
                              minItems: 1
                              type: array
                              x-kubernetes-list-type: set
                            name:
                              description: name is what a Machine's spec.failureDomain
                                refers to. It has the form of a label value.
                              maxLength: 63
                              minLength: 1
                              pattern: ^[A-Za-z0-9]([A-Za-z0-9._-]*[A-Za-z0-9])?$
                              type: string
                            requirements:
                              description: requirements selects hosts by an expression
                                of OpenNebula's scheduler, such as RACK = "a".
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
                            description: private is the network of the machines, behind
                              the router if there is one.
                            properties:
                              dns:
                                description: dns replaces the network's name servers
                                  for the cluster's VMs. When unset, machines behind
                                  a router get the router.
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
                                description: floatingIP is the IPv4 address that the
                                  router's VMs share on this network. When unset,
                                  OpenNebula picks one.
                                maxLength: 15
                                type: string
                                x-kubernetes-validations:
                                - message: must be an IPv4 address
                                  rule: isIP(self) && ip(self).family() == 4
                              floatingOnly:
                                description: floatingOnly gives the router's VMs no
                                  address of their own on this network, which saves
                                  scarce ones.
                                type: boolean
                              gateway:
                                description: gateway replaces the network's IPv4 gateway
                                  for the cluster's VMs. When unset, machines behind
                                  a router get the router.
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
                            description: public is the network that leads out of the
                              cluster. The load balancer listens on it.
                            properties:
                              dns:
                                description: dns replaces the network's name servers
                                  for the cluster's VMs. When unset, machines behind
                                  a router get the router.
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
                                description: floatingIP is the IPv4 address that the
                                  router's VMs share on this network. When unset,
                                  OpenNebula picks one.
                                maxLength: 15
                                type: string
                                x-kubernetes-validations:
                                - message: must be an IPv4 address
                                  rule: isIP(self) && ip(self).family() == 4
                              floatingOnly:
                                description: floatingOnly gives the router's VMs no
                                  address of their own on this network, which saves
                                  scarce ones.
                                type: boolean
                              gateway:
                                description: gateway replaces the network's IPv4 gateway
                                  for the cluster's VMs. When unset, machines behind
                                  a router get the router.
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
                        description: ownerID is the random ID from which the cluster's
                          ownership mark derives. The controller sets it.
                        maxLength: 64
                        minLength: 16
                        pattern: ^[0-9a-z-]+$
                        type: string
                      router:
                        description: router asks for a virtual router on the networks.
                          It can be added later, but not removed.
                        properties:
                          context:
                            additionalProperties:
                              description: OpenNebulaRouterContextValue is the value
                                of a router's context variable.
                              maxLength: 16384
                              type: string
                              x-kubernetes-validations:
                              - message: OpenNebula would alter a value that holds
                                  $ or ]]> or ends in a backslash; use a variable
                                  that takes base64, such as START_SCRIPT_BASE64
                                rule: '!self.contains(''$'') && !self.contains('']]>'')
                                  && !self.endsWith(''\\'')'
                            description: |-
                              context holds more context variables for the appliance, such as ONEAPP_VNF_NAT4_PORT_FWD0. They
                              override the template's and those that the fields above give.
                            maxProperties: 64
                            type: object
                            x-kubernetes-validations:
                            - message: names must be upper-case letters, digits and
                                underscores
                              rule: self.all(k, k.matches('^[A-Z][A-Z0-9_]{0,127}$'))
                            - message: NETWORK and ONEAPP_VNF_HAPROXY_* are set by
                                the controller; use loadBalancer
                              rule: self.all(k, !k.startsWith('ONEAPP_VNF_HAPROXY_')
                                && k != 'NETWORK')
                          dns:
                            description: |-
                              dns makes the router the name server of the private network. It is on unless set to false,
                              and needs both networks.
                            type: boolean
                          image:
                            description: image is the appliance's image, for VMs with
                              1 CPU and 512 MiB of memory.
                            properties:
                              checksum:
                                description: 'checksum is that of the file as downloaded:
                                  sha1:<hex> or md5:<hex>. OpenNebula verifies no
                                  other kind.'
                                maxLength: 136
                                type: string
                                x-kubernetes-validations:
                                - message: must be sha1:<40 hex digits> or md5:<32
                                    hex digits>; OpenNebula verifies no other kind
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
                                description: talos is a Talos image from an Image
                                  Factory, or from a mirror of one.
                                properties:
                                  architecture:
                                    description: architecture is the processor's.
                                      When unset, it is amd64.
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
                                    - message: must be an http or https URL without
                                        user, password or query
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
                                - message: must be the http or https URL of a file,
                                    without user or password; percent-encode other
                                    characters than letters, digits and -._~:/?@&+,=
                                  rule: self.matches('^https?://[-A-Za-z0-9._:\\[\\]]+/[-A-Za-z0-9._~:/?@&+,=%]+$')
                            type: object
                            x-kubernetes-validations:
                            - message: set exactly one of name, id, url and talos
                              rule: '[has(self.name), has(self.id), has(self.url),
                                has(self.talos)].exists_one(given, given)'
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
                            description: replicas is the number of VMs. One holds
                              the floating addresses, and the others stand by.
                            format: int32
                            maximum: 8
                            minimum: 1
                            type: integer
                          template:
                            description: template is a VM template with VROUTER=YES
                              that the router's VMs start from.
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
                            description: vrrpID must differ between the routers of
                              one network. When unset, it is the router's ID modulo
                              255, plus 1.
                            format: int32
                            maximum: 255
                            minimum: 1
                            type: integer
                        type: object
                        x-kubernetes-validations:
                        - message: set exactly one of template and image
                          rule: has(self.template) != has(self.image)
                      virtualIP:
                        description: virtualIP reserves an address for the control-plane
                          machines to share. It can be added later, but not removed.
                        properties:
                          address:
                            description: address is the IPv4 address to reserve. When
                              unset, OpenNebula picks one.
                            maxLength: 15
                            type: string
                            x-kubernetes-validations:
                            - message: must be an IPv4 address
                              rule: isIP(self) && ip(self).family() == 4
                          port:
                            default: 6443
                            description: port is the port of the Kubernetes API at
                              that address.
                            format: int32
                            maximum: 65535
                            minimum: 1
                            type: integer
                        type: object
                    required:
                    - connectionRef
                    type: object
                    x-kubernetes-validations:
                    - message: ownerID is set by the controller, for each cluster
                      rule: '!has(self.ownerID)'
                    - message: router needs networks
                      rule: '!has(self.router) || has(self.networks)'
                    - message: virtualIP needs networks
                      rule: '!has(self.virtualIP) || has(self.networks)'
                    - message: loadBalancer needs router
                      rule: '!has(self.loadBalancer) || has(self.router)'
                    - message: set at most one of loadBalancer and virtualIP
                      rule: '!has(self.loadBalancer) || !has(self.virtualIP)'
                    - message: floatingIP and floatingOnly need router; virtualIP
                        reserves an address without one
                      rule: has(self.router) || !(self.?networks.?public.?floatingIP.hasValue()
                        || self.?networks.?private.?floatingIP.hasValue() || self.?networks.?public.?floatingOnly.orValue(false)
                        || self.?networks.?private.?floatingOnly.orValue(false))
                    - message: the router's VMs need their own addresses on the machines'
                        network, so only a public network beside a private one can
                        be floatingOnly
                      rule: '!self.?networks.?private.?floatingOnly.orValue(false)
                        && (!self.?networks.?public.?floatingOnly.orValue(false) ||
                        has(self.networks.private))'
                    - message: the router's nat, dns and nameservers need both a public
                        and a private network
                      rule: '!(self.?router.?nat.orValue(false) || self.?router.?dns.orValue(false)
                        || self.?router.?nameservers.hasValue()) || (self.?networks.?public.hasValue()
                        && self.?networks.?private.hasValue())'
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
