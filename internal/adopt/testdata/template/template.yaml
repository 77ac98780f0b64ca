kind: Cluster
name: Shop_EU
labels: {team: shop}
annotations: {contact: ops}
kubernetes:
  version: v1.34.3
  manifests:
    - {name: Name Space, mode: one-time, inline: [{apiVersion: v1, kind: Namespace, metadata: {name: shop}}]}
    - {name: pull, mode: full, inline: [{apiVersion: v1, kind: Secret, metadata: {name: pull}, stringData: {x: hunter2}}]}
  healthchecks:
    - name: storage
      interval: 45s
      job: {apiVersion: batch/v1, kind: Job, spec: {template: {spec: {containers: [{name: check, image: check}]}}}}
talos: {version: v1.12.6}
features: {diskEncryption: true, backupConfiguration: {interval: 6h}}
systemExtensions: [siderolabs/zfs, siderolabs/drbd]
kernelArgs: [quiet]
patches:
  - file: commented.yaml
  - name: mirror
    labels: {tier: base}
    inline: {machine: {registries: {config: {r.example.com: {auth: {username: u, password: hunter2}}}}}}
---
kind: ControlPlane
machines: [10000000-0000-4000-8000-000000000001]
upgradeStrategy: {type: Rolling, rolling: {maxParallelism: 1}}
patches:
  - {idOverride: 450-by-hand, inline: {cluster: {allowSchedulingOnControlPlanes: true}}}
---
kind: Workers
name: GPU_pool
labels: {gpu: ""}
machines: [20000000-0000-4000-8000-000000000002, 20000000-0000-4000-8000-000000000003]
systemExtensions: []
updateStrategy: {rolling: {maxParallelism: 2}}
deleteStrategy: {type: Rolling, rolling: {maxParallelism: 3}}
---
kind: Workers
name: empty
updateStrategy: {type: Unset}
---
kind: Machine
name: 20000000-0000-4000-8000-000000000002
locked: true
labels: {rack: a}
install: {disk: /dev/sdb}
kernelArgs: [console=ttyS0]
systemExtensions: [siderolabs/nvidia-container-toolkit-lts]
patches:
  - {name: zone, inline: {machine: {nodeLabels: {zone: a}}}}
