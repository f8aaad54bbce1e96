# Inputs and studies on S3. The keys are in the Secret dasknet-s3, which you create apart: see docs/kubernetes.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: dasknet
resources:
  - ../base
  - network-policy.yaml
images:
  - name: dasknet
    newName: registry.example.org/dasknet  # The image that you built from deploy/Dockerfile.
    newTag: 0.1.0
configMapGenerator:
  - name: dasknet-s3
    options: {disableNameSuffixHash: true}
    literals:  # For a store other than Amazon's, add AWS_ENDPOINT_URL.
      - AWS_DEFAULT_REGION=us-east-1
      - AWS_EC2_METADATA_DISABLED=true
patches:
  - target: {kind: PodTemplate}
    patch: |
      - op: add
        path: /template/spec/containers/0/envFrom
        value:
          - configMapRef: {name: dasknet-s3}
          - secretRef: {name: dasknet-s3}
