# Connections
- {rule: endpoint must be an http, accepts: [{endpoint: "http://a.invalid"}], refuses: [{endpoint: "grpc://a.invalid"}]}
- {rule: must be an http or https URL with a host, accepts: ["https://a.invalid/a"], refuses: [a.invalid, "https://"]}
- {rule: must be an https URL, accepts: ["https://a.invalid"], refuses: ["http://a.invalid"]}
- rule: with tokenSmith the Secret's keys
  accepts: [{tokenSmith: {url: "https://a.invalid"}}, {secretRef: {key: a}}]
  refuses: [{tokenSmith: {url: "https://a.invalid"}, secretRef: {key: a}}]
- {rule: ca has no effect with insecureSkipVerify, accepts: [{ca: a, insecureSkipVerify: false}], refuses: [{ca: a, insecureSkipVerify: true}]}
- rule: url is required for the method PowerControl
  accepts: [{method: PowerControl, url: "https://a.invalid"}, {method: Manual}]
  refuses: [{method: PowerControl}, {method: Manual, url: "https://a.invalid"}]
- {field: spec.boot, kind: OpenCHAMIConnection, refuses: [null]}

# Clusters
- {rule: set cabinets or groups, accepts: [{name: a, groups: [a]}], refuses: [{name: a}]}

# Machines
- {rule: "set groups, xnames or role", accepts: [{xnames: [x1000c0s0b0n0]}], refuses: [{architecture: amd64}]}
- {rule: must be a network such as, accepts: [10.0.0.0/8], refuses: [10.0.0.1]}
- rule: set exactly one of talos and kernel
  accepts: [{talos: &talos {factoryURL: &url "https://a.invalid/a"}}]
  refuses: [{}, {talos: *talos, kernel: *url}]
- {rule: initrd needs kernel, accepts: [{kernel: *url, initrd: *url}], refuses: [{talos: *talos, initrd: *url}]}
- {rule: trustURL needs talos, accepts: [{talos: *talos, trustURL: *url}], refuses: [{kernel: *url, trustURL: *url}]}
- rule: providerID is set by the controller
  accepts: [&started {providerID: &id "openchami://x1c0s0b0n0/a", allocation: {xname: x1c0s0b0n0, stage: Started}, connectionRef: {name: a}}]
  refuses: [{providerID: *id}]
- {rule: providerID cannot change, kind: OpenCHAMIMachine, given: *started, accepts: [{}], refuses: [{providerID: null}, {providerID: "openchami://x1c0s0b0n0/b"}]}
- {rule: connectionRef cannot change once a node, given: {connectionRef: {name: a}}, accepts: [{connectionRef: {name: b}}]}
- {rule: connectionRef cannot change once a node, given: *started, refuses: [{connectionRef: {name: b}}]}
- {rule: allocation.xname cannot change, given: &claimed {allocation: {xname: x1c0s0b0n0, stage: Claimed}}, accepts: [{allocation: null}]}
- {rule: allocation.xname cannot change, given: *started, refuses: [{allocation: {xname: x2c0s0b0n0}}, {allocation: null}]}
- rule: allocation.stage cannot go back
  given: {providerID: *id, allocation: {xname: x1c0s0b0n0, stage: Starting}}
  accepts: [{allocation: {stage: Joined}}]
  refuses: [{allocation: {stage: Claimed}}]
- {rule: allocation.stage cannot go back, given: {providerID: *id, allocation: {xname: x1c0s0b0n0, stage: Joined}}, refuses: [{allocation: {stage: Started}}]}
- {rule: macAddresses cannot change, given: {stage: Claimed}, accepts: [&rewired {macAddresses: ["02:00:00:00:00:02"]}]}
- {rule: macAddresses cannot change, given: {stage: Starting, macAddresses: ["02:00:00:00:00:01"]}, accepts: [{stage: Started}], refuses: [*rewired, {macAddresses: null}]}
- {rule: cloudInit is set by the controller, given: {stage: Claimed}, accepts: [{cloudInit: true}]}
- {rule: cloudInit is set by the controller, given: {stage: Starting}, accepts: [{cloudInit: true}]}
- {rule: cloudInit is set by the controller, given: {stage: Started, cloudInit: true}, accepts: [{stage: Joined}, {cloudInit: null}]}
- {rule: cloudInit is set by the controller, given: {stage: Started}, refuses: [{cloudInit: true}]}
- {rule: unwiped is set by the controller, given: {stage: Joined}, accepts: [{stage: Stopped, unwiped: true}], refuses: [{unwiped: true}]}
- {rule: unwiped is set by the controller, given: {stage: Stopped, unwiped: true}, accepts: [{}], refuses: [{unwiped: null}]}
- {rule: nodeSelector cannot change, given: *claimed, accepts: [&reselect {nodeSelector: {role: Storage}}]}
- {rule: nodeSelector cannot change, given: *started, refuses: [*reselect]}
- {rule: boot cannot change, given: *claimed, accepts: [&reboot {boot: {kernelArgs: [a]}}]}
- {rule: boot cannot change, given: *started, refuses: [*reboot]}
- {rule: cloudInit cannot change, given: *claimed, accepts: [&consent {cloudInit: {exposure: Public}}]}
- {rule: cloudInit cannot change, given: *started, refuses: [*consent]}
- {field: nodeSelector.groups, refuses: [[Compute]]}
- {field: nodeSelector.xnames, refuses: [[nid0001]]}
- {field: spec.cloudInit, refuses: [{}]}
