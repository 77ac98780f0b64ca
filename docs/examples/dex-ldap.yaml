# Sign in to the API servers with LDAP accounts, through a Dex that runs elsewhere. Put your own CA in.
# Dex needs an LDAP connector whose groupSearch finds the groups, and a client with the ID "kubernetes".
# Clients ask for the scopes openid, email and groups.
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
  oidc:
    issuerURL: https://dex.example.com
    clientID: kubernetes
    usernameClaim: email
    usernamePrefix: "ldap:"
    groupsClaim: groups
    groupsPrefix: "ldap:"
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
  manifests:
    - name: ldap-admins
      mode: full
      inline:
        apiVersion: rbac.authorization.k8s.io/v1
        kind: ClusterRoleBinding
        metadata: {name: ldap-admins}
        roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: cluster-admin}
        subjects:
          - {apiGroup: rbac.authorization.k8s.io, kind: Group, name: "ldap:admins"}
