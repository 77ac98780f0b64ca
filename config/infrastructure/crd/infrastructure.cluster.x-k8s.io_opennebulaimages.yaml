---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.21.0
  labels:
    cluster.x-k8s.io/v1beta2: v1alpha1
    clusterctl.cluster.x-k8s.io/move: ""
  name: opennebulaimages.infrastructure.cluster.x-k8s.io
spec:
  group: infrastructure.cluster.x-k8s.io
  names:
    categories:
    - cluster-api
    kind: OpenNebulaImage
    listKind: OpenNebulaImageList
    plural: opennebulaimages
    shortNames:
    - onei
    singular: opennebulaimage
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.connectionRef.name
      name: Connection
      type: string
    - jsonPath: .status.imageID
      name: ID
      type: integer
    - jsonPath: .status.size
      name: Size
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Reason
      type: string
    - jsonPath: .status.imageName
      name: Image
      priority: 10
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: |-
          OpenNebulaImage imports an image into OpenNebula, and holds it there. The provider makes one for each
          source that machines or routers use, and deletes it after them. One made by hand stays until it is deleted.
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
                description: connectionRef names the OpenNebulaConnection, in this
                  namespace, that the image is imported through.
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
                x-kubernetes-validations:
                - message: connectionRef cannot change
                  rule: self == oldSelf
              ownerID:
                description: ownerID is the random ID from which this object's hold
                  on the image derives. The controller sets it.
                maxLength: 64
                minLength: 16
                pattern: ^[0-9a-z-]+$
                type: string
              source:
                description: source is what to import.
                properties:
                  checksum:
                    description: 'checksum is that of the file as downloaded: sha1:<hex>
                      or md5:<hex>. OpenNebula verifies no other kind.'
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
                    description: talos is a Talos image from an Image Factory, or
                      from a mirror of one.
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
                  url:
                    description: |-
                      url is where OpenNebula's front-end downloads a raw or qcow2 image from. It is downloaded once, so
                      new content needs a new URL or checksum.
                    maxLength: 2048
                    type: string
                    x-kubernetes-validations:
                    - message: must be the http or https URL of a file, without user
                        or password; percent-encode other characters than letters,
                        digits and -._~:/?@&+,=
                      rule: self.matches('^https?://[-A-Za-z0-9._:\\[\\]]+/[-A-Za-z0-9._~:/?@&+,=%]+$')
                type: object
                x-kubernetes-validations:
                - message: set url or talos.version
                  rule: has(self.url) || (has(self.talos) && has(self.talos.version))
                - message: source cannot change
                  rule: self == oldSelf
                - message: set exactly one of name, id, url and talos
                  rule: '[has(self.name), has(self.id), has(self.url), has(self.talos)].exists_one(given,
                    given)'
                - message: checksum needs url or talos.version
                  rule: '!has(self.checksum) || has(self.url) || (has(self.talos)
                    && has(self.talos.version))'
                - message: datastore needs url or talos
                  rule: '!has(self.datastore) || has(self.url) || has(self.talos)'
            required:
            - connectionRef
            - source
            type: object
            x-kubernetes-validations:
            - message: ownerID cannot change once it is set
              rule: '!has(oldSelf.ownerID) || (has(self.ownerID) && self.ownerID ==
                oldSelf.ownerID)'
          status:
            description: status is the observed state.
            properties:
              checksum:
                description: checksum is what OpenNebula verifies the download against.
                  It is absent if none was known.
                maxLength: 136
                type: string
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
              imageID:
                description: imageID is the image's ID in OpenNebula.
                format: int32
                minimum: 0
                type: integer
              imageName:
                description: imageName is the image's name in OpenNebula.
                maxLength: 128
                type: string
              size:
                anyOf:
                - type: integer
                - type: string
                description: size is that of a disk made from the image.
                pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                x-kubernetes-int-or-string: true
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
