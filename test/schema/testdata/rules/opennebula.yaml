# Connections
- {rule: "must be an http or https URL, such as", accepts: ["https://a.invalid:3128"], refuses: ["socks5://a.invalid"]}
- {field: proxy, refuses: [{secretRef: {name: a}}]}
- {field: maxConcurrentCalls, accepts: [10], refuses: [1]}

# References, addresses and free text
- {rule: set exactly one of name and id, accepts: [{name: a}, {id: 0}], refuses: [{}, {name: a, id: 0}]}
- {rule: must be an IP address, accepts: [10.0.0.1, "2001:db8::1"], refuses: [a.invalid]}
- {rule: must be IP addresses, accepts: [[10.0.0.3, "fd00::3"]], refuses: [[10.0.0.3, ns1]]}
- {rule: must be an IPv4 address, accepts: [10.0.0.1], refuses: ["fd00::1", 10.0.0.1/24]}
- {rule: must be an IPv6 address, accepts: ["fd00::1"], refuses: [10.0.0.1, "fd00::1/64"]}
- {rule: names must be up, accepts: [{A_1: a}], refuses: [{lower: a}]}
- {rule: OpenNebula cannot store, accepts: ["$a\n\\"], refuses: ["]]>", "a\r\nb", "a@^_^@USER_DATA=b"]}
- {rule: OpenNebula drops blanks, accepts: [a b], refuses: [" a", "a\n"]}

# Images
- rule: set exactly one of name, id, url and talos
  accepts: [{url: &url "https://a.invalid/a"}]
  refuses: [{}, {name: a, url: *url}]
- rule: checksum needs url or talos.version
  accepts: [{talos: {factoryURL: *url, version: 1.12.6}, checksum: &md5 "md5:00000000000000000000000000000000"}]
  refuses: [{talos: {factoryURL: *url}, checksum: *md5}]
- {rule: datastore needs url or talos, accepts: [{url: *url, datastore: {id: 1}}], refuses: [{name: a, datastore: {id: 1}}]}
- rule: must be sha1
  accepts: [*md5, "sha1:0000000000000000000000000000000000000000"]
  refuses: ["sha256:0000000000000000000000000000000000000000000000000000000000000000"]
- rule: must be the http or https URL of a file
  accepts: ["http://[fd00::1]:80/a%20b.qcow2?x=1&y=2"]
  refuses: [/var/tmp/disk.qcow2, "https://u:p@a.invalid/b", "https://a.invalid/it's"]
- {rule: set url or talos.version, accepts: [{talos: {factoryURL: *url, version: 1.12.6}}], refuses: [{name: a}, {talos: {factoryURL: *url}}]}
- {rule: source cannot change, given: {}, accepts: [{}], refuses: [{checksum: *md5}]}
- {rule: connectionRef cannot change, kind: OpenNebulaImage, given: {}, accepts: [{}], refuses: [{name: b}]}

# A machine's settings
- {rule: "set image, or", accepts: [&bare {template: null, image: {id: 0}, vcpu: 1, memory: 64Mi}], refuses: [{<<: *bare, image: null}]}
- {rule: "set memory, or", accepts: [*bare], refuses: [{<<: *bare, memory: null}]}
- {rule: set cpu or vcpu, accepts: [{<<: *bare, vcpu: null, cpu: 2}], refuses: [{<<: *bare, vcpu: null}]}
- rule: secureBoot needs a UEFI firmware
  accepts: [{secureBoot: true}, {secureBoot: true, firmware: UEFI}]
  refuses: [{secureBoot: true, firmware: BIOS}, {<<: *bare, secureBoot: true}]
