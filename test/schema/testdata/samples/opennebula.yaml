- kind: OpenNebulaConnection
  stage: openNebulaConnection
  spec: {endpoint: $URL|$OTHER_URL, secretRef: {name: a|b, key: own|other}}
- kind: OpenNebulaConnection
  stage: openNebulaConnection
  spec: {endpoint: $TLS_URL, ca: $CA|$OTHER_CA, secretRef: {key: own}}
- kind: OpenNebulaConnection
  stage: openNebulaConnection
  spec: {secretRef: {key: own}, proxy: {url: $PROXY_URL|$OTHER_PROXY_URL, secretRef: {name: proxy|b, key: own|other}}}
- {kind: OpenNebulaConnection, spec: {maxConcurrentCalls: 2|3}, provenBy: internal/opennebula TestCallsUnderWayAreLimited}

- kind: OpenNebulaMachine
  stage: vm
  newObjects: true
  recorded: {ownerID: ponmlkjihgfedcba, providerID: "one://99999", connectionRef: {name: b}}
  spec:
    template: {name: other|talos-base}
    image: {name: other|talos}
    cpu: 2|3
    vcpu: 2|3
    memory: 1Gi|2Gi
    diskSize: 20Gi|30Gi
    datastore: {name: fast|system}
    cpuModel: a|b
    schedulingRequirements: RACK = a|RACK = b
    context: {A: a|b}
    attributes: [{name: A|B, value: a|b}, {name: OS, fields: {MACHINE: q35|pc}}]
- kind: OpenNebulaMachine
  stage: vm
  newObjects: true
  spec:
    template: {name: null, id: 1|0}
    image: {id: 1|0}
    datastore: {id: 100|0}
    firmware: UEFI|/usr/share/OVMF/OVMF_CODE.fd
    secureBoot: true|false
    extraDisks: [{size: 1Gi|2Gi, attributes: {CACHE: none|writeback}}, {image: {id: 0|1}}, {image: {name: talos|other}}]
- kind: OpenNebulaMachine
  stage: vm
  newObjects: true
  spec:
    networks:
    - {name: private|public, gateway: 10.20.0.1|10.20.0.2, dns: [10.20.0.1|10.20.0.2], attributes: {MODEL: virtio|e1000}}
    - {id: 1|0, gateway6: "fd00::1|fd00::2", securityGroups: [{name: restricted|default}, {id: 0|100}]}
    pciDevices: [{vendor: 10de|8086, device: 20b5|20b6, class: "0302|0300", attributes: {PROFILE: a|b}}, {shortAddress: "3b:00.0|3c:00.0"}]
- kind: OpenNebulaMachine
  stage: vm
  newObjects: true
  spec:
    networks: [{name: private, ip: 10.20.0.100|10.20.0.101}, {name: six, ip6: "2001:db8:6::20|2001:db8:6::21"}]
- kind: OpenNebulaMachine
  stage: vm
  newObjects: true
  spec:
    networks: &pooled [{name: private, addressesFromPools: [{apiGroup: a.invalid|b.invalid, kind: A|B, name: a|b}]}]
- kind: OpenNebulaMachine
  spec: {providerID: "one://1", networks: *pooled}
- kind: OpenNebulaMachine
  stage: vm
  newObjects: true
  spec:
    image: &download {url: $URL/files/linux.qcow2|$URL/files/router.qcow2, datastore: {name: archive|default}}
- kind: OpenNebulaMachine
  stage: vm
  newObjects: true
  spec:
    image: &talos
      talos: {factoryURL: $URL|$OTHER_URL, version: v1.12.6|v1.13.0, architecture: arm64|amd64, extensions: [siderolabs/gvisor|siderolabs/iscsi-tools]}
      datastore: {id: 101|1}
- kind: OpenNebulaMachine
  spec:
    providerID: one://1
    image: &verified {url: $URL/files/linux.qcow2, checksum: "md5:00000000000000000000000000000000|md5:11111111111111111111111111111111"}
    adopt: {uuid: 10000000-0000-4000-8000-000000000001|10000000-0000-4000-8000-000000000002}
