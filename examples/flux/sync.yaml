# Goes where Flux syncs the cluster from. The paths are this repository's: point the URL at your copy.
apiVersion: source.toolkit.fluxcd.io/v1
kind: GitRepository
metadata:
  name: officer-operator
  namespace: flux-system
spec:
  url: https://git.example.com/platform/officer-operator
  ref: {branch: main}
  interval: 5m
---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata:
  name: officer-operator
  namespace: flux-system
spec:
  sourceRef: {kind: GitRepository, name: officer-operator}
  path: ./examples/flux/operator
  interval: 10m
  prune: true
  wait: true
---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata:
  name: agents
  namespace: flux-system
spec:
  # For the CRDs alone. An Officer and its workloads belong in one Kustomization, and in one commit.
  dependsOn: [{name: officer-operator}]
  sourceRef: {kind: GitRepository, name: officer-operator}
  path: ./examples/kustomize
  targetNamespace: agents
  interval: 10m
  prune: true
  wait: true