- {rule: must be between 10m and 1024, accepts: [10m, "0.5", 1024], refuses: [0, 2Gi]}
- {rule: must be between 64Mi and 64Ti, accepts: [64Mi, 4294967296], refuses: [4096, 65Ti]}
- {rule: must be between 64Mi and 1Pi, accepts: [20G], refuses: [20, 2Pi]}
- {rule: must be between 1Mi and 1Pi, accepts: [1Mi], refuses: ["100"]}
- {rule: "must be BIOS, UEFI", accepts: [/usr/share/OVMF/OVMF_CODE.fd], refuses: [efi]}
- {rule: must hold no $, accepts: [A = B], refuses: [A = $B]}
- {rule: set size for an empty disk, accepts: [{size: 1Gi}, {image: {id: 0}}], refuses: [{}]}
- {rule: the image and the size have fields, accepts: [{CACHE: none}], refuses: [{IMAGE: a}]}
- {rule: "the network, addresses, gateways", accepts: [{MODEL: virtio}], refuses: [{IP: 10.0.0.1}]}
- {rule: "vendor, device, class and shortAddress have", accepts: [{PROFILE: a}], refuses: [{CLASS: a}]}
- {rule: set either shortAddress, accepts: [{vendor: 10de}, {shortAddress: "3b:00.0"}], refuses: [{}, {vendor: 10de, shortAddress: "3b:00.0"}]}
- rule: set at most one of ip, ip6
  accepts: [{id: 0, ip: 10.0.0.1}]
  refuses: [{id: 0, ip: 10.0.0.1, ip6: "fd00::1"}, {id: 0, ip: 10.0.0.1, addressesFromPools: [{apiGroup: a.invalid, kind: A, name: a}]}]
- {rule: "USER_DATA, its encoding", accepts: [{EMPTY: ""}], refuses: [{USER_DATA: a}]}
- {rule: OpenNebula rewrites DISK_ID, accepts: [{ETHER: a}], refuses: [{ETH0_IP: a}]}
- {rule: set exactly one of value and fields, accepts: [{name: A, value: a}], refuses: [{name: A}, {name: A, value: a, fields: {A: a}}]}
- {rule: OS takes fields, accepts: [{name: OS, fields: {MACHINE: q35}}], refuses: [{name: OS, fields: {UUID: a}}, {name: OS, value: a}]}
- {rule: LABELS takes a value, accepts: [{name: LABELS, value: a}], refuses: [{name: LABELS, value: omnebula/v1/a}]}
- rule: set firmware, secureBoot or cpuModel instead
  accepts: [{name: CPU_MODEL, fields: {FEATURES: a}}]
  refuses: [{name: OS, fields: {FIRMWARE: a}}, {name: CPU_MODEL, fields: {MODEL: a}}]
