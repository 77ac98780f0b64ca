# A family with an input of every type and scope.
formatVersion: 1
family: lab
infrastructure: opennebula
kubernetesVersions: [v1.35.0, 1.34.3]
talosVersion: $(talos)
site:
  image: talos
  installDisk: ""
inputs:
  - {name: network, type: network, required: true, immutable: true}
  - {name: talos, type: string, default: v1.12.6, enum: [v1.12.6, v1.13.0]}
  - {name: hosts, type: integer, min: 1, max: 10}
  - {name: proxy, type: boolean, default: false}
  - {name: motto, type: string, max: 200}
  - {name: memory, type: size, scope: machines, required: true, min: 2Gi, max: 64Gi}
  - {name: cpu, type: number, scope: machines, default: 1, min: 0.5, max: 8}
  - {name: kernelArgs, type: list, scope: nodeGroup, max: 3, pattern: "^[ -~]+$"}
  - {name: nodeLabels, type: map, scope: nodeGroup}
templates:
  cluster:
    controlPlaneAntiAffinity: {hosts: $(hosts)}
  controlPlane:
    features: {enableWorkloadProxy: $(proxy)}
  machine:
    image: {name: $(image)}
    networks: [{name: $(network)}]
    cpu: $(cpu)
    memory: $(memory)
  config:
    install: {disk: $(installDisk)}
    patches:
      - name: notes
        inline:
          machine:
            env: {MOTTO: $(motto), "{{ .key }}": "{{ fail }} ${HOME} $$ é", ESCAPED: $$(motto)}
controlPlane:
  flavours:
    - {name: single, defaults: {memory: 4Gi}}
    - {name: spread, count: 3, overrideDefaults: false, defaults: {memory: 8Gi, hosts: 3}}
nodeGroups:
  templates:
    config:
      kernelArgs: $(kernelArgs)
      labels: $(nodeLabels)
  flavours:
    - name: open
      defaults: {memory: 4Gi}
    - name: fixed
      count: 2
      overrideDefaults: false
      defaults: {memory: 16Gi}
      templates:
        machine:
          pciDevices: [{vendor: 10de}]
    - name: custom
      minCount: 2
      maxCount: 4
