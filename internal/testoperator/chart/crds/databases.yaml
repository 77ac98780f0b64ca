apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: databases.test.example.com
spec:
  group: test.example.com
  scope: Namespaced
  names: {kind: Database, listKind: DatabaseList, plural: databases, singular: database}
  versions:
    - name: v1
      served: true
      storage: true
      subresources: {status: {}}
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              required: [replicas, passwordSecret]
              properties:
                replicas: {type: integer, minimum: 1, maximum: 9}
                passwordSecret: {type: string}
                owner: {type: string}
                note: {type: string}
                storageClass: {type: string}
                engine: {type: string, enum: [classic, modern]}
            status:
              type: object
              properties:
                observedGeneration: {type: integer}
                phase: {type: string}
                readyReplicas: {type: integer}
                address: {type: string}
                lastBackup:
                  description: The operator never writes it.
                  type: string
                conditions:
                  type: array
                  items:
                    type: object
                    properties:
                      type: {type: string}
                      status: {type: string}