- {rule: this attribute is the provider's, accepts: [GRAPHICS], refuses: [CONTEXT, OMNEBULA_CONTEXT_A]}

# A machine's VM
- {rule: "must have the form one://", accepts: ["one://0"], refuses: ["one://x"]}
- {rule: providerID cannot change, kind: OpenNebulaMachine, given: &live {providerID: "one://1"}, accepts: [{}], refuses: [{providerID: "one://2"}, {providerID: null}]}
- rule: adopt needs providerID and connectionRef
  accepts: [&adopted {<<: *live, adopt: {uuid: 10000000-0000-4000-8000-000000000001}}]
  refuses: [{<<: *adopted, providerID: null}, {<<: *adopted, connectionRef: null}]
- rule: adopt cannot be added or removed, nor
  given: *adopted
  accepts: [{adopt: {mark: omnebula/v1/0a}}]
  refuses: [{adopt: null}, {adopt: {uuid: 10000000-0000-4000-8000-000000000002}}]
- {rule: spec.adopt.mark cannot change, given: {spec: *adopted}, status: {initialization: {provisioned: true}}, accepts: [&remark {spec: {adopt: {mark: omnebula/v1/0a}}}]}
- {rule: spec.adopt.mark cannot change, given: {spec: *adopted}, status: {identity: {disposable: true}}, accepts: [{metadata: {labels: {a: b}}}], refuses: [*remark]}
- {rule: cpu cannot change once the VM, given: {<<: *live, cpu: 1}, accepts: [{cpu: 1000m}]}
- {rule: memory cannot change once the VM, given: {<<: *live, memory: 1Gi}, accepts: [{memory: 1024Mi}]}
- {rule: template cannot change once the VM, given: {}, accepts: [{template: {name: b}}]}
- {rule: template cannot change once the VM, given: *live, refuses: [{template: {name: b}}]}
- {rule: image cannot change once the VM, given: {}, accepts: [{image: {id: 1}}]}
- {rule: image cannot change once the VM, given: *live, refuses: [{image: {id: 1}}]}
- {rule: vcpu cannot change once the VM, given: {}, accepts: [{vcpu: 2}]}
- {rule: vcpu cannot change once the VM, given: *live, refuses: [{vcpu: 2}]}
- {rule: networks cannot change once the VM, given: {}, accepts: [{networks: [{id: 0}]}]}
- {rule: networks cannot change once the VM, given: *live, refuses: [{networks: [{id: 0}]}]}
- {rule: cpu cannot change once the VM, given: {}, accepts: [{cpu: 2}]}
- {rule: cpu cannot change once the VM, given: *live, refuses: [{cpu: 2}]}
- {rule: memory cannot change once the VM, given: {}, accepts: [{memory: 2Gi}]}
- {rule: memory cannot change once the VM, given: *live, refuses: [{memory: 2Gi}]}
- {rule: diskSize cannot change once the VM, given: {}, accepts: [{diskSize: 2Gi}]}
- {rule: diskSize cannot change once the VM, given: *live, refuses: [{diskSize: 2Gi}]}
- {rule: datastore cannot change once the VM, given: {}, accepts: [{datastore: {id: 0}}]}
- {rule: datastore cannot change once the VM, given: *live, refuses: [{datastore: {id: 0}}]}
- {rule: cpuModel cannot change once the VM, given: {}, accepts: [{cpuModel: a}]}
- {rule: cpuModel cannot change once the VM, given: *live, refuses: [{cpuModel: a}]}
- {rule: firmware cannot change once the VM, given: {}, accepts: [{firmware: UEFI}]}
- {rule: firmware cannot change once the VM, given: *live, refuses: [{firmware: UEFI}]}
- {rule: secureBoot cannot change once the VM, given: {}, accepts: [{secureBoot: false}]}
- {rule: secureBoot cannot change once the VM, given: *live, refuses: [{secureBoot: false}]}
- {rule: pciDevices cannot change once the VM, given: {}, accepts: [{pciDevices: [{vendor: 10de}]}]}
- {rule: pciDevices cannot change once the VM, given: *live, refuses: [{pciDevices: [{vendor: 10de}]}]}
- {rule: schedulingRequirements cannot change once the VM, given: {}, accepts: [{schedulingRequirements: A = 1}]}
- {rule: schedulingRequirements cannot change once the VM, given: *live, refuses: [{schedulingRequirements: A = 1}]}
- {rule: context cannot change once the VM, given: {}, accepts: [{context: {A: b}}]}
- {rule: context cannot change once the VM, given: *live, refuses: [{context: {A: b}}]}
- {rule: attributes cannot change once the VM, given: {}, accepts: [{attributes: [{name: A, value: a}]}]}
- {rule: attributes cannot change once the VM, given: *live, refuses: [{attributes: [{name: A, value: a}]}]}
- {rule: extraDisks cannot change once the VM, given: {}, accepts: [{extraDisks: [{size: 2Gi}]}]}
- {rule: extraDisks cannot change once the VM, given: *live, refuses: [{extraDisks: [{size: 2Gi}]}]}

# A cluster's settings
- {rule: router needs networks, accepts: [&routed {networks: {public: {id: 0}}, router: &router {template: {id: 0}}}], refuses: [{router: *router}]}
- {rule: virtualIP needs networks, accepts: [&reserved {networks: {public: {id: 0}}, virtualIP: {}}], refuses: [{virtualIP: {}}]}
- {rule: loadBalancer needs router, accepts: [&balanced {<<: *routed, loadBalancer: {}}], refuses: [{loadBalancer: {}}]}
- {rule: set at most one of loadBalancer and virtualIP, accepts: [{<<: *routed, virtualIP: {}}], refuses: [{<<: *balanced, virtualIP: {}}]}
- rule: floatingIP and floatingOnly need router
  accepts: [{router: *router, networks: {public: {id: 0, floatingIP: 10.0.0.1}}}]
  refuses: [{networks: {public: {id: 0, floatingIP: 10.0.0.1}}}]
- rule: the router's VMs need their own addresses
  accepts: [{router: *router, networks: {public: {id: 0, floatingOnly: true}, private: {id: 1}}}]
  refuses:
  - {router: *router, networks: {public: {id: 0, floatingOnly: true}}}
  - {router: *router, networks: {public: {id: 0}, private: {id: 1, floatingOnly: true}}}
- rule: the router's nat, dns and nameservers need
  accepts: [{networks: {public: {id: 0}, private: {id: 1}}, router: {<<: *router, nat: true, dns: true, nameservers: [10.0.0.1]}}]
  refuses: [{<<: *routed, router: {<<: *router, nat: true}}]
- {rule: set exactly one of template and image, accepts: [*router], refuses: [{}, {<<: *router, image: {id: 0}}]}
- {rule: NETWORK and ONEAPP_VNF_HAPROXY_, accepts: [{ONEAPP_VNF_DNS_ENABLED: a}], refuses: [{ONEAPP_VNF_HAPROXY_LB0_IP: a}, {NETWORK: a}]}
- {rule: OpenNebula would alter a value, accepts: ['x\y'], refuses: [pa$word, 'x\', "]]>"]}
- {rule: a port is listed twice, accepts: [[1, 2]], refuses: [[1, 2, 1]]}
- {rule: "set clusterID, hosts or requirements", accepts: [{name: a, clusterID: 0}], refuses: [{name: a}]}
- {rule: ownerID is set by the controller, accepts: [{}], refuses: [{ownerID: abcdefghijklmnop}]}
- {field: controlPlaneAntiAffinity.hosts, accepts: [1], refuses: [0]}
- {field: spec.failureDomains, kind: OpenNebula.*, refuses: [[{name: a, clusterID: 0}, {name: a, clusterID: 1}]]}
- {field: "failureDomains[].hosts[]", accepts: [kvm-1.example.com], refuses: ['a" | NAME = "b', kvm*, $NAME]}
- {field: "failureDomains[].requirements", refuses: [" "]}

# A cluster's life
- {rule: spec.ownerID cannot change, given: {spec: {ownerID: abcdefghijklmnop}}, accepts: [{}], refuses: [{spec: {ownerID: ponmlkjihgfedcba}}, {spec: {ownerID: null}}]}
- {rule: spec.connectionRef cannot change, given: {}, accepts: [&reconnect {spec: {connectionRef: {name: b}}}]}
- {rule: spec.connectionRef cannot change, given: {}, status: &running {initialization: {provisioned: true}, router: {id: 0, runningReplicas: 1}}, refuses: [*reconnect]}
- rule: spec.controlPlaneEndpoint cannot change once the cluster
  given: &serving {spec: {<<: *balanced, controlPlaneEndpoint: {host: a, port: 6443}}}
  accepts: [{spec: {controlPlaneEndpoint: {port: 1}, loadBalancer: {ports: [1]}}}]
- {rule: spec.controlPlaneEndpoint cannot change once the cluster, given: *serving, status: *running, refuses: [{spec: {controlPlaneEndpoint: {host: b}}}]}
- {rule: spec.networks cannot change, given: *serving, accepts: [&renumber {spec: {networks: {public: {id: 1}}}}]}
- {rule: spec.networks cannot change, given: *serving, status: *running, refuses: [*renumber]}
- rule: spec.loadBalancer.ports must keep
  given: *serving
  status: *running
  accepts: [{spec: {loadBalancer: {ports: [1, 6443]}}}]
  refuses: [{spec: {loadBalancer: {ports: [1]}}}, {spec: {loadBalancer: null}}]
- {rule: spec.router cannot be removed, given: {spec: *routed}, accepts: [{spec: {router: {replicas: 2}}}], refuses: [{spec: {router: null}}]}
- {rule: spec.virtualIP cannot be removed, given: {spec: *reserved}, accepts: [&readdress {spec: {virtualIP: {address: 10.0.0.2}}}], refuses: [{spec: {virtualIP: null}}]}
- {rule: spec.virtualIP cannot change, given: {spec: *reserved}, status: {virtualIP: 10.0.0.1}, accepts: [{spec: {router: *router}}], refuses: [*readdress]}
