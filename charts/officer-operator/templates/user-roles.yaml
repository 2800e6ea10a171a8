{{- if .Values.rbac.userRoles }}
{{- $read := list "get" "list" "watch" }}
{{- $write := concat $read (list "create" "update" "patch" "delete" "deletecollection") }}
{{- range list
  (dict "name" "viewer" "officers" $read "claimeditems" $read "joins" "view")
  (dict "name" "dispatcher" "officers" $read "claimeditems" $write)
  (dict "name" "editor" "officers" $write "claimeditems" $write "joins" "edit")
}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ include "officer-operator.fullname" $ }}-{{ .name }}
  labels:
    {{- include "officer-operator.labels" $ | nindent 4 }}
    {{- if and $.Values.rbac.aggregate .joins }}
    rbac.authorization.k8s.io/aggregate-to-{{ .joins }}: "true"
    {{- end }}
rules:
  - apiGroups: [officer-operator.dev]
    resources: [officers]
    verbs: {{ toJson .officers }}
  - apiGroups: [officer-operator.dev]
    resources: [claimeditems]
    verbs: {{ toJson .claimeditems }}
{{- end }}
{{- end }}
