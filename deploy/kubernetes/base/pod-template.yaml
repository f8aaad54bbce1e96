# Every pod of a job is a copy of this one. dasknet submit adds the command, and the workers' cores and memory.
# Patch it for node selectors, tolerations, pull secrets or more volumes.
apiVersion: v1
kind: PodTemplate
metadata:
  name: dasknet
template:
  metadata:
    labels:
      app.kubernetes.io/name: dasknet
  spec:
    serviceAccountName: dasknet
    automountServiceAccountToken: false
    enableServiceLinks: false
    securityContext:
      runAsNonRoot: true
      runAsUser: 1000
      runAsGroup: 1000
      fsGroup: 1000
      fsGroupChangePolicy: OnRootMismatch
      seccompProfile:
        type: RuntimeDefault
    containers:
      - name: dasknet
        image: dasknet
        securityContext:
          allowPrivilegeEscalation: false
          readOnlyRootFilesystem: true
          capabilities:
            drop: [ALL]
        resources:
          requests: {cpu: 500m, memory: 1Gi}
          limits: {memory: 4Gi}
        volumeMounts:
          - {name: tmp, mountPath: /tmp}
    volumes:
      - {name: tmp, emptyDir: {}}
