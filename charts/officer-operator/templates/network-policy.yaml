{{- if .Values.networkPolicy.enabled }}
{{- $name := include "officer-operator.fullname" . }}
{{- $operator := list . "operator" }}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: {{ $name }}
  {{- include "officer-operator.metadata" $operator | nindent 2 }}
spec:
  podSelector:
    matchLabels: {{- include "officer-operator.component" $operator | nindent 6 }}
  policyTypes: [Ingress{{ if .Values.networkPolicy.egress }}, Egress{{ end }}]
  ingress:
    - ports: [{port: metrics, protocol: TCP}]
      from: {{- .Values.networkPolicy.metricsFrom | default (list (dict "namespaceSelector" dict)) | toYaml | nindent 8 }}
  {{- with .Values.networkPolicy.egress }}
  egress: {{- toYaml . | nindent 4 }}
  {{- end }}
{{- if .Values.hq.enabled }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: {{ $name }}-hq
  {{- include "officer-operator.metadata" (list . "hq") | nindent 2 }}
spec:
  podSelector:
    matchLabels: {{- include "officer-operator.component" (list . "hq") | nindent 6 }}
  # HQ opens no connection of its own.
  policyTypes: [Ingress, Egress]
  ingress:
    - ports: [{port: http, protocol: TCP}]
      from:
        - podSelector:
            matchLabels: {{- include "officer-operator.component" $operator | nindent 14 }}
        {{- with concat .Values.networkPolicy.hqFrom .Values.networkPolicy.metricsFrom }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
{{- end }}
{{- end }}
