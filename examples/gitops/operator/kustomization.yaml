# Copy dist/operator/operator-components.yaml into this folder. It needs cert-manager.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - operator-components.yaml
