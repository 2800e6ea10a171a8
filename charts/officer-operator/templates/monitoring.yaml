{{- define "officer-operator.monitoring" }}
{{- $metadata := include "officer-operator.metadata" (list .root "operator") | fromYaml }}
{{- mergeOverwrite $metadata (dict "name" .name "labels" .labels) | toYaml }}
{{- end }}

{{- $name := include "officer-operator.fullname" . }}
{{- with .Values.metrics.serviceMonitor }}
{{- if .enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata: {{- include "officer-operator.monitoring" (dict "root" $ "name" $name "labels" .labels) | nindent 2 }}
spec:
  selector:
    matchLabels: {{- include "officer-operator.selectorLabels" $ | nindent 6 }}
  endpoints:
    - {port: metrics, interval: {{ .interval }}}
    {{- if $.Values.hq.enabled }}
    - {port: http, interval: {{ .interval }}}
    {{- end }}
{{- end }}
{{- end }}
{{- with .Values.metrics.alerts }}
{{- if .enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata: {{- include "officer-operator.monitoring" (dict "root" $ "name" $name "labels" .labels) | nindent 2 }}
{{- /* The file names the default release's jobs, so that it also works as it is. */}}
spec: {{- regexReplaceAll "officer-operator(-metrics|-hq)" ($.Files.Get "files/alerts.yaml") (print $name "${1}") | fromYaml | toYaml | nindent 2 }}
{{- end }}
{{- end }}
{{- with .Values.metrics.dashboard }}
{{- if .enabled }}
---
apiVersion: v1
kind: ConfigMap
metadata: {{- include "officer-operator.monitoring" (dict "root" $ "name" (print $name "-dashboard") "labels" .labels) | nindent 2 }}
data:
  officer-operator.json: {{ $.Files.Get "files/dashboard.json" | quote }}
{{- end }}
{{- end }}
