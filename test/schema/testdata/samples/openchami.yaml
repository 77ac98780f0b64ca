- kind: OpenCHAMIConnection
  stage: openCHAMIConnection
  spec:
    endpoint: $URL|$URL/elsewhere
    ca: $CA|$OTHER_CA
    secretRef: {name: keys|b, key: own|other}
    boot: {service: BootService|BSS, url: $URL/boot-service|$URL/elsewhere}
- kind: OpenCHAMIConnection
  stage: openCHAMIConnection
  spec: {ca: $CA, secretRef: {name: keys}, tokenSmith: {url: $TOKEN_URL|$TOKEN_URL/elsewhere}}
- kind: OpenCHAMIConnection
  stage: site
  newObjects: true
  spec:
    <<: &gateway {endpoint: $PLAIN_URL, boot: {url: $PLAIN_URL/boot-service}}
    metadata: {service: MetadataService|CloudInit, url: $PLAIN_URL/metadata-service|$PLAIN_URL/elsewhere}
    bmc: {ca: $CA|$OTHER_CA}
- kind: OpenCHAMIConnection
  stage: site
  newObjects: true
  spec:
    <<: &site {<<: *gateway, metadata: {service: MetadataService, url: $PLAIN_URL/metadata-service}}
    bmc: {insecureSkipVerify: true|false}
- {kind: OpenCHAMIConnection, stage: site, newObjects: true, spec: {<<: *site, bmc: {ca: $CA, secretRef: {name: wrong|bmc}}}}
- {kind: OpenCHAMIConnection, stage: site, newObjects: true, spec: {<<: *site, bmc: {ca: $CA}, power: {method: Manual|Redfish}}}
- {kind: OpenCHAMIConnection, stage: site, newObjects: true, spec: {<<: *site, power: {method: PowerControl, url: $PLAIN_URL/power-control/v1|$PLAIN_URL/elsewhere}}}

- kind: OpenCHAMICluster
  stage: openCHAMICluster
  spec:
    connectionRef: {name: a|b}
    failureDomains: [{name: a|b, controlPlane: false|true, cabinets: [x1000]}]
- kind: OpenCHAMICluster
  stage: nodePool
  spec: {failureDomains: [{name: a, cabinets: [x1|x2], groups: [a|b]}]}
- kind: OpenCHAMICluster
  spec: {controlPlaneEndpoint: {host: a|b, port: 1|2}}

- kind: OpenCHAMIMachine
  stage: bareMetal
  newObjects: true
  recorded: {ownerID: ponmlkjihgfedcba, providerID: "openchami://x1c0s0b0n0/b", allocation: {xname: x1c0s0b0n0, stage: Claimed}, connectionRef: {name: b}}
  spec:
    connectionRef: {name: a}
    nodeSelector: {role: Compute|Storage}
    boot: {kernel: "https://a.invalid/a|https://a.invalid/b", initrd: "https://a.invalid/a|https://a.invalid/b", kernelArgs: [a|b]}
    bootNetwork: 10.101.0.0/16
    cloudInit: {exposure: Public|!Private}
- kind: OpenCHAMIMachine
  stage: bareMetal
  newObjects: true
  spec: {connectionRef: {name: a}, cloudInit: {exposure: Public}, bootNetwork: 192.0.2.0/24|10.101.0.0/16}
- kind: OpenCHAMIMachine
  spec:
    <<: &started {providerID: "openchami://x1c0s0b0n0/a", allocation: {xname: x1c0s0b0n0, stage: Started}}
    nodeSelector: {architecture: amd64|arm64, groups: [a|b], excludeGroups: [c|d], xnames: [x1c0s0b0n0|x2c0s0b0n0]}
    boot:
      kernel: null
      trustURL: $URL/a|$URL/b
      talos: {factoryURL: $URL|$OTHER_URL, version: v1.12.6|v1.13.0, architecture: arm64|amd64, extensions: [siderolabs/a|siderolabs/b]}
- kind: OpenCHAMIMachine
  provenBy: infrastructure/openchami TestCloudInitDataIsServedByConsentAndOnlyUntilTheNodeJoins
  spec: {<<: *started, wipe: NotRequired|Required}
- kind: OpenCHAMIMachine
  spec: {allocation: {xname: x1c0s0b0n0, stage: Stopped, unwiped: true|false, macAddresses: ["02:00:00:00:00:01|02:00:00:00:00:02"]}}
- kind: OpenCHAMIMachine
  provenBy: infrastructure/openchami TestUnsettingCloudInitLetsAMachineGoWithoutItsMetadataService
  spec: {allocation: {xname: x1c0s0b0n0, stage: Starting, cloudInit: true|false}}

- kind: OpenCHAMIRemediation
  provenBy: infrastructure/openchami/remediation TestNodeIsCycledUpToTheLimitAndThenReplaced
  spec: {powerCycles: 2|3, timeoutSeconds: 1|2}
- kind: OpenCHAMIRemediation
  provenBy: infrastructure/openchami/remediation TestAttemptThatWasNotMadeIsNotCounted
  spec: {cycledAt: ["2030-01-01T00:00:00Z|2031-01-01T00:00:00Z"]}

- {kind: OpenCHAMIMachineTemplate, spec: {connectionRef: {name: a|b}}}
