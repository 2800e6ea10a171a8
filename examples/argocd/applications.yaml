# The paths are this repository's: point repoURL at your copy.
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: officer-operator
  namespace: argocd
spec:
  project: default
  source:
    repoURL: https://git.example.com/platform/officer-operator
    targetRevision: main
    path: charts/officer-operator
    helm:
      releaseName: officer-operator
      valuesObject:
        image: {repository: localhost/officer-operator, tag: dev}
        hq: {enabled: true}
  destination: {server: "https://kubernetes.default.svc", namespace: officer-operator}
  syncPolicy:
    automated: {prune: true, selfHeal: true}
    syncOptions: [CreateNamespace=true, ServerSideApply=true]
---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: agents
  namespace: argocd
spec:
  project: default
  source:
    repoURL: https://git.example.com/platform/officer-operator
    targetRevision: main
    path: examples/kustomize
  destination: {server: "https://kubernetes.default.svc", namespace: agents}
  syncPolicy:
    automated: {prune: true, selfHeal: true}
    syncOptions: [CreateNamespace=true, ServerSideApply=true]
    # On a new cluster, the CRDs may come a moment later than this.
    retry:
      limit: 10
      backoff: {duration: 10s, factor: 2, maxDuration: 3m}
