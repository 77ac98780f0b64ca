# Talos clusters on OpenNebula VMs, on a private network behind a virtual router.
formatVersion: 1
family: general
description: VMs on a private network, behind a router
infrastructure: opennebula
kubernetesVersions: [v1.34.3, v1.35.0]
talosVersion: v1.12.6

# Change these here, or with "omnebula profile build --set NAME=VALUE".
site:
  connection: opennebula
  omniConnection: omni
  imageFactory: https://factory.talos.dev
  architecture: amd64
  datastore: default
  # The name of the virtual router appliance's image in OpenNebula, or a URL to import it from.
  routerImage: Service Virtual Router

inputs:
  - {name: publicNetwork, type: network, required: true, immutable: true, description: The network that the router reaches the outside through}
  - {name: privateNetwork, type: network, required: true, immutable: true, description: The network of the machines}
  - {name: cpu, type: number, scope: machines, required: true, min: 1, max: 1024, description: Processors reserved on the host}
  - {name: vcpu, type: integer, scope: machines, required: true, min: 1, max: 1024, description: Processors that a machine sees}
  - {name: memory, type: size, scope: machines, required: true, min: 2Gi, description: Memory of a machine}
  - {name: diskSize, type: size, scope: machines, required: true, min: 4Gi, description: Boot disk of a machine}

dependencies:
  router:
    image: $(routerImage)

templates:
  cluster:
    networks:
      public: {name: $(publicNetwork), floatingOnly: true}
      private: {name: $(privateNetwork)}
  machine:
    image:
      talos: {factoryURL: $(imageFactory), architecture: $(architecture)}
      datastore: {name: $(datastore)}
    cpuModel: host-passthrough
    cpu: $(cpu)
    vcpu: $(vcpu)
    memory: $(memory)
    diskSize: $(diskSize)

controlPlane:
  healthCheck: {startupSeconds: 900, notReadySeconds: 300, maxUnhealthy: 1}
  flavours:
    - name: standalone
      description: One machine, for development and tests
      count: 1
      overrideDefaults: false
      defaults: {cpu: 2, vcpu: 2, memory: 4Gi, diskSize: 16Gi}
    - name: ha
      description: Three machines, of which one may fail
      count: 3
      overrideDefaults: false
      defaults: {cpu: 2, vcpu: 2, memory: 4Gi, diskSize: 16Gi}

nodeGroups:
  healthCheck: {startupSeconds: 900, notReadySeconds: 300, maxUnhealthy: 100%}
  flavours:
    - name: small
      description: For light workloads
      overrideDefaults: false
      defaults: {cpu: 2, vcpu: 2, memory: 4Gi, diskSize: 16Gi}
    - name: medium
      description: For most workloads
      overrideDefaults: false
      defaults: {cpu: 4, vcpu: 4, memory: 8Gi, diskSize: 32Gi}
    - name: large
      description: For demanding workloads
      overrideDefaults: false
      defaults: {cpu: 8, vcpu: 8, memory: 16Gi, diskSize: 64Gi}
