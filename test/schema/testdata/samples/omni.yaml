- kind: OmniConnection
  stage: omniConnection
  spec: {endpoint: $URL|$OTHER_URL, ca: $CA|$OTHER_CA, secretRef: {name: a|b, key: own|other}}

- kind: OmniConfig
  stage: omniTemplate
  spec: &machine
    install: {disk: /dev/vda|/dev/vdb}
    <<: &described {labels: {a: a|b}, annotations: {a: a|b}}
    kernelArgs: &args [a|b]
    systemExtensions: &extensions [siderolabs/a|siderolabs/b]
    patches: &patches
    - {name: a|z, weight: 100|101, inline: "{machine: {nodeLabels: {a: a}}}|{machine: {nodeLabels: {a: b}}}", <<: *described}
    - {name: b, id: 200-a|200-b, valueFrom: {secretKeyRef: {name: a|b, key: patch1|patch2}}}
    - {name: c, valueFrom: {configMapKeyRef: {name: a|b, key: patch1|patch2}}}
- kind: OmniConfig
  stage: omniTemplate
  spec: {locked: true|false}
- kind: OmniConfig
  stage: joinData
  spec: {joinTokenSecretRef: &token {name: token-a|token-b, key: a|b}}
- kind: OmniConfig
  status: {machine: {id: a, providerID: a, host: {patches: [{name: a, valueFrom: {secretKeyRef: {name: a, key: a}}}]}}}
  spec: {joinTokenSecretRef: *token, install: {disk: /dev/vda|/dev/vdb}}

- kind: OmniControlPlane
  stage: omniTemplate
  spec:
    <<: [*described, &talos {kernelArgs: *args, systemExtensions: *extensions, patches: *patches}]
    version: v1.34.3|v1.35.0
    talos: {version: v1.12.6|v1.13.0}
    allowSchedulingOnControlPlanes: true|false
    features: {diskEncryption: true|false, enableWorkloadProxy: true|false, useEmbeddedDiscoveryService: true|false, backupConfiguration: {interval: 1h|2h}}
- kind: OmniControlPlane
  stage: omniTemplate
  spec: {omniConfig: *machine}
  never: {omniConfig: {locked: true}}
- kind: OmniControlPlane
  stage: omniTemplate
  spec:
    controlPlaneSet: {<<: [*described, *talos], upgradeStrategy: &limited {rolling: {maxParallelism: 2|3}}}
- kind: OmniControlPlane
  stage: omniTemplate
  spec:
    workerSets: [{name: workers, <<: [*described, *talos], upgradeStrategy: *limited, updateStrategy: *limited, deleteStrategy: *limited}]
- kind: OmniControlPlane
  stage: omniTemplate
  spec:
    controlPlaneSet: {upgradeStrategy: &typed {type: Rolling|Unset}}
    workerSets: [{name: workers|other, omniName: a|b, upgradeStrategy: *typed, updateStrategy: {type: Unset|Rolling}, deleteStrategy: *typed}]
- kind: OmniControlPlane
  stage: omniTemplate
  spec:
    manifests:
    - {name: a|z, mode: full|one-time, inline: "{apiVersion: v1, kind: Namespace, metadata: {name: a}}|{apiVersion: v1, kind: Namespace, metadata: {name: b}}", <<: *described}
    - {name: b, id: a|b, mode: full, valueFrom: {secretKeyRef: {name: a|b, key: manifest1|manifest2}}}
    - {name: c, mode: full, valueFrom: {configMapKeyRef: {name: a|b, key: manifest1|manifest2}}}
- kind: OmniControlPlane
  stage: omniTemplate
  spec:
    healthChecks:
    - name: a|z
      <<: *described
      interval: 1m|2m
      job: "{apiVersion: batch/v1, kind: Job, spec: {template: {spec: {containers: [{name: a, image: a}]}}}}|{apiVersion: batch/v1, kind: Job, spec: {template: {spec: {containers: [{name: a, image: b}]}}}}"
    - {name: b, id: a|b, valueFrom: {secretKeyRef: {name: a|b, key: job1|job2}}}
    - {name: c, valueFrom: {configMapKeyRef: {name: a|b, key: job1|job2}}}
- kind: OmniControlPlane
  stage: omniTemplate
  spec:
    oidc: {issuerURL: $URL|$OTHER_URL, ca: $CA|$OTHER_CA, clientID: a|b, groupsClaim: a|b, groupsPrefix: a|b, usernameClaim: a|b, usernamePrefix: a|b}
    registryMirrors:
    - {registry: a.invalid|b.invalid, endpoints: [$URL|$OTHER_URL], ca: $CA|$OTHER_CA, credentialsSecretRef: {name: a|b}, overridePath: true|false, skipFallback: true|false}
