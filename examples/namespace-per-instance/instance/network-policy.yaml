# muster's own policy admits only muster's pods. Policies add up, so this one lets the operator in as well.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: officer-operator
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/name: muster-agent}
  policyTypes: [Ingress]
  ingress:
    - from:
        - namespaceSelector:
            matchLabels: {kubernetes.io/metadata.name: officer-operator}
          podSelector:
            matchLabels:
              app.kubernetes.io/name: officer-operator
              app.kubernetes.io/component: operator
      ports:
        - {port: 18789, protocol: TCP}
