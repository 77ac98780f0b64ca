# Delivery
- rule: set exactly one of clusterRef and clusterSelector
  accepts: [{}, {clusterRef: null, clusterSelector: {}}]
  refuses: [{clusterRef: null}, {clusterSelector: {}}]
- rule: kubeconfigSecretRef needs clusterRef
  accepts: [{kubeconfigSecretRef: {name: a}}]
  refuses: [{kubeconfigSecretRef: {name: a}, clusterRef: null, clusterSelector: {}}]
- {rule: must be a duration from 1s to 24h, accepts: [1s, 24h], refuses: [0s, 24h1s]}
- rule: the name and the namespace cannot change
  given: {}
  accepts: [{labels: {a: b}}]
  refuses: [{name: other}, {namespace: other}]

# Helm
- rule: Helm allows 53 characters
  accepts:
  - {metadata: {name: aaaaaaaaaabbbbbbbbbbccccccccccddddddddddeeeeeeeeeefff}}
  - {metadata: {name: aaaaaaaaaabbbbbbbbbbccccccccccddddddddddeeeeeeeeeeffff}, spec: {releaseName: a}}
  refuses:
  - {metadata: {name: aaaaaaaaaabbbbbbbbbbccccccccccddddddddddeeeeeeeeeeffff}}
- {rule: releaseName cannot change, given: {releaseName: a}, accepts: [{adopt: true}], refuses: [{releaseName: b}, {releaseName: null}]}
- {rule: releaseName cannot change, given: {}, refuses: [{releaseName: b}]}
- {rule: namespace cannot change, given: a, accepts: [a], refuses: [b]}
- rule: plainHTTP is for oci://
  accepts: [{repository: "oci://a.invalid", name: a, version: 1.0.0, plainHTTP: true}]
  refuses: [{repository: "http://a.invalid", name: a, version: 1.0.0, plainHTTP: true}]
- {rule: must be a duration from 1s to 1h, accepts: [1s, 1h], refuses: [0s, 2h]}
- {field: spec.values, refuses: [text]}
- {field: chart.version, refuses: [^1.0]}
- {field: chart.name, refuses: [../x]}
- {field: chart.repository, refuses: ["file:///charts", "https://a:b@a.invalid"]}
- {field: options.historyLimit, refuses: [1]}
- {field: spec.dependsOn, refuses: [[{name: a}, {name: a}]]}
- {field: targetPath, refuses: [a..b]}

# Exports
- {rule: the Secret <cluster>-kubeconfig is, accepts: [{targetSecretRef: {name: b-kubeconfig}}], refuses: [{targetSecretRef: {name: a-kubeconfig}}]}
- rule: must be shorter than ttl
  accepts: [{ttl: 24h, renewBefore: 4h}, {renewBefore: 23h}]
  refuses: [{ttl: 1h, renewBefore: 60m}, {renewBefore: 24h}]
- {rule: must be a duration of at least 10s, accepts: [10s], refuses: [0s, 9s]}
- {rule: must be a duration from 1m to 87600h, accepts: [87600h], refuses: [87601h, 59s, 7d]}
- rule: system:masters gives full access
  accepts: [{user: a, groups: [Platform Team]}, {user: a, groups: ["system:masters"], allowClusterAdmin: true}]
  refuses: [{user: a, groups: [a, "system:masters"]}, {user: a, groups: ["system:masters"], allowClusterAdmin: false}]
- {rule: cannot change; make another KubeconfigExport, given: {}, accepts: [{}], refuses: [{name: other}]}
- {field: spec.targetSecretRef, kind: KubeconfigExport, given: {}, accepts: [{key: kubeconfig}], refuses: [{key: value}]}
- {field: serviceAccount.groups, refuses: [[], ["system:masters "], ["\tsystem:masters"]]}
- {field: serviceAccount.user, refuses: ["a\nb"]}
- {field: deletionPolicy, refuses: [Keep]}

# Services
- {rule: instanceID cannot be changed, given: {instanceID: a}, accepts: [{deletionPolicy: Orphan}], refuses: [{instanceID: b}, {instanceID: null}]}
- rule: the offering and its namespace cannot change
  given: {namespace: a}
  accepts: [{version: "2"}]
  refuses: [{offering: b}, {namespace: b}, {namespace: null}]
- rule: offering and version cannot change
  given: {}
  accepts: [{lifecycle: Preferred}]
  refuses: [{offering: b}, {version: "2"}]
- rule: services cannot change
  given: {services: [{name: a, helmChartConfiguration: {chart: {repository: "oci://a.invalid", name: a, version: 1.0.0}, chartValues: {list: [1, null]}}}]}
  accepts: [{description: a}]
  refuses: [{services: [{name: a, helmChartConfiguration: {chart: {repository: "oci://a.invalid", name: a, version: 1.0.0}, chartValues: {list: [2, null]}}}]}]
- {rule: placement cannot change, given: {}, accepts: [{tenants: {namespaces: [a]}}], refuses: [{placement: {storageClass: a}}]}
- {rule: secrets cannot change, given: {}, accepts: [{displayName: a}], refuses: [{secrets: [{name: a, secretRef: {name: a}}]}]}
- rule: set exactly one of clusterSelector and dedicatedCluster
  accepts: [{clusterSelector: {}}, {dedicatedCluster: &dedicated {topology: {classRef: {name: a}, version: v1.34.3}}}]
  refuses: [{region: a}, {clusterSelector: {}, dedicatedCluster: *dedicated}]
- {rule: type must not be one of, accepts: [NodeReady], refuses: [Ready]}
- rule: set exactly one of operatorCRDConfiguration
  accepts: [{name: a, operatorCRDConfiguration: {template: a}}]
  refuses:
  - {name: a}
  - {name: a, operatorCRDConfiguration: {template: a}, helmChartConfiguration: {chart: {repository: "oci://a.invalid", name: a, version: 1.0.0}}}
- rule: set options or labeledOptions
  accepts: [{key: a, type: String, options: [a]}]
  refuses: [{key: a, type: String, options: [a], labeledOptions: {a: a}}]
- rule: a Password or a Secret has no defaultValue
  accepts: [{key: a, type: Password}, {key: a, type: String, defaultValue: a}]
  refuses: [{key: a, type: Password, defaultValue: a}, {key: a, type: Secret, options: [a]}]
