# Set storageClassName to a class that several nodes can mount at once, such as NFS or CephFS.
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: dasknet
spec:
  accessModes: [ReadWriteMany]
  resources:
    requests:
      storage: 100Gi
