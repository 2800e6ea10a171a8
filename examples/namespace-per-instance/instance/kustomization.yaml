# One instance's namespace. Where muster makes the instances, network-policy.yaml is all that you add.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: muster-agent-officer-release-example-web-1
resources: [network-policy.yaml, ../../agent]
patches:
  # The agent example, named as muster names things. Its Officer lives in another namespace.
  - target: {kind: Officer}
    patch: |
      {$patch: delete, kind: Officer, metadata: {name: release-web}}
  - target: {kind: Deployment}
    patch: |
      - {op: replace, path: /metadata/name, value: officer-release-example-web-1}
      - {op: replace, path: /spec/selector/matchLabels, value: {app.kubernetes.io/instance: officer-release-example-web-1}}
      - op: replace
        path: /spec/template/metadata/labels
        value:
          app.kubernetes.io/name: muster-agent
          app.kubernetes.io/instance: officer-release-example-web-1
          app.kubernetes.io/managed-by: muster
      - op: replace
        path: /spec/template/spec/initContainers/0/env/0/valueFrom/secretKeyRef
        value: {name: officer-release-example-web-1-env, key: MUSTER_GATEWAY_BEARER}
