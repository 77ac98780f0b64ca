# The workers' hosts for a cluster "metal" of the flavor omni, each with its own install disk and patch.
# The IDs are those of the sandbox's worker-1 and worker-2.
apiVersion: infrastructure.cluster.x-k8s.io/v1alpha1
kind: OmniMachineTemplate
metadata:
  name: metal-md-0
spec:
  template:
    spec:
      hosts:
        - id: 60f4a89a-537d-5139-a70b-cb9eaec86327
          install:
            disk: /dev/nvme0n1
          patches:
            - name: rack
              inline:
                machine:
                  nodeLabels:
                    example.com/rack: rack-a
        - id: 9762D144-4D01-5060-8F11-2D7DBA4A761F
          install:
            disk: /dev/sdb
          patches:
            - name: rack
              inline:
                machine:
                  nodeLabels:
                    example.com/rack: rack-b
