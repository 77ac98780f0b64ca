- kind: ClusterSecretSync
  stage: secretSync
  recorded: &owned {ownerID: abcdefghijklmnop}
  spec:
    <<: &named {clusterRef: {name: keyless|b}, kubeconfigSecretRef: {name: access|b, key: own|other}}
    sourceSecretRef: {name: a|b}
    targetSecretRef: {name: copy|other, namespace: $NAMESPACE|other, type: a.invalid/a|a.invalid/b, labels: {a: a|b}, annotations: {a: a|b}}
- {kind: ClusterSecretSync, stage: secretSync, spec: &labelled {clusterRef: null, clusterSelector: {matchLabels: {tier: b|a}}}}
- {kind: ClusterSecretSync, stage: secretSync, spec: &keyed {clusterRef: null, clusterSelector: {matchExpressions: [{key: b|a, operator: Exists|DoesNotExist}]}}}
- {kind: ClusterSecretSync, stage: secretSync, spec: &valued {clusterRef: null, clusterSelector: {matchExpressions: [{key: tier, operator: In, values: [a|b]}]}}}
- {kind: ClusterSecretSync, spec: {targetSecretRef: {createNamespace: false|true}}, provenBy: addons/secretsync TestANamespaceIsMadeOnlyIfAllowed}
- {kind: ClusterSecretSync, spec: {targetSecretRef: {adopt: true|false}}, provenBy: addons/secretsync TestSomeoneElsesSecretIsLeftAloneUntilAdopted}
- {kind: ClusterSecretSync, spec: &orphaned {deletionPolicy: Orphan|Delete}, provenBy: addons/secretsync TestOrphanLeavesAnUnmarkedCopy}
# One piece of code keeps this interval for both kinds.
- {kind: ClusterSecretSync, spec: &synced {syncInterval: 1s|1h}, provenBy: addons/helmrelease TestASelectorPicksClusters}

- kind: ClusterHelmRelease
  stage: helmRelease
  recorded: *owned
  spec:
    <<: *named
    namespace: $NAMESPACE|other
    chart: {repository: $URL|$URL/elsewhere, name: a|b, version: 1.0.0|2.0.0}
- kind: ClusterHelmRelease
  stage: helmRelease
  spec:
    values: "{a: a}|{a: b}"
    valuesFrom: [{kind: Secret|ConfigMap, name: a|b, key: a|b, targetPath: b|c}]
- {kind: ClusterHelmRelease, spec: {releaseName: a|b}}
- {kind: ClusterHelmRelease, stage: helmRelease, spec: *labelled}
- {kind: ClusterHelmRelease, stage: helmRelease, spec: *keyed}
- {kind: ClusterHelmRelease, stage: helmRelease, spec: *valued}
- {kind: ClusterHelmRelease, stage: helmRelease, newObjects: true, spec: {dependsOn: [{name: a|b}]}}
- kind: ClusterHelmRelease
  stage: helmRelease
  newObjects: true
  spec: {chart: {repository: $PRIVATE_URL, ca: $CA|$OTHER_CA, credentialsSecretRef: {name: a|b}}}
- {kind: ClusterHelmRelease, stage: helmRelease, newObjects: true, spec: {chart: {repository: $OCI_URL, plainHTTP: true|false}}}
- {kind: ClusterHelmRelease, stage: helmRelease, newObjects: true, spec: {literalValues: true|false, values: {text: "{{ 1 }}"}}}
- {kind: ClusterHelmRelease, stage: helmNamespace, newObjects: true, spec: {createNamespace: false|true}}
- kind: ClusterHelmRelease
  stage: helmOptions
  spec:
    options: &options
      {crds: Skip|Update, disableHooks: true|false, historyLimit: 2|3, repairDrift: false|true, rollbackOnFailure: false|true, timeout: 1m|2m, wait: false|true, waitForJobs: true|false}
- {kind: ClusterHelmRelease, spec: {<<: *orphaned, adopt: true|false}, provenBy: addons/helmrelease TestAnOrphanedReleaseCanBeAdopted}
- {kind: ClusterHelmRelease, spec: *synced, provenBy: addons/helmrelease TestASelectorPicksClusters}

- kind: KubeconfigExport
  stage: kubeconfigExport
  recorded: *owned
  spec: {serviceAccount: {user: a|b, groups: [a|b]}}
# Tokens are issued ten seconds apart, so these run beside the others.
- {kind: KubeconfigExport, stage: kubeconfigExport, spec: {contextNamespace: a|b, ttl: 2h|3h, renewBefore: 10m|20m}}
- kind: KubeconfigExport
  spec:
    clusterRef: {name: a|b}
    targetSecretRef: {name: a|b, key: a|b}
    serviceAccount: {groups: ["system:masters"], allowClusterAdmin: true|!false}
- {kind: KubeconfigExport, spec: *orphaned, provenBy: addons/kubeconfigexport TestOrphan}

- kind: ServiceInstance
  spec: {plan: {namespace: a|b, offering: a|b}, ownerID: ponmlkjihgfedcba, instanceID: a}
  recorded: {<<: *owned, instanceID: b}
- {kind: ServiceInstance, stage: serviceValues, spec: {parameters: {replicas: 2|3}}}
- {kind: ServiceInstance, spec: {plan: {version: 1|2}}, provenBy: addons/serviceinstance TestAnInstanceStaysOnItsVersionUntilUpgraded}
- {kind: ServiceInstance, spec: *orphaned, provenBy: addons/serviceinstance TestOrphanLeavesTheServiceAndItsPasswords}
- kind: ServiceInstance
  provenBy: addons/serviceinstance TestTheCopyShowsThePasswordInUse
  spec: {passwords: [{parameter: a|b, secretRef: {name: a|b, key: a|b}}]}

