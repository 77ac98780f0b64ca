# Pull every image through a Pulp mirror that has a private CA. Put your own CA and password in.
apiVersion: v1
kind: Secret
metadata: {name: pulp}
type: kubernetes.io/basic-auth
stringData: {username: talos, password: change-me}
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
  registryMirrors:
    # Each path is the base path of a pull-through distribution in Pulp.
    - registry: docker.io
      endpoints: [https://pulp.example.com/v2/docker-io]
      overridePath: true
      skipFallback: true
      # The CA and the credentials hold for every mirror on pulp.example.com.
      credentialsSecretRef: {name: pulp}
      ca: |
        -----BEGIN CERTIFICATE-----
        MIIBfjCCASWgAwIBAgIUdSXIE4hUQK9kXVOM0SFV05M6sRAwCgYIKoZIzj0EAwIw
        FTETMBEGA1UEAwwKRXhhbXBsZSBDQTAeFw0yNjEyMjUwNzQyNThaFw00NjEyMjAw
        NzQyNThaMBUxEzARBgNVBAMMCkV4YW1wbGUgQ0EwWTATBgcqhkjOPQIBBggqhkjO
        PQMBBwNCAARRDtvIrxvJ26eFcgogIepqZnEJHJ2TJxlcPlgcegoIk5CNp4nos39/
        GdTLDs1LrZ3O6dK45Qlhf5fLp4KGSehNo1MwUTAdBgNVHQ4EFgQUD0paMBjw7hxR
        HHnFnf5xzzEz22IwHwYDVR0jBBgwFoAUD0paMBjw7hxRHHnFnf5xzzEz22IwDwYD
        VR0TAQH/BAUwAwEB/zAKBggqhkjOPQQDAgNHADBEAiBJtnSmGFaIZXtCUit5FRtT
        9pSowIkDBFnRyZMjfkUWNgIgOMpppRzrC/6KX8Yo2LZ4/kXc5YCIe0ixOEd1YVrs
        +n0=
        -----END CERTIFICATE-----
    - registry: ghcr.io
      endpoints: [https://pulp.example.com/v2/ghcr-io]
      overridePath: true
      skipFallback: true
    - registry: registry.k8s.io
      endpoints: [https://pulp.example.com/v2/registry-k8s-io]
      overridePath: true
      skipFallback: true
