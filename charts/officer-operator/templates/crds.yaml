{{- /* Templates, since Helm never upgrades a chart's crds/ folder. `make crds` writes the files. */}}
{{- if .Values.crds.install }}
{{- range $path, $_ := .Files.Glob "files/crds/*.yaml" }}
{{- $crd := $.Files.Get $path | fromYaml }}
---
apiVersion: {{ $crd.apiVersion }}
kind: {{ $crd.kind }}
metadata:
  name: {{ $crd.metadata.name }}
  labels: {{- include "officer-operator.labels" $ | nindent 4 }}
  annotations: {{- include "officer-operator.keep" $ | nindent 4 }}
spec: {{- toYaml $crd.spec | nindent 2 }}
{{- end }}
{{- end }}
