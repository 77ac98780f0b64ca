formatVersion: 1
family: standard
description: The platform team's clusters on OpenNebula
infrastructure: opennebula
kubernetesVersions: [v1.34.3, v1.35.0]
talosVersion: v1.12.6

site:
  imageFactory: https://factory.talos.dev
  routerImage: Service Virtual Router

inputs:
  - {name: publicNetwork, type: network, required: true, immutable: true}
  - {name: privateNetwork, type: network, required: true, immutable: true}
  - {name: vcpu, type: integer, scope: machines, required: true, min: 1, max: 64}
  - {name: memory, type: size, scope: machines, required: true, min: 2Gi}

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
      talos: {factoryURL: $(imageFactory)}
      datastore: {name: default}
    cpuModel: host-passthrough
    cpu: 1
    vcpu: $(vcpu)
    memory: $(memory)
    diskSize: 32Gi

controlPlane:
  flavours:
    - {name: standalone, count: 1, overrideDefaults: false, defaults: {vcpu: 2, memory: 4Gi}}
    - {name: ha, count: 3, overrideDefaults: false, defaults: {vcpu: 2, memory: 4Gi}}

nodeGroups:
  flavours:
    - {name: small, overrideDefaults: false, defaults: {vcpu: 2, memory: 4Gi}}
    - {name: medium, overrideDefaults: false, defaults: {vcpu: 4, memory: 8Gi}}
