# Objects that Omni applies to the cluster, and a check that it runs between the machines of a Talos upgrade.
apiVersion: v1
kind: ConfigMap
metadata: {name: prod-manifests}
data:
  team.yaml: |
    apiVersion: v1
    kind: Namespace
    metadata: {name: team}
    ---
    apiVersion: v1
    kind: ResourceQuota
    metadata: {name: pods, namespace: team}
    spec:
      hard: {pods: "100"}
---
apiVersion: controlplane.cluster.x-k8s.io/v1alpha1
kind: OmniControlPlane
metadata: {name: prod}
spec:
  connectionRef: {name: omni}
  version: v1.34.3
  talos: {version: v1.12.6}
  machineTemplate:
    spec:
      infrastructureRef:
        apiGroup: infrastructure.cluster.x-k8s.io
        kind: OpenNebulaMachineTemplate
        name: prod-control-plane
  manifests:
    # Kept equal to the ConfigMap. An object that leaves it is deleted.
    - name: team
      mode: full
      valueFrom:
        configMapKeyRef: {name: prod-manifests, key: team.yaml}
    # Applied once, and then left to others.
    - name: site
      mode: one-time
      inline:
        apiVersion: v1
        kind: ConfigMap
        metadata: {name: site, namespace: kube-public}
        data: {region: north}
  healthChecks:
    - name: dns
      interval: 30s
      job:
        apiVersion: batch/v1
        kind: Job
        spec:
          template:
            spec:
              restartPolicy: Never
              containers:
                - name: lookup
                  image: docker.io/library/busybox:1.37
                  command: [nslookup, kubernetes.default.svc.cluster.local]
