# A machine's settings
- {rule: a patch with an id is ordered by it, accepts: [{name: a, id: x, inline: {}}], refuses: [{name: a, id: x, weight: 5, inline: {}}]}
- rule: needs exactly one of configMapKeyRef and secretKeyRef
  accepts: [{secretKeyRef: &key {name: a, key: b}}]
  refuses: [{}, {secretKeyRef: *key, configMapKeyRef: *key}]
- field: patches
  kind: OmniConfig.*|OmniControlPlane
  accepts: [[{name: a, inline: {machine: {}}}, {name: b, inline: [{}]}, {name: c, inline: text, weight: 898}]]
  refuses:
  - [{name: a, inline: {}}, {name: a, inline: {}}]
  - [{name: a}]
  - [{name: a.b, inline: {}}]
  - [{name: a, inline: {}, weight: 899}]
  - [{name: a, valueFrom: {configMapKeyRef: {name: a}}}]
- {field: spec.systemExtensions, accepts: [[]], refuses: [[a, a]]}
- {field: spec.kernelArgs, accepts: [["console=ttyS0", a]], refuses: [["a\nb"]]}
- {field: install.disk, accepts: [/dev/disk/by-id/a], refuses: [vda]}
- rule: spec.install.disk cannot change
  given: {spec: {install: {disk: /dev/vda}}}
  status: {machine: {id: a}}
  accepts: [{spec: {kernelArgs: [a]}}]
  refuses: [{spec: {install: {disk: /dev/vdb}}}, {spec: {install: null}}, {spec: null}]
- {rule: spec.install.disk cannot change, given: {}, status: {machine: {id: a}}, accepts: [{spec: null}], refuses: [{spec: {install: {disk: /dev/vdb}}}]}
- rule: spec.joinTokenSecretRef cannot change
  given: {spec: {joinTokenSecretRef: {name: a}}}
  status: {machine: {id: a, providerID: a}}
  accepts: [{spec: {kernelArgs: [a]}}]
  refuses: [{spec: {joinTokenSecretRef: {key: b}}}, {spec: null}]
- {rule: spec.joinTokenSecretRef cannot change, given: {}, status: {machine: {id: a}}, accepts: [{spec: {joinTokenSecretRef: {name: a}}}]}

# The control plane
- rule: ownerID cannot
  kind: OmniControlPlane
  given: &claimed {ownerID: abcdefghijklmnop, omniClusterName: a}
  accepts: [{version: v1.35.0, talos: {version: v1.13.0}, replicas: 3}]
  refuses: [{ownerID: null}, {ownerID: ponmlkjihgfedcba}]
- {rule: ownerID needs omniClusterName, accepts: [*claimed], refuses: [{ownerID: abcdefghijklmnop}]}
- {rule: omniClusterName cannot change, given: *claimed, refuses: [{omniClusterName: b}, {omniClusterName: null}]}
- {rule: omniClusterName cannot change, given: {omniClusterName: a}, accepts: [{omniClusterName: a_b-C}]}
- {rule: connectionRef cannot change once the cluster exists, given: *claimed, refuses: [{connectionRef: {name: b}}]}
- {rule: connectionRef cannot change once the cluster exists, given: {}, accepts: [{connectionRef: {name: b}}]}
- {rule: adopt cannot be added or removed once, given: *claimed, refuses: [&adopted {adopt: {clusterUUID: a, members: [{machine: a, id: a}]}}]}
- {rule: adopt cannot be added or removed once, given: {<<: [*claimed, *adopted]}, accepts: [{adopt: {clusterUUID: b}}], refuses: [{adopt: null}]}
- rule: spec.adopt.marks cannot change
  given: &marked {spec: {adopt: {clusterUUID: a, marks: [omnebula/v1/0a], members: [{machine: a, id: a}]}}}
  status: {conditions: [&pending {type: Adopted, status: "False", reason: A, message: a, lastTransitionTime: "2030-01-01T00:00:00Z"}]}
  accepts: [&remark {spec: {adopt: {marks: [omnebula/v1/0b]}}}]
- rule: spec.adopt.marks cannot change
  given: *marked
  status: &takenOver {conditions: [{<<: *pending, status: "True"}]}
  accepts: [{spec: {replicas: 3}}]
  refuses: [*remark, {spec: {adopt: {marks: null}}}]
- {rule: spec.adopt.marks cannot change, given: {spec: *adopted}, status: *takenOver, accepts: [{spec: {replicas: 3}}], refuses: [*remark]}
- {rule: bootstrapSpec cannot be added, given: {}, refuses: [&restored {bootstrapSpec: {clusterUUID: 10000000-0000-4000-8000-000000000001, snapshot: a}}]}
- {rule: bootstrapSpec cannot be added, given: *restored, accepts: [{replicas: 3}], refuses: [{bootstrapSpec: null}, {bootstrapSpec: {snapshot: b}}]}
- {rule: features.diskEncryption cannot change, given: {}, accepts: [&encrypted {features: {diskEncryption: true}}]}
- {rule: features.diskEncryption cannot change, given: *claimed, accepts: [{features: {diskEncryption: false}}], refuses: [*encrypted]}
- rule: features.diskEncryption cannot change
  given: {<<: [*claimed, *encrypted]}
  accepts: [{features: {enableWorkloadProxy: true}}]
  refuses: [{features: null}, {features: {diskEncryption: false}}]
