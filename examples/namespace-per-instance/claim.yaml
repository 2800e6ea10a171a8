apiVersion: officer-operator.dev/v1alpha1
kind: ClaimedItem
metadata:
  name: release-web-4711
  namespace: muster
spec:
  officerRef: {name: release-web}
  itemID: 4711
  instanceRef:
    name: officer-release-example-web-1
    namespace: muster-agent-officer-release-example-web-1
