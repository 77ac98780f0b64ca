# PostgreSQL as a service, run by the CloudNativePG operator. It belongs in the namespace of the Clusters that it may use.
# Set tenants and placement for your site before you apply it: a published version cannot change.
apiVersion: addons.cluster.x-k8s.io/v1alpha1
kind: ServicePlan
metadata:
  name: postgres-1.0
  namespace: platform
spec:
  offering: postgres
  version: "1.0"
  lifecycle: Preferred
  displayName: PostgreSQL 18
  description: One database on a primary, with standbys if you ask for them. It makes no backups.
  tenants:
    namespaces: [team-a]
  placement:
    clusterSelector:
      matchLabels: {services: postgres}
    storageClass: standard
    dnsDomain: db.example.com
    nodeGroup:
      labels: {kubernetes.io/os: linux}
  services:
    - name: postgres
      apiParameters:
        - key: instances
          name: Servers
          description: One is the primary. The others are standbys, of which one takes over if it fails.
          type: Integer
          defaultValue: "2"
          limits: {min: 1, max: 5}
          modifiable: true
          export: true
        - key: storageGiB
          name: Storage for each server, in GiB
          description: It can grow if the storage class allows that, and never shrink.
          type: Integer
          defaultValue: "10"
          limits: {min: 1, max: 1000}
          modifiable: true
          export: true
        - key: memory
          name: Memory for each server
          description: A change restarts the servers one by one.
          type: String
          defaultValue: 1Gi
          options: [1Gi, 2Gi, 4Gi, 8Gi]
          modifiable: true
          export: true
        - key: database
          name: Database name
          type: String
          defaultValue: app
          regex: "[a-z][a-z0-9_]*"
          limits: {maxLength: 63}
          export: true
        - key: password
          name: Password of the user app
          description: Unless you name a Secret, one is generated.
          type: Password
          limits: {minLength: 16, maxLength: 128}
          modifiable: true
      endpointConfiguration:
        primary:
          host: "{{ $sys.network.externalClusterEndpoint }}"
          ports: [5432]
          primary: true
          networkingType: PRIVATE
        in-cluster:
          # The operator makes this Service.
          host: "postgres-rw.{{ $sys.namespace }}.svc"
          ports: [5432]
          networkingType: INTERNAL
      operatorCRDConfiguration:
        helmChartDependencies:
          - chart:
              repository: https://cloudnative-pg.github.io/charts
              name: cloudnative-pg
              version: 0.29.0
            namespace: cnpg-system
        supplementalFiles:
          - |
            apiVersion: v1
            kind: Secret
            metadata:
              name: postgres-owner
              labels:
                # Has the operator apply a changed password at once.
                cnpg.io/reload: "true"
            type: kubernetes.io/basic-auth
            data:
              # The user is not a parameter, or a tenant could name the superuser.
              username: "{{ $func.base64encode("app") }}"
              password: "{{ $func.base64encode($var.password) }}"
        template: |
          apiVersion: postgresql.cnpg.io/v1
          kind: Cluster
          metadata:
            name: postgres
          spec:
            imageName: ghcr.io/cloudnative-pg/postgresql:18.4-minimal-trixie
            instances: {{ $var.instances }}
            bootstrap:
              initdb:
                database: "{{ $var.database }}"
                owner: app
                secret:
                  name: postgres-owner
            storage:
              size: "{{ $var.storageGiB }}Gi"
              storageClass: "{{ $sys.storage.className }}"
            resources:
              requests:
                cpu: 250m
                memory: "{{ $var.memory }}"
              limits:
                memory: "{{ $var.memory }}"
            affinity:
              nodeAffinity: {{ $sys.compute.nodeAffinity }}
              tolerations: {{ $sys.compute.tolerations }}
            certificates:
              serverAltDNSNames:
                - "{{ $sys.network.externalClusterEndpoint }}"
            managed:
              services:
                additional:
                  # It needs a load balancer for its address, and ExternalDNS for its name.
                  - selectorType: rw
                    serviceTemplate:
                      metadata:
                        name: postgres-external
                        annotations:
                          external-dns.alpha.kubernetes.io/hostname: "{{ $sys.network.externalClusterEndpoint }}"
                      spec:
                        type: LoadBalancer
        readinessConditions:
          # The phase says more than the Ready condition, which the operator derives from it.
          $var._crd.status.phase: Cluster in healthy state
          $var._crd.status.readyInstances: "{{ $var.instances }}"
        outputParameters:
          User: $var._crd.spec.bootstrap.initdb.owner
          Image: $var._crd.status.image
          Primary: $var._crd.status.currentPrimary
          Ready servers: $var._crd.status.readyInstances
