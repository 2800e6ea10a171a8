# One image holds the operator, the ccd and HQ. None is published: `make deploy IMAGE=...` builds yours.
image:
  repository: ""
  # Default: the chart's appVersion.
  tag: ""
  # sha256:..., which wins over the tag.
  digest: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []

fullnameOverride: ""

# Every replica forwards its share of the pods.
replicaCount: 1

# Watch only these namespaces, under a Role in each. They must exist. Empty: the whole cluster.
namespaces: []

# Lets an Officer reach pods outside its own namespace.
#   - officer: muster/release-web
#     namespaces: [muster-agent-*]
grants: []

# How long a raised schema waits for pod creations in flight before its config is written.
fenceSeconds: 60
# How long finished ClaimedItems that the operator or officerctl made are kept. Default: the operator's.
finishedTTLSeconds: null
logLevel: info

crds:
  # They upgrade with the release and stay after an uninstall. Turn off for a second release in one cluster.
  install: true

# Refuses a pod whose image is too old for the config that it mounts.
admissionPolicy:
  enabled: true

# Before an upgrade or rollback, the target image checks that it understands every Officer.
upgradeCheck:
  enabled: true

rbac:
  # The ClusterRoles <name>-viewer, <name>-dispatcher and <name>-editor, for you to bind.
  userRoles: true
  # Adds those rights to Kubernetes' own view, edit and admin roles.
  aggregate: true

serviceAccount:
  annotations: {}

resources:
  requests: {cpu: 100m, memory: 256Mi}
  limits: {memory: 1Gi}
podAnnotations: {}
podLabels: {}
# More environment for the operator, as in a container's spec.
env: []

# These apply to every pod of the chart. On OpenShift, set the three ids to null.
podSecurityContext:
  runAsNonRoot: true
  runAsUser: 65532
  runAsGroup: 65532
  fsGroup: 65532
  fsGroupChangePolicy: OnRootMismatch
  seccompProfile: {type: RuntimeDefault}
nodeSelector: {}
tolerations: []
priorityClassName: ""

# The operator's alone. Its replicas spread over nodes by default.
affinity: {}

podDisruptionBudget:
  enabled: true

metrics:
  port: 8080
  # These two need the Prometheus Operator. Its Prometheus picks them by their labels.
  serviceMonitor:
    enabled: false
    interval: 30s
    labels: {}
  alerts:
    enabled: false
    labels: {}
  # A ConfigMap for Grafana's dashboard sidecar.
  dashboard:
    enabled: false
    labels: {grafana_dashboard: "1"}

networkPolicy:
  enabled: false
  # NetworkPolicy peers that may read the metrics. Empty: any pod.
  metricsFrom: []
  # Peers that may reach the bundled HQ, beside the operator: your ingress controller, say.
  hqFrom: []
  # Egress rules for the operator, which needs DNS, the API server, ccds and HQ. Empty: not restricted.
  egress: []

# The bundled HQ, for a team that has none.
hq:
  enabled: false
  # A Secret of officers' tokens, each under its id with a dot for the colon. HQ can also issue them.
  tokensSecret: ""
  # A Secret whose key `password` viewers sign in with. Default: HQ makes one on its volume.
  passwordSecret: ""
  # HQ's other settings, such as HQ_RETAIN_AGE.
  env: []
  service:
    type: ClusterIP
    port: 8080
  persistence:
    # Without a volume, transcripts go when HQ's pod does.
    enabled: true
    # HQ deletes nothing unless env sets a retention. Forwarding stops when this is full: see metrics.alerts.
    size: 10Gi
    # Default: the cluster's default class.
    storageClassName: null
    existingClaim: ""
  resources:
    requests: {cpu: 50m, memory: 128Mi}
    limits: {memory: 512Mi}