- kind: OmniControlPlane
  stage: omniTemplate
  spec:
    adopt: {clusterUUID: a, members: [{machine: worker|other, id: a, providerIDPatch: true|false}, {machine: member, id: b, trustPatch: true|false}]}
- kind: OmniControlPlane
  stage: omniTemplate
  spec: {adopt: {clusterUUID: a, trustPatch: true|false, members: [{machine: worker, id: a}]}}
- kind: OmniControlPlane
  spec:
    ownerID: abcdefghijklmnop
    omniClusterName: a
    features: {diskEncryption: true|false}
    bootstrapSpec: {clusterUUID: 10000000-0000-4000-8000-000000000001|10000000-0000-4000-8000-000000000002, snapshot: a|b}
- kind: OmniControlPlane
  stage: controlPlane
  recorded: {ownerID: abcdefghijklmnop, omniClusterName: b, controlPlaneEndpoint: {host: b.invalid, port: 1}}
  spec:
    connectionRef: {name: a|b}
    replicas: 3|1
    machineTemplate:
      metadata: *described
      spec:
        deletion: {nodeDeletionTimeoutSeconds: 1|2, nodeDrainTimeoutSeconds: 1|2, nodeVolumeDetachTimeoutSeconds: 1|2}
        readinessGates: [{conditionType: A|B, polarity: Negative|Positive}]
        taints: [{key: a|b, value: a|b, effect: NoSchedule|NoExecute, propagation: Always|OnInitialization}]
- kind: OmniControlPlane
  stage: controlPlane
  spec:
    replicas: 3
    kubeconfig: {ttl: 1h|2h}
    machineTemplate: {spec: {infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io|b.invalid, kind: OmniMachineTemplate|OpenNebulaMachineTemplate, name: a|b}}}
- kind: OmniControlPlane
  stage: controlPlane
  newObjects: true
  spec: {replicas: 3, omniConfig: {joinTokenSecretRef: *token}}
- kind: OmniControlPlane
  provenBy: test/integration TestRolloutReplacesEveryMemberAndKeepsTheSpread
  spec: {replicas: 3, rollout: {maxSurge: 0|1, after: "2030-01-01T00:00:00Z|2031-01-01T00:00:00Z"}}
- {kind: OmniControlPlane, spec: {suspend: true|false}, provenBy: test/integration TestSuspendStagesChangesAndSendsNothing}
- {kind: OmniControlPlane, spec: {syncInterval: 1m|2m}, provenBy: test/integration TestDriftIsRepairedByWatchOrElseBySyncInterval}
- {kind: OmniControlPlane, spec: {backupRequest: a|b}, provenBy: test/integration TestEachBackupRequestIsAnsweredOnce}
- {kind: OmniControlPlane, spec: {wipeTimeoutSeconds: 1|2}, provenBy: test/integration TestHungVMIsDestroyedOnlyAfterTheWipeTimeout}
- {kind: OmniControlPlane, spec: {deletePolicy: {orphan: true|false}}, provenBy: test/integration TestOrphanLeavesEverythingRunning}
- {kind: OmniControlPlane, spec: {deletePolicy: {destroyMachines: true|false}}, provenBy: test/integration TestDestroyMachinesGivesUpOnTheWipeOfADeadMachineOnly}
- kind: OmniControlPlane
  provenBy: infrastructure/opennebula TestMayDestroyAdopted
  spec: {adopt: {clusterUUID: a|b, members: [{machine: a, id: a|b}]}}
- kind: OmniControlPlane
  stage: takeover
  spec: {adopt: {clusterUUID: a, marks: [omnebula/v1/0a|omnebula/v1/0b], members: [{machine: worker, id: a}]}}

- kind: OmniCluster
  spec: {controlPlaneEndpoint: {host: a|b, port: 1|2}}

- kind: OmniMachine
  stage: omniTemplate
  spec:
    <<: &joined {reservedID: &host 10000000-0000-4000-8000-000000000001, providerID: a, ownerID: abcdefghijklmnop}
    machineClass: null
    hosts: [{id: *host, <<: *talos}]
- kind: OmniMachine
  spec: {<<: *joined, machineClass: a|b, connectionRef: {name: a}}
  recorded: {connectionRef: {name: b}, ownerID: ponmlkjihgfedcba, providerID: b, reservedID: 10000000-0000-4000-8000-000000000002}
- kind: OmniMachine
  spec: {<<: *joined, machineClass: null, selector: a|b}
- kind: OmniMachine
  spec: {<<: *joined, machineClass: null, machineID: &hosts 10000000-0000-4000-8000-000000000001|!10000000-0000-4000-8000-000000000002}
- kind: OmniMachine
  spec: {<<: *joined, machineClass: null, hosts: [{id: *hosts, install: {disk: /dev/vda|/dev/vdb}}]}
- {kind: OmniMachineTemplate, spec: {connectionRef: {name: a|b}}}
