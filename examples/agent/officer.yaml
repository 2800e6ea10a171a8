# Needs the Secrets hq-token and ccd in its namespace: see docs/install.md.
apiVersion: officer-operator.dev/v1alpha1
kind: Officer
metadata:
  name: release-web
spec:
  id: release:example-web
  hq:
    url: http://officer-operator-hq.officer-operator.svc:8080/api/v1
    tokenSecretRef: {name: hq-token, key: token}
  ccd:
    bearerSecretRef: {name: ccd, key: bearer}
  transcript:
    enabled: true
  # One item for each pod, named as the pod is.
  claims: PerPod
