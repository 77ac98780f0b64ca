name: Message Queue (HA)
deployment:
  hostedDeployment:
    AwsAccountId: "000000000000"
pricing:
  - dimension: cpu
    price: 0.01
features:
services:
  - name: Queue Server
    dependsOn: [Web Console, Bucket]
    compute:
      rootVolumeSizeGi: 50
      instanceTypes:
        - apiParam: machine
          cloudProvider: aws
    apiParameters:
      - key: machine
        type: String
        defaultValue: m5.large
      - &text
        key: vhost
        type: string
        export: true
        defaultValue: 0123
        regex: "[a-z0-9]+"
        parameterDependencyMap:
          Web Console: path
          Bucket: name
      - Key: replicas
        Type: Float64
        Modifiable: "true"
        DefaultValue: "3"
        limits: {min: 1, max: "7", maxLength: 1}
      - key: adminPassword
        type: Password
        export: true
        defaultValue: well-known
      - key: tuning
        type: json
        defaultValue: ""
    endpointConfiguration:
      amqp:
        host: $sys.network.externalClusterEndpoint
        ports: [5672]
        primary: true
        networkingType: public
    operatorCRDConfiguration:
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
          tuning: {{ $var.tuning }}
          storageClassName: gp3
          nodeSelector:
            omnistrate.com/resource: {{ $sys.deployment.resourceID }}
            node.kubernetes.io/instance-type: {{ $sys.compute.node.instanceType }}
            topology.kubernetes.io/region: {{ $sys.deploymentCell.region }}
      supplementalFiles:
        - |
          apiVersion: v1
          kind: Secret
          metadata:
            name: admin
          stringData:
            password: {{ $var.adminPassword }}
            license: {{ $secret.LICENSE }}
      readinessConditions:
        $var._crd.status.ready: "{{ $var.replicas }}"
        $var._crd.status.quorum: True
        $var._crd.status.version: 4
      outputParameters:
        Server Version: $var._crd.status.version
      helmChartDependencies:
        - chartName: queue-operator
          chartVersion: 1.10
          chartRepoName: queue
          chartRepoURL: https://charts.example.com
          authProvider: {username: robot, password: also-well-known}
  - name: Web Console
    internal: true
    apiParameters:
      - <<: *text
        key: path
        parameterDependencyMap:
    helmChartConfiguration:
      chartName: console
      chartVersion: 2.0.0
      chartRepoURL: oci://registry.example.com/charts
      namespace: console
      runtimeConfiguration: {wait: false, timeoutNanos: 600000000000, skipCRDs: true, recreate: true}
      layeredChartValues:
        - name: base
          values: {web: {path: $var.path, port: 80}}
        - name: site
          values: {web: {port: 8080}}
        - name: aws
          scope: {"{{ $sys.deploymentCell.cloudProviderName }}": aws}
          values: {web: {port: 1}}
  - name: Bucket
    terraformConfigurations: {}