- kind: OpenNebulaMachine
  provenBy: infrastructure/opennebula TestAdoption
  spec: {providerID: "one://1", adopt: {uuid: 10000000-0000-4000-8000-000000000001, mark: omnebula/v1/0a|omnebula/v1/0b}}

- {kind: OpenNebulaImage, spec: {connectionRef: {name: a|b}, source: *download, ownerID: abcdefghijklmnop}, recorded: {ownerID: ponmlkjihgfedcba}, never: {source: {name: a, id: 1}}}
- {kind: OpenNebulaImage, spec: {source: {url: null, <<: *talos}}}
- {kind: OpenNebulaImage, spec: {source: *verified}}

- kind: OpenNebulaCluster
  stage: openNebulaCluster
  recorded: {ownerID: ponmlkjihgfedcba, controlPlaneEndpoint: {host: b.invalid, port: 1}}
  spec:
    connectionRef: {name: a|b}
    networks: &networks {public: {name: public}, private: {name: private}}
    router: {image: {name: talos|other}, replicas: 2|1, nat: false|true, dns: false|true, vrrpID: 100|101, context: {A: a|b}}
    loadBalancer: {ports: [6443, 1|2]}
- kind: OpenNebulaCluster
  stage: openNebulaCluster
  spec:
    networks: *networks
    router: {template: {name: vr|vr2}, nameservers: [192.0.2.1|192.0.2.2]}
    controlPlaneAntiAffinity: {hosts: 2|1}
    failureDomains: [{name: a|b, controlPlane: false|true, clusterID: 0}]
    <<: &endpoint {controlPlaneEndpoint: {host: a.invalid, port: 6443}}
- {kind: OpenNebulaCluster, stage: openNebulaCluster, spec: {<<: *endpoint, networks: *networks, router: {template: {id: 2|3}}}}
- {kind: OpenNebulaCluster, stage: openNebulaCluster, spec: {<<: *endpoint, networks: *networks, router: {image: {id: 0|1}}}}
- {kind: OpenNebulaCluster, stage: openNebulaCluster, spec: {<<: *endpoint, networks: *networks, router: {image: *download}}}
- {kind: OpenNebulaCluster, stage: openNebulaCluster, spec: {<<: *endpoint, networks: *networks, router: {image: *talos}}}
- kind: OpenNebulaCluster
  stage: openNebulaCluster
  spec: {<<: *endpoint, networks: *networks, router: {image: {url: $URL/files/linux.qcow2, checksum: "md5:$MD5|md5:11111111111111111111111111111111"}}}
- kind: OpenNebulaCluster
  stage: placement
  spec:
    failureDomains: [{name: a, clusterID: 0|100, hosts: [host0|host1], requirements: RACK = a|RACK = b}]
- kind: OpenNebulaCluster
  stage: placement
  spec:
    failureDomains: [{name: a, clusterID: 0}]
    networks: {private: {name: private, gateway: 10.20.0.1|10.20.0.2, dns: [10.20.0.1|10.20.0.2]}}
- kind: OpenNebulaCluster
  status: {initialization: {provisioned: true}, router: {id: 0, runningReplicas: 1}}
  never: {networks: {private: {floatingOnly: true}}}
  spec:
    router: {template: {id: 0}}
    networks:
      public: {name: a|b, floatingOnly: true|false, <<: &addresses {floatingIP: 192.0.2.1|192.0.2.2, gateway: 192.0.2.1|192.0.2.2, dns: [192.0.2.1|192.0.2.2]}}
      private: {name: a|b, <<: *addresses}
- kind: OpenNebulaCluster
  status: {initialization: {provisioned: true}, virtualIP: 192.0.2.1}
  spec:
    networks: {public: {id: 0|2}, private: {id: 1|2}}
    virtualIP: {address: 192.0.2.1|192.0.2.2, port: 1|2}

- {kind: OpenNebulaMachineTemplate, spec: {connectionRef: {name: a|b}}}
- {kind: OpenNebulaClusterTemplate, spec: {controlPlaneEndpoint: {host: a|b, port: 1|2}}}
