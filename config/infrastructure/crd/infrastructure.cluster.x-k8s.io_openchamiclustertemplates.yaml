---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.21.0
  labels:
    cluster.x-k8s.io/v1beta2: v1alpha1
  name: openchamiclustertemplates.infrastructure.cluster.x-k8s.io
spec:
  group: infrastructure.cluster.x-k8s.io
  names:
    categories:
    - cluster-api
    kind: OpenCHAMIClusterTemplate
    listKind: OpenCHAMIClusterTemplateList
    plural: openchamiclustertemplates
    shortNames:
    - ochct
    singular: openchamiclustertemplate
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
        description: OpenCHAMIClusterTemplate describes the OpenCHAMIClusters of a
          ClusterClass.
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
                description: template is what each new OpenCHAMICluster starts from.
                properties:
                  metadata:
                    description: metadata holds labels and annotations for each new
                      OpenCHAMICluster.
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
                    description: spec is the spec of each new OpenCHAMICluster.
                    properties:
                      connectionRef:
                        description: |-
                          connectionRef names the OpenCHAMIConnection, in this namespace, that the cluster's machines use unless they
                          name their own. A change reaches new machines only.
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
                      controlPlaneEndpoint:
                        description: |-
                          controlPlaneEndpoint is the address of the cluster's Kubernetes API, which you provide. Leave it unset with
                          an OmniControlPlane, which publishes Omni's proxy. It cannot change once it is set.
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
                          failureDomains are sets of nodes that fail independently. The control plane spreads over them, and a
                          MachineDeployment can name one. A change reaches new machines only.
                        items:
                          description: OpenCHAMIFailureDomain selects nodes that fail
                            together. A node must meet both cabinets and groups, if
                            set.
                          properties:
                            cabinets:
                              description: cabinets selects the nodes in any of these
                                cabinets, such as x1000.
                              items:
                                maxLength: 8
                                pattern: ^x(0|[1-9][0-9]*)$
                                type: string
                              maxItems: 256
                              minItems: 1
                              type: array
                              x-kubernetes-list-type: set
                            controlPlane:
                              description: controlPlane says whether control-plane
                                machines are spread to this domain. The default is
                                true.
                              type: boolean
                            groups:
                              description: groups selects the members of any of these
                                groups.
                              items:
                                description: OpenCHAMIGroupLabel is the label of a
                                  group in the inventory.
                                maxLength: 255
                                pattern: ^[a-z0-9:._-]+$
                                type: string
                              maxItems: 32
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
                          required:
                          - name
                          type: object
                          x-kubernetes-validations:
                          - message: set cabinets or groups
                            rule: has(self.cabinets) || has(self.groups)
                        maxItems: 100
                        minItems: 1
                        type: array
                        x-kubernetes-list-map-keys:
                        - name
                        x-kubernetes-list-type: map
                    required:
                    - connectionRef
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
    subresources: {}
