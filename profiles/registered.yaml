# Talos clusters on free hosts of machine classes in Omni. A host's install disk is overwritten when it joins.
formatVersion: 1
family: registered
description: Hosts that are already registered in Omni
infrastructure: registered
kubernetesVersions: [v1.34.3, v1.35.0]
talosVersion: v1.12.6

# Change these here, or with "omnebula profile build --set NAME=VALUE".
site:
  omniConnection: omni

inputs:
  # Add an enum to keep users to certain classes.
  - {name: machineClass, type: string, scope: machines, required: true, min: 1, max: 253, description: The machine class in Omni that hosts are taken from}

templates:
  machine:
    machineClass: $(machineClass)

# There is no time limit to start, as a Machine may wait for a free host. More silent hosts than maxUnhealthy point to the network.
controlPlane:
  healthCheck: {notReadySeconds: 900, maxUnhealthy: 1}
  flavours:
    - name: standalone
      description: One host, for development and tests
      minCount: 1
      maxCount: 1
      defaults: {machineClass: control-plane}
    - name: ha
      description: Three or five hosts, of which one or two may fail
      minCount: 3
      maxCount: 5
      defaults: {machineClass: control-plane}

nodeGroups:
  healthCheck: {notReadySeconds: 900, maxUnhealthy: 2}
  flavours:
    - name: worker
      description: Hosts of one machine class
      defaults: {machineClass: worker}
