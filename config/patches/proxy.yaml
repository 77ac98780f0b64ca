# Reach the back ends through an HTTP proxy. Set its address, and add your Service network to NO_PROXY
# if it is not 10.96.0.0/12.
- op: add
  path: /spec/patches/-
  value:
    target:
      kind: Deployment
    patch: |
      - op: add
        path: /spec/template/spec/containers/0/env/-
        value: {name: HTTPS_PROXY, value: "http://proxy.example.com:3128"}
      - op: add
        path: /spec/template/spec/containers/0/env/-
        value: {name: HTTP_PROXY, value: "http://proxy.example.com:3128"}
      - op: add
        path: /spec/template/spec/containers/0/env/-
        value: {name: NO_PROXY, value: "10.96.0.0/12,.svc,.cluster.local"}
