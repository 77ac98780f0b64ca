---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.21.0
  labels:
    cluster.x-k8s.io/v1beta2: v1alpha1
    clusterctl.cluster.x-k8s.io/move-hierarchy: ""
  name: clustersecretsyncs.addons.cluster.x-k8s.io
spec:
  group: addons.cluster.x-k8s.io
  names:
    categories:
    - cluster-api
    kind: ClusterSecretSync
    listKind: ClusterSecretSyncList
    plural: clustersecretsyncs
    singular: clustersecretsync
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.sourceSecretRef.name
      name: Source
      type: string
    - jsonPath: .status.summary
      name: Clusters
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
        description: ClusterSecretSync keeps a copy of a Secret in workload clusters.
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
                description: clusterRef names one Cluster. Set this or clusterSelector.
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
              clusterSelector:
                description: |-
                  clusterSelector picks Clusters by their labels; {} picks all of this namespace. A Cluster that no longer
                  matches is treated as deletionPolicy says.
                properties:
                  matchExpressions:
                    description: matchExpressions is a list of label selector requirements.
                      The requirements are ANDed.
                    items:
                      description: |-
                        A label selector requirement is a selector that contains values, a key, and an operator that
                        relates the key and values.
                      properties:
                        key:
                          description: key is the label key that the selector applies
                            to.
                          type: string
                        operator:
                          description: |-
                            operator represents a key's relationship to a set of values.
                            Valid operators are In, NotIn, Exists and DoesNotExist.
                          type: string
                        values:
                          description: |-
                            values is an array of string values. If the operator is In or NotIn,
                            the values array must be non-empty. If the operator is Exists or DoesNotExist,
                            the values array must be empty. This array is replaced during a strategic
                            merge patch.
                          items:
                            type: string
                          type: array
                          x-kubernetes-list-type: atomic
                      required:
                      - key
                      - operator
                      type: object
                    type: array
                    x-kubernetes-list-type: atomic
                  matchLabels:
                    additionalProperties:
                      type: string
                    description: |-
                      matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                      map is equivalent to an element of matchExpressions, whose key field is "key", the
                      operator is "In", and the values array contains only "value". The requirements are ANDed.
                    type: object
                type: object
                x-kubernetes-map-type: atomic
              deletionPolicy:
                description: |-
                  deletionPolicy says what happens in a cluster when this object is deleted or no longer picks it. Delete, the
                  default, removes what was put there, and waits for a cluster that does not answer. Orphan leaves it, and does not wait.
                enum:
                - Delete
                - Orphan
                type: string
              kubeconfigSecretRef:
                description: |-
                  kubeconfigSecretRef names the kubeconfig for the Cluster of clusterRef; its key defaults to "kubeconfig", or
                  else "value". Unset, the Secret <cluster>-kubeconfig is used. It may not name a program or a file.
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
              ownerID:
                description: |-
                  ownerID is the random origin of the mark on what this object makes in clusters.
                  The controller sets it, once. Leave it out of manifests.
                maxLength: 64
                minLength: 16
                pattern: ^[0-9a-z-]+$
                type: string
              sourceSecretRef:
                description: sourceSecretRef names the Secret to copy, in this object's
                  namespace. While it is missing, the copies stay as they are.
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
              syncInterval:
                description: |-
                  syncInterval is how often each cluster is checked for drift. Changes to this object and to what it names
                  take effect at once. The default is 5m.
                maxLength: 32
                type: string
                x-kubernetes-validations:
                - message: must be a duration from 1s to 24h, such as 5m
                  rule: self.matches('^([0-9]{1,5}(h|m|s))+$') && duration(self) >=
                    duration('1s') && duration(self) <= duration('24h')
              targetSecretRef:
                description: targetSecretRef describes the copy in each cluster.
                properties:
                  adopt:
                    description: |-
                      adopt takes over a Secret of this name that no add-on object has marked, and overwrites its data.
                      Unset, such a Secret is reported and left alone.
                    type: boolean
                  annotations:
                    additionalProperties:
                      description: AnnotationValue is the value of an annotation.
                      maxLength: 2048
                      type: string
                    description: annotations are set on the copy, like labels.
                    maxProperties: 64
                    type: object
                  createNamespace:
                    description: createNamespace makes the namespace where it is missing,
                      which is the default. It is never deleted.
                    type: boolean
                  labels:
                    additionalProperties:
                      description: LabelValue is the value of a label.
                      maxLength: 63
                      pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?)?$
                      type: string
                    description: labels are set on the copy. Those of the source are
                      not copied, and those that others add are left alone.
                    maxProperties: 64
                    type: object
                  name:
                    description: name of the copy. It cannot change.
                    maxLength: 253
                    minLength: 1
                    pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                    type: string
                  namespace:
                    description: namespace of the copy. It cannot change.
                    maxLength: 63
                    minLength: 1
                    pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                    type: string
                  type:
                    description: type of the copy. Unset, it is that of the source.
                      A change replaces the copy.
                    maxLength: 253
                    minLength: 1
                    type: string
                required:
                - name
                - namespace
                type: object
                x-kubernetes-validations:
                - message: the name and the namespace cannot change; make another
                    ClusterSecretSync
                  rule: self.name == oldSelf.name && self.__namespace__ == oldSelf.__namespace__
            required:
            - sourceSecretRef
            - targetSecretRef
            type: object
            x-kubernetes-validations:
            - message: set exactly one of clusterRef and clusterSelector
              rule: has(self.clusterRef) != has(self.clusterSelector)
            - message: kubeconfigSecretRef needs clusterRef
              rule: '!has(self.kubeconfigSecretRef) || has(self.clusterRef)'
            - message: ownerID cannot be changed or removed
              rule: '!has(oldSelf.ownerID) || (has(self.ownerID) && self.ownerID ==
                oldSelf.ownerID)'
          status:
            description: status is the observed state.
            properties:
              clusters:
                description: clusters has an entry for each Cluster that is picked,
                  or that still holds something.
                items:
                  description: ClusterStatus is the state of a delivery in one cluster.
                  properties:
                    message:
                      description: message names the cause and the way out.
                      maxLength: 2560
                      type: string
                    name:
                      description: name of the Cluster.
                      maxLength: 253
                      minLength: 1
                      type: string
                    ready:
                      description: ready is true if the cluster was last seen to have
                        what the spec asks for.
                      type: boolean
                    reason:
                      description: reason says in one word why it is not ready.
                      maxLength: 256
                      type: string
                    release:
                      description: release is the Helm release that the cluster has.
                        Only a ClusterHelmRelease reports it.
                      properties:
                        chartVersion:
                          description: chartVersion is the version of its chart.
                          maxLength: 256
                          type: string
                        revision:
                          description: revision is Helm's number for it.
                          format: int32
                          minimum: 1
                          type: integer
                      type: object
                  required:
                  - name
                  - ready
                  type: object
                maxItems: 1000
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
              conditions:
                description: conditions holds Ready, which is true when every picked
                  cluster has what the spec asks for, and Paused.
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
              summary:
                description: summary counts the clusters that are ready and all that
                  are listed, such as "2/3".
                maxLength: 16
                type: string
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
