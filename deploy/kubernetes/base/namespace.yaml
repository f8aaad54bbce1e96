apiVersion: v1
kind: Namespace
metadata:
  name: dasknet
  labels:
    pod-security.kubernetes.io/enforce: restricted
---
# No scheduler can be exposed outside the cluster, even by a hand-written Service.
apiVersion: v1
kind: ResourceQuota
metadata:
  name: dasknet
spec:
  hard:
    services.loadbalancers: "0"
    services.nodeports: "0"
