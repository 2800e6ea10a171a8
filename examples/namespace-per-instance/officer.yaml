apiVersion: officer-operator.dev/v1alpha1
kind: Officer
metadata:
  name: release-web
  namespace: muster
spec:
  id: release:example-web
  hq:
    url: http://officer-operator-hq.officer-operator.svc:8080/api/v1
    tokenSecretRef: {name: hq-token, key: token}
  ccd:
    bearerSecretRef: {name: "{instance}-env", key: MUSTER_GATEWAY_BEARER}
  transcript:
    enabled: true
  # With an HQ that hands out the work, set HQ and leave claim.yaml out.
  claims: Manual
  instances:
    nameLabel: app.kubernetes.io/instance
    selector:
      matchLabels: {app.kubernetes.io/name: muster-agent}
      matchExpressions:
        - key: app.kubernetes.io/instance
          operator: In
          values: [officer-release-example-web-1, officer-release-example-web-2]
