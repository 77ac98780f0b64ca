# A published version cannot change: to revise the plan, add a file with the next version.
apiVersion: addons.cluster.x-k8s.io/v1alpha1
kind: ServicePlan
metadata:
  name: workspace-1
spec:
  offering: workspace
  version: "1"
  lifecycle: Preferred
  displayName: Workspace
  description: A namespace on a shared cluster, with a limit on its Pods.
  tenants:
    namespaces: [team-a]
  placement:
    clusterSelector:
      matchLabels: {services: shared}
  services:
    - name: quota
      apiParameters:
        - {key: pods, type: Integer, defaultValue: "10", limits: {min: 1, max: 100}, modifiable: true, export: true}
      operatorCRDConfiguration:
        template: |
          apiVersion: v1
          kind: ResourceQuota
          metadata:
            name: workspace
          spec:
            hard:
              pods: "{{ $var.pods }}"
