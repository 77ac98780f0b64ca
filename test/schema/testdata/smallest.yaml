# The smallest spec of each kind that is not a template. Samples, and the cases of rules on a whole spec, are merge
# patches of these.
ClusterHelmRelease: {clusterRef: {name: a}, namespace: $NAMESPACE, chart: {repository: $URL, name: a, version: 1.0.0}}
ClusterSecretSync: {clusterRef: {name: a}, sourceSecretRef: {name: a}, targetSecretRef: {namespace: $NAMESPACE, name: copy}}
KubeconfigExport: {clusterRef: {name: a}, targetSecretRef: {name: export}, serviceAccount: {user: a, groups: [a]}}
ServiceInstance: {plan: {offering: a}}
ServicePlan:
  offering: a
  version: "1"
  placement: {clusterSelector: {}}
  services: [{name: a, operatorCRDConfiguration: {template: a}}]
OmniConfig: {}
OmniConnection: {endpoint: $URL, secretRef: {name: a}}
OmniControlPlane:
  connectionRef: {name: a}
  version: v1.34.3
  talos: {version: v1.12.6}
  machineTemplate: {spec: {infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: OmniMachineTemplate, name: a}}}
OmniCluster: {}
OmniMachine: {machineClass: a}
OpenCHAMICluster: {connectionRef: {name: a}}
OpenCHAMIConnection: {endpoint: $URL, secretRef: {name: a}, boot: {service: BootService, url: $URL/boot-service}}
OpenCHAMIMachine: {nodeSelector: {role: Compute}, boot: {kernel: "https://a.invalid/kernel"}}
OpenCHAMIRemediation: {}
OpenNebulaCluster: {connectionRef: {name: a}}
OpenNebulaConnection: {endpoint: $URL, secretRef: {name: a}}
OpenNebulaImage: {connectionRef: {name: a}, source: {url: $URL/a}}
OpenNebulaMachine: {connectionRef: {name: a}, template: {name: other}}
