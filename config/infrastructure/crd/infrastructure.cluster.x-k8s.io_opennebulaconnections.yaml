---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.21.0
  labels:
    cluster.x-k8s.io/v1beta2: v1alpha1
    clusterctl.cluster.x-k8s.io/move: ""
  name: opennebulaconnections.infrastructure.cluster.x-k8s.io
spec:
  group: infrastructure.cluster.x-k8s.io
  names:
    categories:
    - cluster-api
    kind: OpenNebulaConnection
    listKind: OpenNebulaConnectionList
    plural: opennebulaconnections
    shortNames:
    - oneconn
    singular: opennebulaconnection
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.endpoint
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
        description: OpenNebulaConnection is an OpenNebula endpoint and a user on
          it. The clusters of a namespace can share one.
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
            description: spec says how to reach OpenNebula.
            properties:
              ca:
                description: |-
                  ca holds the certificates of a private certificate authority, as PEM or as base64 of PEM.
                  They are trusted in addition to the system's. Unset or empty, only the system's are trusted.
                maxLength: 65536
                type: string
              endpoint:
                description: endpoint is the URL of the API, such as https://omni.example.com
                  or https://one.example.com/RPC2.
                maxLength: 512
                minLength: 1
                type: string
                x-kubernetes-validations:
                - message: must be a URL with a scheme and a host, such as https://example.com
                  rule: isURL(self) && url(self).getScheme() in ['http', 'https',
                    'grpc'] && url(self).getHostname() != ''
                - message: must not hold credentials; put them in the Secret
                  rule: '!self.matches(''^[^/]*//[^/]*@'')'
              maxConcurrentCalls:
                description: |-
                  maxConcurrentCalls is how many calls this connection may have under way, 5 if unset. One of them is kept for
                  the list of VMs. All of a manager's connections to one endpoint have at most 10 together, because oned
                  serves 15 at a time for the whole cloud.
                format: int32
                maximum: 10
                minimum: 2
                type: integer
              proxy:
                description: |-
                  proxy is the HTTP proxy that this connection's calls go through. Unset, the manager's HTTPS_PROXY,
                  HTTP_PROXY and NO_PROXY apply.
                properties:
                  secretRef:
                    description: |-
                      secretRef names the user:password that the proxy asks for. The key defaults to "auth". A changed value takes
                      effect without a restart. The Secret cannot be deleted before the connection, and follows it in a clusterctl move.
                    properties:
                      key:
                        description: key of the value in the Secret. The field that
                          holds this reference names the default.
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
                  url:
                    description: url of the proxy, such as http://proxy.example.com:3128.
                      The connection's ca is trusted for an https proxy too.
                    maxLength: 512
                    minLength: 1
                    type: string
                    x-kubernetes-validations:
                    - message: must be an http or https URL, such as http://proxy.example.com:3128
                      rule: isURL(self) && url(self).getScheme() in ['http', 'https']
                        && size(url(self).getHostname()) > 0
                    - message: must not hold credentials; put them in a Secret and
                        name it in secretRef
                      rule: '!self.contains(''@'')'
                required:
                - url
                type: object
              secretRef:
                description: |-
                  secretRef names the credential. The key defaults to "auth" (user:password) for OpenNebula and to
                  "serviceAccountKey" for Omni. A changed value takes effect without a restart. The Secret cannot be
                  deleted before the connection, and follows it in a clusterctl move.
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
            required:
            - endpoint
            - secretRef
            type: object
          status:
            description: status says whether OpenNebula answers, and which networks
              the user has.
            properties:
              conditions:
                description: |-
                  conditions holds Ready, which is true while the back end answers and accepts the credential,
                  and CredentialExpiring if the credential has a known end.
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
              networks:
                description: |-
                  networks are the virtual networks that the user may use, by name and then by ID. They are listed again every ten
                  minutes, when a name is not found, and when the annotation omnebula.cluster.x-k8s.io/retry changes.
                  The last list stays while OpenNebula does not answer.
                items:
                  description: OpenNebulaNetwork is a virtual network.
                  properties:
                    id:
                      description: id is the network's ID.
                      format: int32
                      minimum: 0
                      type: integer
                    name:
                      description: name is the network's name. Networks of different
                        owners can share one.
                      maxLength: 128
                      type: string
                  required:
                  - id
                  - name
                  type: object
                maxItems: 256
                type: array
                x-kubernetes-list-type: atomic
              networksTruncated:
                description: networksTruncated is true if the user has more networks
                  than are listed.
                type: boolean
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
