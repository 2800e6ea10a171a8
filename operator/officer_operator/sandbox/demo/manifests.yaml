# One agent of the demo. The $names are filled in, as its ports are chosen when it starts.
apiVersion: v1
kind: Secret
metadata:
  name: $name-hq
  annotations: {officer-operator.dev/hq-url: "$hq_url"}
stringData: {token: "$token"}
---
apiVersion: v1
kind: Secret
metadata: {name: $name-env}
stringData: {CCD_BEARER: "$bearer", DEPLOY_PHRASE: "$phrase"}
---
# The sandbox has no kubelet. The demo runs this pod's ccd as a local process, and gives the pod its address.
apiVersion: v1
kind: Pod
metadata:
  name: $name-0
  labels: {officer-operator.dev/officer: $name}
spec:
  containers:
    - name: agent
      image: agent
      envFrom: [{secretRef: {name: $name-env}}]
---
apiVersion: officer-operator.dev/v1alpha1
kind: Officer
metadata: {name: $name}
spec:
  id: $officer_id
  hq:
    url: $hq_url
    tokenSecretRef: {name: $name-hq}
  ccd:
    port: $ccd_port
    bearerSecretRef: {name: $name-env, key: CCD_BEARER}
  transcript: {enabled: true}
---
apiVersion: officer-operator.dev/v1alpha1
kind: ClaimedItem
metadata: {name: $name-$item}
spec:
  officerRef: {name: $name}
  itemID: $item
  instanceRef: {name: $name-0}
  claimedAt: "$claimed_at"
