apiVersion: addons.cluster.x-k8s.io/v1alpha1
kind: ServicePlan
metadata:
  name: message-queue-ha-1
spec:
  displayName: Message Queue (HA)
  lifecycle: Preferred
  offering: message-queue-ha
  placement:
    clusterSelector:
      matchLabels:
        offering: message-queue-ha
    deploymentCell:
      publicSubnetIDs:
      - id: change-me
    dnsDomain: change-me.invalid
    region: change-me
  secrets:
  - name: LICENSE
    secretRef:
      name: message-queue-ha-secrets
  services:
  - apiParameters:
    - defaultValue: "0123"
      export: true
      key: vhost
      parameterDependencyMap:
        web-console: path
      regex: '[a-z0-9]+'
      type: String
    - defaultValue: "3"
      key: replicas
      limits:
        max: 7
        min: 1
      modifiable: true
      type: Float64
    - key: adminPassword
      type: Password
    - key: tuning
      type: JSON
    dependsOn:
    - web-console
    endpointConfiguration:
      amqp:
        host: $sys.network.externalClusterEndpoint
        networkingType: PUBLIC
        ports:
        - 5672
        primary: true
    name: queue-server
    nodeGroup:
      instanceType: m5.large
    operatorCRDConfiguration:
      helmChartDependencies:
      - chart:
          credentialsSecretRef:
            name: message-queue-ha-queue-operator-repository
          name: queue-operator
          repository: https://charts.example.com
          version: "1.10"
      outputParameters:
        Server Version: $var._crd.status.version
      readinessConditions:
        $var._crd.status.quorum: true
        $var._crd.status.ready: '{{ $var.replicas }}'
        $var._crd.status.version: 4
      supplementalFiles:
      - |
        apiVersion: v1
        kind: Secret
        metadata:
          name: admin
        stringData:
          password: {{ $var.adminPassword }}
          license: {{ $secret.LICENSE }}
      template: |
        apiVersion: queue.example.com/v1
        kind: Queue
        metadata:
          name: {{ $sys.id }}
          annotations:
            service.beta.kubernetes.io/aws-load-balancer-subnets: "{{ $sys.deploymentCell.publicSubnetIDs[*].id }}"
        spec:
          vhost: {{ $var.vhost }}
          replicas: {{ $var.replicas }}
          tuning: {{ $func.structure($var.tuning) }}
          storageClassName: gp3
          nodeSelector:
            omnistrate.com/resource: {{ $sys.deployment.resourceID }}
            node.kubernetes.io/instance-type: {{ $sys.compute.node.instanceType }}
            topology.kubernetes.io/region: {{ $sys.deploymentCell.region }}
  - apiParameters:
    - defaultValue: "0123"
      export: true
      key: path
      regex: '[a-z0-9]+'
      type: String
    helmChartConfiguration:
      chart:
        name: console
        repository: oci://registry.example.com/charts
        version: 2.0.0
      chartValues:
        web:
          path: $var.path
          port: 8080
      options:
        crds: Skip
        timeout: 10m0s
        wait: false
    internal: true
    name: web-console
  version: "1"