- kind: ServicePlan
  stage: offer
  spec: {lifecycle: Preferred|Deprecated, tenants: {namespaces: [a|b]}}
- {kind: ServicePlan, stage: offer, spec: {tenants: {namespaceSelector: {matchLabels: {tier: a|b}}}}}
- {kind: ServicePlan, stage: offer, spec: {tenants: {namespaceSelector: {matchExpressions: [{key: a|b, operator: Exists|DoesNotExist}]}}}}
- {kind: ServicePlan, stage: offer, spec: {tenants: {namespaceSelector: {matchExpressions: [{key: tier, operator: In, values: [a|b]}]}}}}
- {kind: ServicePlan, stage: catalog, spec: {displayName: a|b, description: a|b}}
- kind: ServicePlan
  spec:
    offering: a|b
    version: 1|2
    secrets: [{name: a|b, secretRef: {name: a|b, key: a|b}}]
    placement:
      clusterSelector: {matchLabels: {a: a|b}, matchExpressions: &expressions [{key: a|b, operator: In|NotIn, values: [a|b]}]}
      deploymentCell: {a: "{zones: [a]}|{zones: [b]}"}
      dnsDomain: a|b
      region: a|b
      storageClass: a|b
      nodeGroup: &nodeGroup
        instanceType: a|b
        labels: {a: a|b}
        matchExpressions: *expressions
        tolerations: [{key: a|b, operator: Equal|Exists, value: a|b, effect: NoExecute|NoSchedule, tolerationSeconds: 1|2}]
- kind: ServicePlan
  spec:
    services:
    - name: a|b
      description: a|b
      internal: true|false
      dependsOn: [a|b]
      nodeGroup: *nodeGroup
      endpointConfiguration: {a: {host: a|b, networkingType: PUBLIC|PRIVATE, portExpressions: [a|b], ports: [1|2], primary: true|false}}
      apiParameters:
      - {key: a|b, name: a|b, description: a|b, type: String|Integer, defaultValue: a|b, export: true|false, modifiable: true|false, required: true|false, options: [a|b]}
      - {key: c, type: String, regex: a|b, labeledOptions: {a: a|b}, parameterDependencyMap: {a: a|b}, limits: {min: 0.5|0.25, max: 1|2, minLength: 1|2, maxLength: 3|4}}
      operatorCRDConfiguration: {template: a|b, supplementalFiles: [a|b], outputParameters: {a: a|b}, readinessConditions: {a: 1|2}}
- kind: ServicePlan
  spec:
    services:
    - name: a
      helmChartConfiguration: &release
        releaseName: a|b
        chart: {repository: "oci://a.invalid|oci://b.invalid", name: a|b, version: 1.0.0|2.0.0, ca: a|b, plainHTTP: true|false, credentialsSecretRef: {name: a|b}}
        chartValues: "{deep: {list: [1]}}|{deep: {list: [2]}}"
        options: *options
- kind: ServicePlan
  spec:
    services: [{name: a, operatorCRDConfiguration: {template: a, helmChartDependencies: [{<<: *release, namespace: a|b}]}}]
- kind: ServicePlan
  spec:
    placement:
      clusterSelector: null
      dedicatedCluster:
        labels: {a: a|b}
        clusterNetwork: {apiServerPort: 1|2, serviceDomain: a|b, pods: &blocks {cidrBlocks: [10.0.0.0/16|10.1.0.0/16]}, services: *blocks}
        topology:
          classRef: {name: a|b, namespace: a|b}
          version: v1.34.3|v1.35.0
          variables: &variables [{name: a|b, value: "{cpu: 2}|{cpu: 3}"}]
          controlPlane:
            <<: &machines
              replicas: 1|3
              metadata: {labels: {a: a|b}, annotations: {a: a|b}}
              deletion: &deletion {nodeDeletionTimeoutSeconds: 1|2, nodeDrainTimeoutSeconds: 1|2, nodeVolumeDetachTimeoutSeconds: 1|2}
              taints: [{key: a|b, value: a|b, effect: NoSchedule|NoExecute, propagation: Always|OnInitialization}]
              variables: {overrides: *variables}
            readinessGates: &gates [{conditionType: A|B, polarity: Negative|Positive}]
            rollout: &rollout {after: "2030-01-01T00:00:00Z|2031-01-01T00:00:00Z"}
            healthCheck: &healthCheck
              enabled: true|false
              checks:
                nodeStartupTimeoutSeconds: 60|120
                unhealthyMachineConditions: &unhealthy [{type: A|B, status: False|Unknown, timeoutSeconds: 1|2}]
                unhealthyNodeConditions: *unhealthy
              remediation: &remediation
                templateRef: {apiVersion: a.invalid/v1|b.invalid/v1, kind: A|B, name: a|b}
                triggerIf: {unhealthyInRange: "[1-2]|[1-3]", unhealthyLessThanOrEqualTo: 1|2}
- kind: ServicePlan
  spec:
    placement:
      clusterSelector: null
      dedicatedCluster:
        topology:
          classRef: {name: a}
          version: v1.34.3
          workers:
            machinePools: [{<<: [*machines, &pool {name: a|b, class: a|b, minReadySeconds: 1|2}], failureDomains: [a|b]}]
            machineDeployments:
            - <<: [*machines, *pool]
              failureDomain: a|b
              deletion: {<<: *deletion, order: Newest|Oldest}
              readinessGates: *gates
              rollout: {<<: *rollout, strategy: {type: RollingUpdate|OnDelete, rollingUpdate: {maxSurge: 1|2, maxUnavailable: 1|2}}}
              healthCheck: {<<: *healthCheck, remediation: {<<: *remediation, maxInFlight: 1|2}}
