# What omni-cluster-operator syncs for operator/cluster.yaml.
kind: Cluster
name: edge
kubernetes: {version: v1.34.3}
talos: {version: v1.12.6}
patches:
  - {name: site, inline: {machine: {nodeLabels: {site: edge}}}}
---
kind: ControlPlane
machines: [10000000-0000-4000-8000-000000000001]
---
kind: Workers
name: general
machines: [20000000-0000-4000-8000-000000000002]
deleteStrategy: {type: Rolling, rolling: {maxParallelism: 1}}
---
kind: Machine
name: 20000000-0000-4000-8000-000000000002
install: {disk: /dev/nvme0n1}