- {rule: rollout.maxSurge 0 needs, accepts: [{rollout: {maxSurge: 0}, replicas: 3}], refuses: [{rollout: {maxSurge: 0}}]}
- {rule: "must be 1, 3, 5, 7 or 9", accepts: [1, 9], refuses: [-1, 0, 2, 11]}
- {rule: must be a full version with a leading v, accepts: [v1.35.0-rc.1], refuses: [1.35.0, v1.35, v1.035.0, "v1.35.0\n"]}
- {rule: must be a duration from 10s to 24h, accepts: [10s, 24h0m0s], refuses: [9s, 24h1s, 1d, -5m]}
- {rule: must be a duration of 1m or more, accepts: [1m], refuses: [59s, 1d]}
- {rule: must be a duration of 5s or more, accepts: [5s], refuses: [4s]}
- {rule: orphan and destroyMachines exclude, accepts: [{orphan: true, destroyMachines: false}], refuses: [{orphan: true, destroyMachines: true}]}
- {rule: Omni cannot lock, accepts: [{locked: false}], refuses: [{locked: true}]}
- {rule: is the name of the control plane's set, accepts: [workers], refuses: [control-planes]}
- rule: rolling needs the type Rolling
  accepts: [{type: Rolling, rolling: {maxParallelism: 2}}, {type: Unset}]
  refuses: [{type: Unset, rolling: {maxParallelism: 2}}]
- {field: rolling, refuses: [{}, {maxParallelism: 0}]}
- {field: spec.talos, kind: OmniControlPlane.*, refuses: [null]}
- {field: spec.connectionRef, kind: OmniControlPlane.*, refuses: [null]}
- {field: omniClusterName, refuses: [a.b]}
- {field: bootstrapSpec.snapshot, refuses: [../other]}
- {field: spec.rollout.maxSurge, refuses: [2]}
- {rule: must be a duration from 30s to 8760h, accepts: [30s, 8760h0m0s], refuses: [29s, 8761h, 1d]}
- {field: wipeTimeoutSeconds, refuses: [0]}
- {field: "manifests[].mode", refuses: [null, once]}
- {field: "healthChecks[].id", refuses: [a_b]}
- {field: "registryMirrors[].registry", accepts: ["*"], refuses: ["https://docker.io"]}
- {field: "registryMirrors[].endpoints", accepts: [["http://[::1]:5000/v2/a"]], refuses: [[], ["https://u:p@a"]]}
- {field: issuerURL, refuses: ["http://dex"]}

# Registered hosts
- rule: set exactly one of machineID, hosts
  accepts: [{}, {machineClass: null, selector: a}]
  refuses: [{machineClass: null}, {selector: a}]
- rule: must list each id once
  accepts: [[{id: 10000000-0000-4000-8000-000000000001}, {id: &a a0000000-0000-4000-8000-00000000000a}]]
  refuses: [[{id: *a}, {id: &capitalA A0000000-0000-4000-8000-00000000000A}]]
- rule: providerID can be given only
  accepts: [{machineClass: null, machineID: *capitalA, providerID: "one://5"}]
  refuses: [{providerID: a}]
- {rule: providerID cannot change, kind: OmniMachine, given: &joined {reservedID: *a, providerID: a}, accepts: [{}], refuses: [{providerID: b}, {providerID: null}]}
- {rule: reservedID cannot change, given: {reservedID: *a}, accepts: [{reservedID: &b b0000000-0000-4000-8000-00000000000b}]}
- {rule: reservedID cannot change, given: *joined, refuses: [{reservedID: *b}, {reservedID: null}]}
- {rule: machineClass and selector cannot change, given: {reservedID: *a}, accepts: [{machineClass: b}]}
- {rule: machineClass and selector cannot change, given: *joined, refuses: [{machineClass: b}, {machineClass: null, selector: a}]}
- {rule: machineID cannot change, given: {machineClass: null, machineID: *capitalA}, accepts: [{reservedID: *a}, {machineID: *b}]}
- {rule: machineID cannot change, given: {machineClass: null, machineID: *a, reservedID: *a}, refuses: [{machineID: *b}]}
- rule: hosts must keep the reserved host
  given: &listed {machineClass: null, reservedID: *a, hosts: [{id: *a, install: {disk: /dev/sda}}, {id: *b}]}
  accepts: [{reservedID: *b}]
  refuses: [{hosts: [{id: *b}]}]
- rule: the reserved host's install.disk cannot change
  given: *listed
  accepts: [{hosts: [{id: *a, install: {disk: /dev/sda}, kernelArgs: [quiet]}, {id: *b, install: {disk: /dev/sdc}}]}]
  refuses: [{hosts: [{id: *a}]}]
- {rule: the other hosts cannot change, given: *listed, accepts: [{hosts: [{id: *a, install: {disk: /dev/sda}}]}]}
- rule: the other hosts cannot change
  given:
    <<: *joined
    machineClass: null
    hosts:
    - {id: *a}
    - &other {id: *b, systemExtensions: [a], patches: [{name: a, inline: {machine: {a: [1, 1.5]}}}, {name: b, inline: [{}]}, {name: c, inline: text}]}
  accepts: [{hosts: [{id: *a, kernelArgs: [quiet]}, *other]}]
  refuses:
  - {hosts: [{id: *a}]}
  - {hosts: [{id: *a}, {<<: *other, kernelArgs: [quiet]}]}
  - {hosts: [{id: *a}, {<<: *other, patches: [{name: a, inline: {machine: {a: [2]}}}, {name: b, inline: [{}]}, {name: c, inline: text}]}]}
  - {hosts: [{id: *a}, *other, {id: c0000000-0000-4000-8000-00000000000c}]}
- {field: spec.selector, refuses: [" "]}
- {field: machineID, refuses: [node-1]}
