{{/* The release's name, if that says what it is. Short enough for the longest suffix. */}}
{{- define "officer-operator.fullname" -}}
{{- $name := contains .Chart.Name .Release.Name | ternary .Release.Name (printf "%s-%s" .Release.Name .Chart.Name) -}}
{{- .Values.fullnameOverride | default $name | trunc 52 | trimSuffix "-" -}}
{{- end }}

{{- define "officer-operator.serviceAccountName" -}}
{{- include "officer-operator.fullname" . -}}
{{- end }}

{{- define "officer-operator.image" -}}
{{- $repository := required "set image.repository: no image is published, and `make deploy IMAGE=...` builds one" .Values.image.repository -}}
{{- if .Values.image.digest -}}
{{ $repository }}@{{ .Values.image.digest }}
{{- else -}}
{{- $tag := .Values.image.tag | default .Chart.AppVersion -}}
{{ $repository }}:{{ kindIs "string" $tag | ternary $tag (int64 $tag) }}
{{- end -}}
{{- end }}

{{/* Add app.kubernetes.io/component wherever these select pods. */}}
{{- define "officer-operator.selectorLabels" -}}
app.kubernetes.io/name: {{ .Chart.Name }}
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "officer-operator.labels" -}}
{{ include "officer-operator.selectorLabels" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
helm.sh/chart: {{ printf "%s-%s" .Chart.Name .Chart.Version | replace "+" "_" | trunc 63 | trimSuffix "-" }}
{{- end }}

{{/* What every pod spec of the chart holds. */}}
{{- define "officer-operator.pod" -}}
enableServiceLinks: false
securityContext: {{- toYaml .Values.podSecurityContext | nindent 2 }}
{{- range $key := list "imagePullSecrets" "nodeSelector" "tolerations" "priorityClassName" }}
{{- with get $.Values $key }}
{{ $key }}: {{- toYaml . | nindent 2 }}
{{- end }}
{{- end }}
{{- end }}

{{/* What every container holds. The image's entry point is officerctl. */}}
{{- define "officer-operator.container" -}}
image: {{ include "officer-operator.image" . | quote }}
imagePullPolicy: {{ .Values.image.pullPolicy }}
terminationMessagePolicy: FallbackToLogsOnError
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: {drop: [ALL]}
{{- end }}

{{/* Takes (list $ component). The metadata of a component's object, but for its name. */}}
{{- define "officer-operator.metadata" -}}
namespace: {{ quote (first .).Release.Namespace }}
labels:
  {{- include "officer-operator.labels" (first .) | nindent 2 }}
  app.kubernetes.io/component: {{ last . }}
{{- end }}

{{/* Takes (list $ component). The labels that select a component's pods. */}}
{{- define "officer-operator.component" -}}
{{ include "officer-operator.selectorLabels" (first .) }}
app.kubernetes.io/component: {{ last . }}
{{- end }}

{{/* Takes the port's name. */}}
{{- define "officer-operator.probes" -}}
startupProbe:
  httpGet: {path: /healthz, port: {{ . }}}
  periodSeconds: 1
  timeoutSeconds: 5
  failureThreshold: 300
readinessProbe:
  httpGet: {path: /readyz, port: {{ . }}}
  periodSeconds: 3
  timeoutSeconds: 5
livenessProbe:
  httpGet: {path: /healthz, port: {{ . }}}
  timeoutSeconds: 5
  failureThreshold: 6
{{- end }}

{{/* Annotations for an object whose deletion would take users' data with it. */}}
{{- define "officer-operator.keep" -}}
helm.sh/resource-policy: keep
kustomize.toolkit.fluxcd.io/prune: disabled
argocd.argoproj.io/sync-options: Prune=false,Delete=false
{{- end }}
