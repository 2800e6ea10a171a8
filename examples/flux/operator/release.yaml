apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata:
  name: officer-operator
  namespace: flux-system
spec:
  releaseName: officer-operator
  targetNamespace: officer-operator
  storageNamespace: officer-operator
  install: {createNamespace: true}
  interval: 10m
  driftDetection: {mode: enabled}
  chart:
    spec:
      sourceRef: {kind: GitRepository, name: officer-operator}
      chart: ./charts/officer-operator
      reconcileStrategy: Revision
  values:
    image: {repository: localhost/officer-operator, tag: dev}
    hq: {enabled: true}
