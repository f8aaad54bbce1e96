# The pods' identity. It is bound to no role, and its token is not mounted.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: dasknet
automountServiceAccountToken: false
---
# What dasknet submit and dasknet status need. Bind it to each user.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: dasknet-submitter
rules:
  - apiGroups: [kubernetes.dask.org]
    resources: [daskjobs]
    verbs: [create, delete, get, list, watch]
  - apiGroups: [kubernetes.dask.org]  # OpenShift asks for this of whoever makes a DaskJob wait for its Secret.
    resources: [daskjobs/finalizers]
    verbs: [update]
  - apiGroups: [""]
    resources: [podtemplates, pods/log]
    verbs: [get]
  - apiGroups: [""]
    resources: [pods]
    verbs: [get, list]
  - apiGroups: [""]
    resources: [pods/exec]
    verbs: [create, get]
  - apiGroups: [""]
    resources: [secrets]
    verbs: [create]
