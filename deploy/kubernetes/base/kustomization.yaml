# What dasknet submit --kubernetes needs in a namespace. Apply ../volume or ../s3, which add the storage.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - namespace.yaml
  - access.yaml
  - network-policy.yaml
  - pod-template.yaml
