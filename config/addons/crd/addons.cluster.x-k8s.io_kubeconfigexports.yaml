---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.21.0
  labels:
    cluster.x-k8s.io/v1beta2: v1alpha1
    clusterctl.cluster.x-k8s.io/move-hierarchy: ""
  name: kubeconfigexports.addons.cluster.x-k8s.io
spec:
  group: addons.cluster.x-k8s.io
  names:
    categories:
    - cluster-api
    kind: KubeconfigExport
    listKind: KubeconfigExportList
    plural: kubeconfigexports
    singular: kubeconfigexport
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.clusterRef.name
      name: Cluster
      type: string
    - jsonPath: .spec.targetSecretRef.name
      name: Secret
      type: string
    - jsonPath: .spec.serviceAccount.user
      name: User
      priority: 1
      type: string
    - jsonPath: .status.token.expiresAt
      name: Expires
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
        description: KubeconfigExport keeps a kubeconfig for a user of an Omni cluster
          in a Secret, and renews its token in place.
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
              clusterRef:
                description: clusterRef names the Cluster, whose control plane must
                  be an OmniControlPlane. It cannot change.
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
                - message: cannot change; make another KubeconfigExport
                  rule: self == oldSelf
              contextNamespace:
                description: contextNamespace is the namespace of the kubeconfig's
                  context. It grants and limits nothing. Unset, clients use "default".
                maxLength: 63
                minLength: 1
                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                type: string
              deletionPolicy:
                description: |-
                  deletionPolicy says what becomes of the Secret when this object is deleted. Delete, the default, removes it.
                  Orphan leaves it, no longer renewed. Either way the token works until it expires.
                enum:
                - Delete
                - Orphan
                type: string
              ownerID:
                description: ownerID is the random origin of the mark on the Secret.
                  The controller sets it, once. Leave it out of manifests.
                maxLength: 64
                minLength: 16
                pattern: ^[0-9a-z-]+$
                type: string
              renewBefore:
                description: |-
                  renewBefore is how long before its end a token is replaced, such as 4h. Unset, that is half-way through its life.
                  If Omni issues a shorter life than ttl, this shrinks in proportion.
                maxLength: 32
                type: string
                x-kubernetes-validations:
                - message: must be a duration of at least 10s in h, m and s, such
                    as 4h
                  rule: self.matches('^([0-9]{1,5}(h|m|s))+$') && duration(self) >=
                    duration('10s')
              serviceAccount:
                description: |-
                  serviceAccount is who the holder of the kubeconfig is in the cluster. A change brings a new token. Omni cannot
                  revoke the old one, which works until it expires.
                properties:
                  allowClusterAdmin:
                    description: allowClusterAdmin permits the group system:masters,
                      which RBAC cannot limit. It does not add that group.
                    type: boolean
                  groups:
                    description: groups are the user's groups. They have only the
                      rights that the cluster's RBAC binds to them.
                    items:
                      description: SubjectName names a user or a group. It travels
                        in an HTTP header, so it has no control character, and no
                        space at either end.
                      maxLength: 253
                      minLength: 1
                      pattern: ^[^\x00-\x20\x7f]([^\x00-\x1f\x7f]*[^\x00-\x20\x7f])?$
                      type: string
                    maxItems: 32
                    minItems: 1
                    type: array
                    x-kubernetes-list-type: set
                  user:
                    description: user is the name that RBAC and the audit log see.
                    maxLength: 253
                    minLength: 1
                    pattern: ^[^\x00-\x20\x7f]([^\x00-\x1f\x7f]*[^\x00-\x20\x7f])?$
                    type: string
                required:
                - groups
                - user
                type: object
                x-kubernetes-validations:
                - fieldPath: .groups
                  message: 'system:masters gives full access that cannot be taken
                    back; name another group, or set allowClusterAdmin: true'
                  rule: '!(''system:masters'' in self.groups) || (has(self.allowClusterAdmin)
                    && self.allowClusterAdmin)'
              targetSecretRef:
                description: |-
                  targetSecretRef names the Secret to write, in this object's namespace; its key defaults to "kubeconfig".
                  A Secret of that name which this object did not make is left alone. It cannot change.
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
                x-kubernetes-validations:
                - message: cannot change; make another KubeconfigExport
                  rule: 'self.name == oldSelf.name && (has(self.key) ? self.key :
                    ''kubeconfig'') == (has(oldSelf.key) ? oldSelf.key : ''kubeconfig'')'
              ttl:
                description: |-
                  ttl is the lifetime to ask for, from 1m to 87600h (ten years). The default is 24h. Omni cannot revoke a token, so
                  keep it short. A change brings a new token.
                maxLength: 32
                type: string
                x-kubernetes-validations:
                - message: must be a duration from 1m to 87600h in h, m and s, such
                    as 24h
                  rule: self.matches('^([0-9]{1,5}(h|m|s))+$') && duration(self) >=
                    duration('1m') && duration(self) <= duration('87600h')
            required:
            - clusterRef
            - serviceAccount
            - targetSecretRef
            type: object
            x-kubernetes-validations:
            - fieldPath: .targetSecretRef.name
              message: the Secret <cluster>-kubeconfig is Cluster API's own; choose
                another name
              rule: self.targetSecretRef.name != self.clusterRef.name + '-kubeconfig'
            - fieldPath: .renewBefore
              message: must be shorter than ttl, which defaults to 24h
              rule: '!has(self.renewBefore) || duration(self.renewBefore) < duration(has(self.ttl)
                ? self.ttl : ''24h'')'
            - message: ownerID cannot be changed or removed
              rule: '!has(oldSelf.ownerID) || (has(self.ownerID) && self.ownerID ==
                oldSelf.ownerID)'
          status:
            description: status is the observed state.
            properties:
              conditions:
                description: conditions holds Ready, which is true while the Secret
                  holds a current token for the spec, and Paused.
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
              observedGeneration:
                description: observedGeneration is the generation that this status
                  describes.
                format: int64
                minimum: 1
                type: integer
              token:
                description: token describes the token that is in the Secret.
                properties:
                  expiresAt:
                    description: expiresAt is when it stops working.
                    format: date-time
                    type: string
                  issuedAt:
                    description: issuedAt is when Omni issued it.
                    format: date-time
                    type: string
                  renewAt:
                    description: renewAt is when it is due to be replaced.
                    format: date-time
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
