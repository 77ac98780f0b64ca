apiVersion: omni.texashpc.com/v1alpha1
kind: OmniConnection
metadata: {name: omni}
spec: {endpoint: "https://omni.example.com", auth: {serviceAccountSecretRef: {name: omni, key: key}}}
---
apiVersion: omni.texashpc.com/v1alpha1
kind: OmniCluster
metadata: {name: edge-object}
spec:
  connectionRef: {name: omni}
  clusterName: edge
  kubernetes: {version: v1.34.3}
  talos: {version: v1.12.6}
  systemExtensions: []
  deletePolicy: {orphan: true}
  syncInterval: 2m
  patches:
    - {name: site, inline: {machine: {nodeLabels: {site: edge}}}}
---
apiVersion: omni.texashpc.com/v1alpha1
kind: OmniControlPlane
metadata: {name: edge}
spec:
  clusterRef: {name: edge-object}
  machines: [10000000-0000-4000-8000-000000000001]
---
apiVersion: omni.texashpc.com/v1alpha1
kind: OmniWorkers
metadata: {name: general}
spec:
  clusterRef: {name: edge-object}
  machines: [20000000-0000-4000-8000-000000000002]
  deleteStrategy: {type: Rolling, rolling: {maxParallelism: 1}}
---
apiVersion: omni.texashpc.com/v1alpha1
kind: OmniWorkers
metadata: {name: of-another-cluster}
spec:
  clusterRef: {name: other}
---
apiVersion: omni.texashpc.com/v1alpha1
kind: OmniMachine
metadata: {name: worker}
spec:
  clusterRef: {name: edge-object}
  machineID: 20000000-0000-4000-8000-000000000002
  install: {disk: /dev/nvme0n1}
