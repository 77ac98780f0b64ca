# Trust the certificates in the ConfigMap private-ca, as well as the public ones. Create it in each provider's namespace:
#   kubectl create configmap private-ca --from-file ca.crt --namespace NAMESPACE
# Core is left out: it trusts the CA in each cluster's kubeconfig, and this would replace its volumes.
- op: add
  path: /spec/patches/-
  value:
    target:
      kind: Deployment
      labelSelector: cluster.x-k8s.io/provider!=cluster-api
    patch: |
      - op: add
        path: /spec/template/spec/volumes
        value: [{name: private-ca, configMap: {name: private-ca}}]
      - op: add
        path: /spec/template/spec/containers/0/volumeMounts
        value: [{name: private-ca, mountPath: /etc/private-ca, readOnly: true}]
      - op: add
        path: /spec/template/spec/containers/0/env/-
        value: {name: SSL_CERT_DIR, value: /etc/private-ca}
