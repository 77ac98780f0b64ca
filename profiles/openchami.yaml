# Talos clusters on bare-metal nodes of an OpenCHAMI inventory.
# Any unclaimed node of the group may be powered off and have its disk overwritten, whatever it runs.
formatVersion: 1
family: openchami
description: Bare-metal nodes of an OpenCHAMI inventory
infrastructure: openchami
kubernetesVersions: [v1.34.3, v1.35.0]
talosVersion: v1.12.6

# Change these here, or with "omnebula profile build --set NAME=VALUE".
site:
  connection: openchami
  omniConnection: omni
  imageFactory: https://factory.talos.dev
  architecture: amd64
  # The group in SMD that holds the nodes set aside for clusters. Users cannot choose another.
  group: kubernetes

inputs:
  - name: xnames
    type: list
    scope: machines
    min: 1
    pattern: ^x(0|[1-9][0-9]*)([a-z](0|[1-9][0-9]*))+$
    example: [x1000c0s0b0n0]
    description: Take only these nodes of the group

templates:
  machine:
    nodeSelector:
      groups: [$(group)]
      xnames: $(xnames)
    boot:
      talos: {factoryURL: $(imageFactory), architecture: $(architecture)}

# There is no time limit to start, as a Machine may wait for a free node. More silent nodes than maxUnhealthy point to the network.
controlPlane:
  healthCheck: {notReadySeconds: 900, maxUnhealthy: 1}
  flavours:
    - {name: standalone, description: "One node, for development and tests", minCount: 1, maxCount: 1}
    - {name: ha, description: "Three or five nodes, of which one or two may fail", minCount: 3, maxCount: 5}

nodeGroups:
  healthCheck: {notReadySeconds: 900, maxUnhealthy: 2}
  flavours:
    - {name: worker, description: Nodes of the group}
