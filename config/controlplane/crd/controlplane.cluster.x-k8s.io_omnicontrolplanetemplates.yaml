---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.21.0
  labels:
    cluster.x-k8s.io/v1beta2: v1alpha1
  name: omnicontrolplanetemplates.controlplane.cluster.x-k8s.io
spec:
  group: controlplane.cluster.x-k8s.io
  names:
    categories:
    - cluster-api
    kind: OmniControlPlaneTemplate
    listKind: OmniControlPlaneTemplateList
    plural: omnicontrolplanetemplates
    singular: omnicontrolplanetemplate
  scope: Namespaced
  versions:
  - name: v1alpha1
    schema:
      openAPIV3Schema:
        description: OmniControlPlaneTemplate is the pattern for the OmniControlPlanes
          of a ClusterClass.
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
              template:
                description: template is what a Cluster's OmniControlPlane is made
                  from.
                properties:
                  metadata:
                    description: metadata holds labels and annotations for the OmniControlPlane.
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
                    description: spec is the OmniControlPlane's spec, less what the
                      Cluster's topology and the controller fill in.
                    properties:
                      allowSchedulingOnControlPlanes:
                        description: |-
                          allowSchedulingOnControlPlanes lets ordinary Pods run on control-plane nodes. A cluster without
                          workers needs it.
                        type: boolean
                      annotations:
                        additionalProperties:
                          description: DescriptorValue is the value of a label or
                            an annotation in Omni.
                          maxLength: 16384
                          type: string
                        description: annotations are put on the resource in Omni,
                          like labels.
                        maxProperties: 64
                        type: object
                      backupRequest:
                        description: 'backupRequest asks for an etcd backup: one is
                          taken for each new value, such as before-upgrade or a date.'
                        maxLength: 253
                        minLength: 1
                        type: string
                      bootstrapSpec:
                        description: bootstrapSpec starts the cluster from an etcd
                          backup of another. It cannot be added, changed or removed
                          later.
                        properties:
                          clusterUUID:
                            description: clusterUUID is the UUID of the cluster that
                              was backed up, from its status.backup.clusterUUID.
                            maxLength: 36
                            pattern: ^[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}$
                            type: string
                          snapshot:
                            description: snapshot is the backup's name, such as FFFFFFFF9A99FBFD.snapshot,
                              from status.backup.snapshot.
                            maxLength: 253
                            pattern: ^[A-Za-z0-9][A-Za-z0-9._-]*$
                            type: string
                        required:
                        - clusterUUID
                        - snapshot
                        type: object
                      connectionRef:
                        description: connectionRef names the OmniConnection. It cannot
                          change once the cluster exists in Omni.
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
                      controlPlaneSet:
                        description: controlPlaneSet holds the settings of all control-plane
                          machines, running ones included.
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
                                    description: DescriptorValue is the value of a
                                      label or an annotation in Omni.
                                    maxLength: 16384
                                    type: string
                                  description: annotations are put on the resource
                                    in Omni, like labels.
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
                                    description: DescriptorValue is the value of a
                                      label or an annotation in Omni.
                                    maxLength: 16384
                                    type: string
                                  description: |-
                                    labels are put on the resource in Omni, and taken off again when they are removed here. Labels made by
                                    hand stay. The prefixes omni.sidero.dev/ and omnebula.cluster.x-k8s.io/ are reserved.
                                  maxProperties: 64
                                  type: object
                                name:
                                  description: name identifies the patch within its
                                    list.
                                  maxLength: 63
                                  minLength: 1
                                  pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                                  type: string
                                valueFrom:
                                  description: valueFrom reads the patch from a ConfigMap
                                    or a Secret.
                                  properties:
                                    configMapKeyRef:
                                      description: configMapKeyRef names a value of
                                        a ConfigMap.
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
                                      description: secretKeyRef names a value of a
                                        Secret. Whoever may read the cluster in Omni
                                        can read the value there.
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
                                  - message: needs exactly one of configMapKeyRef
                                      and secretKeyRef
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
                              - message: a patch with an id is ordered by it, and
                                  takes no weight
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
                          upgradeStrategy:
                            description: |-
                              upgradeStrategy paces Talos upgrades, and changes of system extensions and kernel arguments.
                              Unset, one machine goes at a time.
                            properties:
                              rolling:
                                description: rolling holds the limit. Without it,
                                  that of an unset strategy holds.
                                properties:
                                  maxParallelism:
                                    description: maxParallelism is the number of machines.
                                      It cannot be 0, at which Omni would wait for
                                      ever.
                                    format: int32
                                    maximum: 10000
                                    minimum: 1
                                    type: integer
                                required:
                                - maxParallelism
                                type: object
                              type:
                                description: type is Rolling, the default, to set
                                  a limit. Unset leaves the pace to Omni.
                                enum:
                                - Rolling
                                - Unset
                                type: string
                            type: object
                            x-kubernetes-validations:
                            - message: rolling needs the type Rolling
                              rule: '!has(self.rolling) || !has(self.type) || self.type
                                == ''Rolling'''
                        type: object
                      deletePolicy:
                        description: |-
                          deletePolicy says what deletion does. Unset, the Omni cluster is deleted, VMs are destroyed, and other
                          machines are wiped. Add-ons have a deletionPolicy of their own, for when they are deleted themselves.
                        properties:
                          destroyMachines:
                            description: |-
                              destroyMachines gives up on wiping a leaving machine that is not connected, and removes it from Omni, etcd
                              quorum permitting. Its disks keep their data. It applies to scaling down as well as to deleting the Cluster.
                            type: boolean
                          orphan:
                            description: |-
                              orphan leaves the Omni cluster and all its machines, VMs included, running when the Cluster is deleted.
                              Scaling down still destroys machines.
                            type: boolean
                        type: object
                        x-kubernetes-validations:
                        - message: orphan and destroyMachines exclude each other
                          rule: '!(self.?orphan.orValue(false) && self.?destroyMachines.orValue(false))'
                      features:
                        description: features switches Omni's features on for the
                          cluster.
                        properties:
                          backupConfiguration:
                            description: backupConfiguration has Omni back etcd up.
                              Unset, it makes no scheduled backups.
                            properties:
                              interval:
                                description: interval is the time between backups.
                                  Omni takes 1h to 24h, unless its server is set up
                                  otherwise.
                                maxLength: 32
                                type: string
                                x-kubernetes-validations:
                                - message: must be a duration of 1m or more, such
                                    as 6h
                                  rule: self.matches('^([0-9]{1,5}(h|m|s))+$') &&
                                    duration(self) >= duration('1m')
                            required:
                            - interval
                            type: object
                          diskEncryption:
                            description: |-
                              diskEncryption encrypts the machines' disks with keys that Omni holds, so they boot only while they reach it.
                              It cannot change once the cluster exists in Omni.
                            type: boolean
                          enableWorkloadProxy:
                            description: enableWorkloadProxy lets Omni expose annotated
                              Services to its users.
                            type: boolean
                          useEmbeddedDiscoveryService:
                            description: useEmbeddedDiscoveryService uses Omni's discovery
                              service, which the server must have enabled, and not
                              the public one.
                            type: boolean
                        type: object
                      healthChecks:
                        description: healthChecks are Jobs that must succeed before
                          a Talos upgrade moves on to the next machine.
                        items:
                          description: HealthCheck is a Job that Omni runs between
                            the machines of a Talos upgrade.
                          properties:
                            annotations:
                              additionalProperties:
                                description: DescriptorValue is the value of a label
                                  or an annotation in Omni.
                                maxLength: 16384
                                type: string
                              description: annotations are put on the resource in
                                Omni, like labels.
                              maxProperties: 64
                              type: object
                            id:
                              description: id is the check's ID in Omni, verbatim,
                                to keep that of an adopted one. Unset, it is made
                                from the name.
                              maxLength: 236
                              pattern: ^[-a-z0-9.]*[a-z0-9]$
                              type: string
                            interval:
                              description: interval is how long Omni waits before
                                it runs a failed check again. Unset, Omni chooses.
                              maxLength: 32
                              type: string
                              x-kubernetes-validations:
                              - message: must be a duration of 5s or more, such as
                                  30s
                                rule: self.matches('^([0-9]{1,5}(h|m|s))+$') && duration(self)
                                  >= duration('5s')
                            job:
                              description: job is one batch/v1 Job, as an object or
                                a string of YAML. A check needs either job or valueFrom.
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
                              description: name identifies the check.
                              maxLength: 63
                              minLength: 1
                              pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                              type: string
                            valueFrom:
                              description: valueFrom reads the Job from a ConfigMap
                                or a Secret.
                              properties:
                                configMapKeyRef:
                                  description: configMapKeyRef names a value of a
                                    ConfigMap.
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
                                    Whoever may read the cluster in Omni can read
                                    the value there.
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
                              - message: needs exactly one of configMapKeyRef and
                                  secretKeyRef
                                rule: has(self.configMapKeyRef) != has(self.secretKeyRef)
                          required:
                          - name
                          type: object
                        maxItems: 16
                        type: array
                        x-kubernetes-list-map-keys:
                        - name
                        x-kubernetes-list-type: map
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
                      kubeconfig:
                        description: kubeconfig concerns the Secret <cluster>-kubeconfig.
                        properties:
                          ttl:
                            description: |-
                              ttl is how long each token is valid, from 30s to 8760h (a year). It is renewed half-way. Omni cannot revoke a
                              token, so this is also how long a leaked one works. The default is 24h.
                            maxLength: 32
                            type: string
                            x-kubernetes-validations:
                            - message: must be a duration from 30s to 8760h in h,
                                m and s, such as 24h
                              rule: self.matches('^([0-9]{1,5}(h|m|s))+$') && duration(self)
                                >= duration('30s') && duration(self) <= duration('8760h')
                        type: object
                      labels:
                        additionalProperties:
                          description: DescriptorValue is the value of a label or
                            an annotation in Omni.
                          maxLength: 16384
                          type: string
                        description: |-
                          labels are put on the resource in Omni, and taken off again when they are removed here. Labels made by
                          hand stay. The prefixes omni.sidero.dev/ and omnebula.cluster.x-k8s.io/ are reserved.
                        maxProperties: 64
                        type: object
                      machineTemplate:
                        description: machineTemplate describes the control plane's
                          Machines. The ClusterClass names their infrastructure.
                        properties:
                          metadata:
                            description: metadata holds labels and annotations for
                              the Machines.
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
                            description: spec describes the Machines.
                            properties:
                              deletion:
                                description: deletion holds the time-outs for draining
                                  and deleting a Machine's Node.
                                minProperties: 1
                                properties:
                                  nodeDeletionTimeoutSeconds:
                                    description: |-
                                      nodeDeletionTimeoutSeconds defines how long the controller will attempt to delete the Node that the Machine
                                      hosts after the Machine is marked for deletion. A duration of 0 will retry deletion indefinitely.
                                      Defaults to 10 seconds.
                                    format: int32
                                    minimum: 0
                                    type: integer
                                  nodeDrainTimeoutSeconds:
                                    description: |-
                                      nodeDrainTimeoutSeconds is the total amount of time that the controller will spend on draining a node.
                                      The default value is 0, meaning that the node can be drained without any time limitations.
                                      NOTE: nodeDrainTimeoutSeconds is different from `kubectl drain --timeout`
                                    format: int32
                                    minimum: 0
                                    type: integer
                                  nodeVolumeDetachTimeoutSeconds:
                                    description: |-
                                      nodeVolumeDetachTimeoutSeconds is the total amount of time that the controller will spend on waiting for all volumes
                                      to be detached. The default value is 0, meaning that the volumes can be detached without any time limitations.
                                    format: int32
                                    minimum: 0
                                    type: integer
                                type: object
                              readinessGates:
                                description: readinessGates are further conditions
                                  that must be true for a Machine to be Ready.
                                items:
                                  description: MachineReadinessGate contains the type
                                    of a Machine condition to be used as a readiness
                                    gate.
                                  properties:
                                    conditionType:
                                      description: |-
                                        conditionType refers to a condition with matching type in the Machine's condition list.
                                        If the conditions doesn't exist, it will be treated as unknown.
                                        Note: Both Cluster API conditions or conditions added by 3rd party controllers can be used as readiness gates.
                                      maxLength: 316
                                      minLength: 1
                                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                                      type: string
                                    polarity:
                                      description: |-
                                        polarity of the conditionType specified in this readinessGate.
                                        Valid values are Positive, Negative and omitted.
                                        When omitted, the default behaviour will be Positive.
                                        A positive polarity means that the condition should report a true status under normal conditions.
                                        A negative polarity means that the condition should report a false status under normal conditions.
                                      enum:
                                      - Positive
                                      - Negative
                                      type: string
                                  required:
                                  - conditionType
                                  type: object
                                maxItems: 32
                                minItems: 1
                                type: array
                                x-kubernetes-list-map-keys:
                                - conditionType
                                x-kubernetes-list-type: map
                              taints:
                                description: taints are kept on the Nodes by Cluster
                                  API, if its MachineTaintPropagation feature is on.
                                items:
                                  description: MachineTaint defines a taint equivalent
                                    to corev1.Taint, but additionally having a propagation
                                    field.
                                  properties:
                                    effect:
                                      description: effect is the effect for the taint.
                                        Valid values are NoSchedule, PreferNoSchedule
                                        and NoExecute.
                                      enum:
                                      - NoSchedule
                                      - PreferNoSchedule
                                      - NoExecute
                                      type: string
                                    key:
                                      description: |-
                                        key is the taint key to be applied to a node.
                                        Must be a valid qualified name of maximum size 63 characters
                                        with an optional subdomain prefix of maximum size 253 characters,
                                        separated by a `/`.
                                      maxLength: 317
                                      minLength: 1
                                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*\/)?([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9]$
                                      type: string
                                    propagation:
                                      description: |-
                                        propagation defines how this taint should be propagated to nodes.
                                        Valid values are 'Always' and 'OnInitialization'.
                                        Always: The taint will be continuously reconciled. If it is not set for a node, it will be added during reconciliation.
                                        OnInitialization: The taint will be added during node initialization. If it gets removed from the node later on it will not get added again.
                                      enum:
                                      - Always
                                      - OnInitialization
                                      type: string
                                    value:
                                      description: |-
                                        value is the taint value corresponding to the taint key.
                                        It must be a valid label value of maximum size 63 characters.
                                      maxLength: 63
                                      minLength: 1
                                      pattern: ^(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])?$
                                      type: string
                                  required:
                                  - effect
                                  - key
                                  - propagation
                                  type: object
                                maxItems: 64
                                minItems: 1
                                type: array
                                x-kubernetes-list-map-keys:
                                - key
                                - effect
                                x-kubernetes-list-type: map
                            type: object
                        type: object
                      manifests:
                        description: manifests are Kubernetes objects that Omni applies
                          to the cluster, such as a CNI.
                        items:
                          description: Manifest is a group of Kubernetes objects that
                            Omni applies to the cluster.
                          properties:
                            annotations:
                              additionalProperties:
                                description: DescriptorValue is the value of a label
                                  or an annotation in Omni.
                                maxLength: 16384
                                type: string
                              description: annotations are put on the resource in
                                Omni, like labels.
                              maxProperties: 64
                              type: object
                            id:
                              description: id is the manifest's ID in Omni, verbatim,
                                to keep that of an adopted one. Unset, it is made
                                from the name.
                              maxLength: 1024
                              pattern: ^[ -~]+$
                              type: string
                            inline:
                              description: |-
                                inline holds the objects: one, a list, or a string of YAML documents, of at most 1 MiB.
                                Each object of a namespaced kind must name its namespace.
                                A manifest needs either inline or valueFrom.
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
                            mode:
                              description: |-
                                mode is full to keep the objects equal to the manifest and delete those that leave it, or one-time to
                                apply them once and then leave them to others.
                              enum:
                              - full
                              - one-time
                              type: string
                            name:
                              description: name identifies the manifest. Its position
                                in the list means nothing.
                              maxLength: 63
                              minLength: 1
                              pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                              type: string
                            valueFrom:
                              description: valueFrom reads the objects from a ConfigMap
                                or a Secret.
                              properties:
                                configMapKeyRef:
                                  description: configMapKeyRef names a value of a
                                    ConfigMap.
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
                                    Whoever may read the cluster in Omni can read
                                    the value there.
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
                              - message: needs exactly one of configMapKeyRef and
                                  secretKeyRef
                                rule: has(self.configMapKeyRef) != has(self.secretKeyRef)
                          required:
                          - mode
                          - name
                          type: object
                        maxItems: 64
                        type: array
                        x-kubernetes-list-map-keys:
                        - name
                        x-kubernetes-list-type: map
                      oidc:
                        description: oidc makes the Kubernetes API servers accept
                          an OpenID Connect provider's tokens. A change restarts them.
                        properties:
                          ca:
                            description: |-
                              ca holds the certificates of the provider's private certificate authority, as PEM or as base64 of PEM.
                              A change to it reboots the control-plane machines, one at a time.
                            maxLength: 65536
                            type: string
                          clientID:
                            description: clientID is the audience that tokens must
                              have.
                            maxLength: 256
                            pattern: ^[!-~]+$
                            type: string
                          groupsClaim:
                            description: groupsClaim is the claim that lists the user's
                              groups. Unset, users have none.
                            maxLength: 256
                            pattern: ^[!-~]+$
                            type: string
                          groupsPrefix:
                            description: groupsPrefix is put before each group's name.
                              Without one, the provider can name any group, system:masters
                              included.
                            maxLength: 256
                            pattern: ^[!-~]+$
                            type: string
                          issuerURL:
                            description: issuerURL is the provider's URL, exactly
                              as its tokens give it, such as https://dex.example.com.
                            maxLength: 512
                            pattern: ^https://[^/@?#\s]+(/[^?#\s]*)?$
                            type: string
                          usernameClaim:
                            description: usernameClaim is the claim that names the
                              user. The default is sub.
                            maxLength: 256
                            pattern: ^[!-~]+$
                            type: string
                          usernamePrefix:
                            description: |-
                              usernamePrefix is put before each user's name; - means none. Unset, it is the issuer's URL and #, or
                              none if the claim is email.
                            maxLength: 256
                            pattern: ^[!-~]+$
                            type: string
                        required:
                        - clientID
                        - issuerURL
                        type: object
                      omniConfig:
                        description: |-
                          omniConfig is the spec of each control-plane machine's OmniConfig. A change replaces those machines;
                          controlPlaneSet changes them in place.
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
                          install:
                            description: install says where Talos is installed.
                            properties:
                              disk:
                                description: |-
                                  disk is the device to install to, such as /dev/vda; whatever it holds is lost. Unset, Omni takes the
                                  disk that Talos runs from, or else the smallest one over 5 GB.
                                maxLength: 256
                                pattern: ^/dev/[!-~]+$
                                type: string
                            type: object
                          joinTokenSecretRef:
                            description: |-
                              joinTokenSecretRef names an Omni join token; its key defaults to "token". Unset, Omni's default token
                              is used. It is read until the machine has been provisioned, and cannot change after that.
                            properties:
                              key:
                                description: key of the value in the Secret. The field
                                  that holds this reference names the default.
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
                          locked:
                            description: |-
                              locked keeps configuration changes and upgrades from a worker, and so holds up an upgrade of the cluster.
                              Deleting the Machine still removes it. Omni cannot lock a control-plane machine.
                            type: boolean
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
                                    description: DescriptorValue is the value of a
                                      label or an annotation in Omni.
                                    maxLength: 16384
                                    type: string
                                  description: annotations are put on the resource
                                    in Omni, like labels.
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
                                    description: DescriptorValue is the value of a
                                      label or an annotation in Omni.
                                    maxLength: 16384
                                    type: string
                                  description: |-
                                    labels are put on the resource in Omni, and taken off again when they are removed here. Labels made by
                                    hand stay. The prefixes omni.sidero.dev/ and omnebula.cluster.x-k8s.io/ are reserved.
                                  maxProperties: 64
                                  type: object
                                name:
                                  description: name identifies the patch within its
                                    list.
                                  maxLength: 63
                                  minLength: 1
                                  pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                                  type: string
                                valueFrom:
                                  description: valueFrom reads the patch from a ConfigMap
                                    or a Secret.
                                  properties:
                                    configMapKeyRef:
                                      description: configMapKeyRef names a value of
                                        a ConfigMap.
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
                                      description: secretKeyRef names a value of a
                                        Secret. Whoever may read the cluster in Omni
                                        can read the value there.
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
                                  - message: needs exactly one of configMapKeyRef
                                      and secretKeyRef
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
                              - message: a patch with an id is ordered by it, and
                                  takes no weight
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
                        type: object
                        x-kubernetes-validations:
                        - message: Omni cannot lock control-plane machines
                          rule: '!has(self.locked) || !self.locked'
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
                              description: annotations are put on the resource in
                                Omni, like labels.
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
                                  description: configMapKeyRef names a value of a
                                    ConfigMap.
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
                                    Whoever may read the cluster in Omni can read
                                    the value there.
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
                              - message: needs exactly one of configMapKeyRef and
                                  secretKeyRef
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
                      registryMirrors:
                        description: registryMirrors send every machine's image pulls
                          to mirrors.
                        items:
                          description: RegistryMirror says where the images of one
                            registry are pulled from.
                          properties:
                            ca:
                              description: |-
                                ca holds the certificates of the endpoints' private certificate authority, as PEM or as base64 of PEM.
                                It holds for every mirror on the same host.
                              maxLength: 65536
                              type: string
                            credentialsSecretRef:
                              description: |-
                                credentialsSecretRef names a Secret with the keys username and password for the endpoints.
                                They hold for every mirror on the same host, and whoever may read the cluster in Omni can read them there.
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
                            endpoints:
                              description: endpoints are the mirrors' URLs, tried
                                in order, such as https://mirror.example.com.
                              items:
                                maxLength: 512
                                pattern: ^https?://[^/@?#\s]+(/[^?#\s]*)?$
                                type: string
                              maxItems: 8
                              minItems: 1
                              type: array
                              x-kubernetes-list-type: atomic
                            overridePath:
                              description: |-
                                overridePath uses each endpoint's path as it is, with no /v2 added. A mirror that serves several
                                registries under prefixes, such as Pulp or Harbor, needs it.
                              type: boolean
                            registry:
                              description: registry is the host in image names, such
                                as docker.io or registry.example.com:5000, or * for
                                every other one.
                              maxLength: 260
                              pattern: ^(\*|[a-z0-9]([-a-z0-9.]*[a-z0-9])?(:[0-9]{1,5})?)$
                              type: string
                            skipFallback:
                              description: skipFallback keeps machines from trying
                                the registry itself when every mirror fails. It needs
                                Talos 1.9.
                              type: boolean
                          required:
                          - endpoints
                          - registry
                          type: object
                        maxItems: 32
                        type: array
                        x-kubernetes-list-map-keys:
                        - registry
                        x-kubernetes-list-type: map
                      rollout:
                        description: rollout says when and how control-plane machines
                          are replaced.
                        properties:
                          after:
                            description: |-
                              after replaces, from that time on, every control-plane machine created before it,
                              such as 2027-03-09T09:00:00Z.
                            format: date-time
                            type: string
                          maxSurge:
                            description: |-
                              maxSurge is 1 to add the new member before the old one leaves, or 0 to remove the old one first, which
                              needs three replicas or more. The default is 1.
                            format: int32
                            maximum: 1
                            minimum: 0
                            type: integer
                        type: object
                      suspend:
                        description: |-
                          suspend stages changes: nothing is sent to the Omni cluster, no machine joins or leaves it, and deleting it
                          waits. The Synced condition lists what is pending. Status and the kubeconfig are kept current.
                        type: boolean
                      syncInterval:
                        description: |-
                          syncInterval is how often the cluster is read afresh from Omni. Changes are noticed at once by watch,
                          so this is only a backstop. The default is 10m.
                        maxLength: 32
                        type: string
                        x-kubernetes-validations:
                        - message: must be a duration from 10s to 24h, such as 5m
                          rule: self.matches('^([0-9]{1,5}(h|m|s))+$') && duration(self)
                            >= duration('10s') && duration(self) <= duration('24h')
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
                      talos:
                        description: talos holds the Talos version of every machine
                          in the cluster.
                        properties:
                          version:
                            description: |-
                              version is a Talos version that Omni offers, such as v1.13.2; the v may be left out. Machines must not boot a
                              newer minor version. A change upgrades and reboots the machines in turn, by one minor version at most.
                            maxLength: 64
                            type: string
                            x-kubernetes-validations:
                            - message: must be a full version, such as v1.13.2
                              rule: self.matches('^v?(0|[1-9][0-9]{0,3})([.](0|[1-9][0-9]{0,3})){2}(-(alpha|beta|rc)[.](0|[1-9][0-9]{0,3}))?$')
                        required:
                        - version
                        type: object
                      wipeTimeoutSeconds:
                        description: |-
                          wipeTimeoutSeconds is how long a disposable machine, such as a VM, gets to be wiped by Omni before it is
                          destroyed unwiped, etcd quorum permitting. Other machines are always waited for. The default is 600.
                        format: int32
                        maximum: 86400
                        minimum: 1
                        type: integer
                      workerSets:
                        description: workerSets holds the settings of each pool of
                          workers, running ones included. A pool needs no entry.
                        items:
                          description: WorkerSet holds the settings of one pool of
                            workers.
                          properties:
                            annotations:
                              additionalProperties:
                                description: DescriptorValue is the value of a label
                                  or an annotation in Omni.
                                maxLength: 16384
                                type: string
                              description: annotations are put on the resource in
                                Omni, like labels.
                              maxProperties: 64
                              type: object
                            deleteStrategy:
                              description: deleteStrategy paces the wiping of machines
                                that leave. Unset, there is no limit.
                              properties:
                                rolling:
                                  description: rolling holds the limit. Without it,
                                    that of an unset strategy holds.
                                  properties:
                                    maxParallelism:
                                      description: maxParallelism is the number of
                                        machines. It cannot be 0, at which Omni would
                                        wait for ever.
                                      format: int32
                                      maximum: 10000
                                      minimum: 1
                                      type: integer
                                  required:
                                  - maxParallelism
                                  type: object
                                type:
                                  description: type is Rolling, the default, to set
                                    a limit. Unset leaves the pace to Omni.
                                  enum:
                                  - Rolling
                                  - Unset
                                  type: string
                              type: object
                              x-kubernetes-validations:
                              - message: rolling needs the type Rolling
                                rule: '!has(self.rolling) || !has(self.type) || self.type
                                  == ''Rolling'''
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
                              description: |-
                                name is that of a MachineDeployment, its name in the Cluster's topology, or that of a MachineSet that has
                                no MachineDeployment.
                              maxLength: 253
                              minLength: 1
                              type: string
                            omniName:
                              description: |-
                                omniName is the set's name in Omni, to keep that of an adopted set. Unset, it is workers_<pool>.
                                Omni moves no machine between sets, so a change reaches new machines only.
                              maxLength: 256
                              pattern: ^[A-Za-z0-9_.-]+$
                              type: string
                              x-kubernetes-validations:
                              - message: is the name of the control plane's set
                                rule: self != 'control-planes'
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
                                      description: DescriptorValue is the value of
                                        a label or an annotation in Omni.
                                      maxLength: 16384
                                      type: string
                                    description: annotations are put on the resource
                                      in Omni, like labels.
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
                                      description: DescriptorValue is the value of
                                        a label or an annotation in Omni.
                                      maxLength: 16384
                                      type: string
                                    description: |-
                                      labels are put on the resource in Omni, and taken off again when they are removed here. Labels made by
                                      hand stay. The prefixes omni.sidero.dev/ and omnebula.cluster.x-k8s.io/ are reserved.
                                    maxProperties: 64
                                    type: object
                                  name:
                                    description: name identifies the patch within
                                      its list.
                                    maxLength: 63
                                    minLength: 1
                                    pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                                    type: string
                                  valueFrom:
                                    description: valueFrom reads the patch from a
                                      ConfigMap or a Secret.
                                    properties:
                                      configMapKeyRef:
                                        description: configMapKeyRef names a value
                                          of a ConfigMap.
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
                                        description: secretKeyRef names a value of
                                          a Secret. Whoever may read the cluster in
                                          Omni can read the value there.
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
                                    - message: needs exactly one of configMapKeyRef
                                        and secretKeyRef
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
                                - message: a patch with an id is ordered by it, and
                                    takes no weight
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
                            updateStrategy:
                              description: updateStrategy paces changes of the Talos
                                configuration. Unset, one machine goes at a time.
                              properties:
                                rolling:
                                  description: rolling holds the limit. Without it,
                                    that of an unset strategy holds.
                                  properties:
                                    maxParallelism:
                                      description: maxParallelism is the number of
                                        machines. It cannot be 0, at which Omni would
                                        wait for ever.
                                      format: int32
                                      maximum: 10000
                                      minimum: 1
                                      type: integer
                                  required:
                                  - maxParallelism
                                  type: object
                                type:
                                  description: type is Rolling, the default, to set
                                    a limit. Unset leaves the pace to Omni.
                                  enum:
                                  - Rolling
                                  - Unset
                                  type: string
                              type: object
                              x-kubernetes-validations:
                              - message: rolling needs the type Rolling
                                rule: '!has(self.rolling) || !has(self.type) || self.type
                                  == ''Rolling'''
                            upgradeStrategy:
                              description: |-
                                upgradeStrategy paces Talos upgrades, and changes of system extensions and kernel arguments.
                                Unset, one machine goes at a time.
                              properties:
                                rolling:
                                  description: rolling holds the limit. Without it,
                                    that of an unset strategy holds.
                                  properties:
                                    maxParallelism:
                                      description: maxParallelism is the number of
                                        machines. It cannot be 0, at which Omni would
                                        wait for ever.
                                      format: int32
                                      maximum: 10000
                                      minimum: 1
                                      type: integer
                                  required:
                                  - maxParallelism
                                  type: object
                                type:
                                  description: type is Rolling, the default, to set
                                    a limit. Unset leaves the pace to Omni.
                                  enum:
                                  - Rolling
                                  - Unset
                                  type: string
                              type: object
                              x-kubernetes-validations:
                              - message: rolling needs the type Rolling
                                rule: '!has(self.rolling) || !has(self.type) || self.type
                                  == ''Rolling'''
                          required:
                          - name
                          type: object
                        maxItems: 100
                        type: array
                        x-kubernetes-list-map-keys:
                        - name
                        x-kubernetes-list-type: map
                    required:
                    - connectionRef
                    - talos
                    type: object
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
