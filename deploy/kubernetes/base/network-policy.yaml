# dasknet's pods talk to each other and to DNS, and nothing else can reach them.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: dasknet
spec:
  podSelector:
    matchLabels:
      app.kubernetes.io/name: dasknet
  policyTypes: [Ingress, Egress]
  ingress:
    - from:
        - podSelector:
            matchLabels:
              app.kubernetes.io/name: dasknet
  egress:
    - to:
        - podSelector:
            matchLabels:
              app.kubernetes.io/name: dasknet
    - ports:
        - {protocol: UDP, port: 53}
        - {protocol: TCP, port: 53}
