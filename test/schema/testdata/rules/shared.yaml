# Connections
- rule: must be a URL with a scheme and a host
  accepts: ["http://[::1]/a@b", "https://a.invalid"]
  refuses: [a.invalid, "a.invalid:443", "ftp://a.invalid", "https://"]
- {rule: must be a URL with a scheme and a host, kind: OmniConnection, accepts: ["grpc://a.invalid:8080"]}
- {rule: must not hold credentials, accepts: ["https://a.invalid"], refuses: ["https://u:p@a.invalid/"]}
- {field: spec.ca, accepts: [""]}
- {field: spec.secretRef, refuses: [null, {name: Omni}, {name: a, key: a/b}]}

# Ownership and endpoints
- rule: ownerID cannot
  kind: Cluster.*|KubeconfigExport|ServiceInstance|.*Machine|OpenNebulaImage
  given: {ownerID: abcdefghijklmnop}
  accepts: [{}]
  refuses: [{ownerID: null}, {ownerID: ponmlkjihgfedcba}]
- {field: spec.ownerID, refuses: [abcdefghijklmno, ABCDEFGHIJKLMNOP]}
- {rule: set both host and port, accepts: [{host: a, port: 1}], refuses: [{host: a}, {port: 1}]}
- rule: spec.controlPlaneEndpoint cannot change once it is set
  given: {spec: {controlPlaneEndpoint: {host: a, port: 1}}}
  accepts: [{metadata: {labels: {a: b}}}]
  refuses: [{spec: {controlPlaneEndpoint: null}}, {spec: {controlPlaneEndpoint: {port: 2}}}]
- {rule: spec.controlPlaneEndpoint cannot change once it is set, given: {}, accepts: [{spec: {controlPlaneEndpoint: {host: a, port: 1}}}]}
- rule: connectionRef cannot change once it is set
  given: {connectionRef: {name: a}}
  accepts: [{ownerID: abcdefghijklmnop}]
  refuses: [{connectionRef: null}, {connectionRef: {name: b}}]

# Talos images
- rule: must be an http or https URL without user
  accepts: ["http://[fd00::1]:80/a"]
  refuses: [factory.invalid, "https://u:p@a.invalid", "https://a.invalid?a"]
- {rule: "must be a full version, such as", accepts: [1.12.6, v1.12.6, v1.13.0-beta.1], refuses: [v1.12, v1.012.0, "v1.12.6\n"]}
- {field: talos, kind: OpenNebula.*, refuses: [{}]}
