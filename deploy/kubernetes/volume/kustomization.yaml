# Inputs and studies on a volume that every pod has at /data.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: dasknet
resources:
  - ../base
  - claim.yaml
images:
  - name: dasknet
    newName: registry.example.org/dasknet  # The image that you built from deploy/Dockerfile.
    newTag: 0.1.0
patches:
  - target: {kind: PodTemplate}
    patch: |
      - op: add
        path: /template/spec/volumes/-
        value: {name: data, persistentVolumeClaim: {claimName: dasknet}}
      - op: add
        path: /template/spec/containers/0/volumeMounts/-
        value: {name: data, mountPath: /data}
