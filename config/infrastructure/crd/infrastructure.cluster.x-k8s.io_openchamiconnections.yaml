---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.21.0
  labels:
    cluster.x-k8s.io/v1beta2: v1alpha1
    clusterctl.cluster.x-k8s.io/move: ""
  name: openchamiconnections.infrastructure.cluster.x-k8s.io
spec:
  group: infrastructure.cluster.x-k8s.io
  names:
    categories:
    - cluster-api
    kind: OpenCHAMIConnection
    listKind: OpenCHAMIConnectionList
    plural: openchamiconnections
    shortNames:
    - chamiconn
    singular: openchamiconnection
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
        description: OpenCHAMIConnection is a site's OpenCHAMI services and an account
          on them. The clusters of a namespace can share one.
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
            description: spec says how to reach OpenCHAMI.
            properties:
              bmc:
                description: bmc says how to sign in to the BMCs for Redfish. Unset,
                  their accounts come from SMD.
                properties:
                  ca:
                    description: |-
                      ca holds the certificates that sign those of the BMCs, as PEM or as base64 of PEM. They are trusted in
                      addition to the system's. Unset or empty, the connection's ca applies.
                    maxLength: 65536
                    type: string
                  insecureSkipVerify:
                    description: |-
                      insecureSkipVerify accepts any certificate from a BMC. Whoever can answer at a BMC's address then
                      learns its password.
                    type: boolean
                  secretRef:
                    description: |-
                      secretRef names a Secret with the keys "username" and "password", which all BMCs accept. Unset, each
                      BMC's account is read from SMD, which gives it out only if it keeps it outside Vault.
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
                type: object
                x-kubernetes-validations:
                - message: ca has no effect with insecureSkipVerify; set one of them
                  rule: '!(has(self.insecureSkipVerify) && self.insecureSkipVerify
                    && has(self.ca) && self.ca.size() > 0)'
              boot:
                description: boot is the service that tells nodes what to boot.
                properties:
                  service:
                    description: |-
                      service is BootService for boot-service, which Dell Omnia deploys, or BSS for the Boot Script Service.
                      boot-service's compatibility routes do not behave as BSS does, so name what really runs.
                    enum:
                    - BootService
                    - BSS
                    type: string
                  url:
                    description: |-
                      url is the service's base, such as https://example.com:8443/boot-service. For BSS, /boot/v1 is added
                      unless the URL ends in it.
                    maxLength: 512
                    minLength: 1
                    type: string
                    x-kubernetes-validations:
                    - message: must be an http or https URL with a host, such as https://example.com
                      rule: isURL(self) && url(self).getScheme() in ['http', 'https']
                        && url(self).getHostname().size() > 0
                    - message: must not hold credentials; put them in the Secret
                      rule: '!self.matches(''^[^/]*//[^/]*@'')'
                required:
                - service
                - url
                type: object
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
              metadata:
                description: metadata is the service that gives nodes cloud-init data.
                  Talos nodes do not need it.
                properties:
                  service:
                    description: |-
                      service is MetadataService for metadata-service, which Dell Omnia deploys, or CloudInit for
                      OpenCHAMI's cloud-init server.
                    enum:
                    - MetadataService
                    - CloudInit
                    type: string
                  url:
                    description: url is the service's base, such as https://example.com:8443/metadata-service
                      or https://example.com/cloud-init.
                    maxLength: 512
                    minLength: 1
                    type: string
                    x-kubernetes-validations:
                    - message: must be an http or https URL with a host, such as https://example.com
                      rule: isURL(self) && url(self).getScheme() in ['http', 'https']
                        && url(self).getHostname().size() > 0
                    - message: must not hold credentials; put them in the Secret
                      rule: '!self.matches(''^[^/]*//[^/]*@'')'
                required:
                - service
                - url
                type: object
              power:
                description: power says how nodes are reset and turned off. Unset,
                  that is through Redfish.
                properties:
                  method:
                    description: |-
                      method is Redfish to call each node's BMC, PowerControl to ask the power-control service, or Manual
                      to wait for a person. Only Redfish can choose the next boot device.
                    enum:
                    - Redfish
                    - PowerControl
                    - Manual
                    type: string
                  url:
                    description: url is the base of the power-control service.
                    maxLength: 512
                    minLength: 1
                    type: string
                    x-kubernetes-validations:
                    - message: must be an http or https URL with a host, such as https://example.com
                      rule: isURL(self) && url(self).getScheme() in ['http', 'https']
                        && url(self).getHostname().size() > 0
                    - message: must not hold credentials; put them in the Secret
                      rule: '!self.matches(''^[^/]*//[^/]*@'')'
                required:
                - method
                type: object
                x-kubernetes-validations:
                - message: url is required for the method PowerControl, and not allowed
                    for the others
                  rule: has(self.url) == (has(self.method) && self.method == 'PowerControl')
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
              tokenSmith:
                description: |-
                  tokenSmith makes the manager get its own tokens. The Secret then holds a client certificate under
                  "tls.crt" and "tls.key" in place of a JWT.
                properties:
                  url:
                    description: url is TokenSmith's own TLS listener. A gateway that
                      ends TLS would not pass the certificate on.
                    maxLength: 512
                    minLength: 1
                    type: string
                    x-kubernetes-validations:
                    - message: must be an https URL, since a client certificate needs
                        TLS
                      rule: self.startsWith('https://')
                    - message: must be an http or https URL with a host, such as https://example.com
                      rule: isURL(self) && url(self).getScheme() in ['http', 'https']
                        && url(self).getHostname().size() > 0
                    - message: must not hold credentials; put them in the Secret
                      rule: '!self.matches(''^[^/]*//[^/]*@'')'
                required:
                - url
                type: object
            required:
            - boot
            - endpoint
            - secretRef
            type: object
            x-kubernetes-validations:
            - message: endpoint must be an http or https URL
              rule: '!self.endpoint.startsWith(''grpc:'')'
            - message: with tokenSmith the Secret's keys are tls.crt and tls.key;
                remove secretRef.key
              rule: '!has(self.tokenSmith) || !has(self.secretRef.key)'
          status:
            description: status says whether SMD and the boot service answer.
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
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
