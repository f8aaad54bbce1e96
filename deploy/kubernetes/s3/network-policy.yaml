# Lets the pods reach S3. Narrow it to your store's addresses, and change the port if the store does not use HTTPS's.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: dasknet-s3
spec:
  podSelector:
    matchLabels:
      app.kubernetes.io/name: dasknet
  policyTypes: [Egress]
  egress:
    - ports:
        - {protocol: TCP, port: 443}
