{{- /*
Takes (dict "root" $ "name" NAME "action" ACTION). The policy runs once for each Officer in the object's
namespace, and not at all where there is none.
*/}}
{{- define "officer-operator.admission.head" }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: {{ .name }}
  labels: {{- include "officer-operator.labels" .root | nindent 4 }}
spec:
  policyName: {{ .name }}
  validationActions: [{{ .action }}]
  paramRef:
    selector: {}
    parameterNotFoundAction: Allow
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: {{ .name }}
  labels: {{- include "officer-operator.labels" .root | nindent 4 }}
spec:
  # Under Fail, a missing CRD would refuse every pod in the cluster.
  failurePolicy: Ignore
  paramKind: {apiVersion: officer-operator.dev/v1alpha1, kind: Officer}
{{- end }}

{{- /*
Given variables.pod, the same as officer_operator.rollout decides. It reads the Officer's status, never its
spec.schemaVersion: what counts is the config that is published, not the one that is asked for.
*/}}
{{- define "officer-operator.admission.variables" -}}
- name: enforced
  expression: >-
    [params.?status.?appliedSchemaVersion.orValue(1), params.?status.?fenceSchemaVersion.orValue(1)].max()
- name: configMap
  expression: params.metadata.name + '-config'
- name: containers
  expression: >-
    variables.pod.spec.containers + variables.pod.spec.?initContainers.orValue([])
    + variables.pod.spec.?ephemeralContainers.orValue([])
- name: consumes
  expression: >-
    variables.containers.exists(c,
    c.?env.orValue([]).exists(e, e.?valueFrom.?configMapKeyRef.?name.orValue('') == variables.configMap)
    || c.?envFrom.orValue([]).exists(e, e.?configMapRef.?name.orValue('') == variables.configMap))
    || variables.pod.spec.?volumes.orValue([]).exists(v,
    v.?configMap.?name.orValue('') == variables.configMap
    || v.?projected.?sources.orValue([]).exists(s, s.?configMap.?name.orValue('') == variables.configMap))
- name: byImage
  expression: >-
    variables.containers
    .map(c, params.spec.?imageSchemas.orValue([]).filter(rule, c.?image.orValue('').matches(rule.regex)))
    .filter(rules, size(rules) > 0).map(rules, int(rules[0].schemaVersion))
- name: labels
  expression: variables.pod.?metadata.?labels.orValue({})
- name: hasLabel
  expression: "'officer-operator.dev/schema' in variables.labels"
- name: label
  expression: "variables.hasLabel ? variables.labels['officer-operator.dev/schema'] : ''"
- name: labelIsSchema
  expression: variables.label.matches('^0*[1-9][0-9]{0,8}$')
- name: declared
  expression: >-
    size(variables.byImage) > 0 ? variables.byImage.min()
    : variables.labelIsSchema ? int(variables.label) : 1
- name: fits
  expression: variables.enforced == 1 || !variables.consumes || variables.declared >= variables.enforced
- name: fault
  expression: >-
    (size(variables.byImage) > 0 ? 'declares schema ' + string(variables.declared) + ' by its image'
    : variables.labelIsSchema ? 'declares schema ' + string(variables.declared) + ' by its label'
    : variables.hasLabel
    ? 'has the malformed label officer-operator.dev/schema="' + variables.label
    + '" (it takes a whole number from 1), which means schema 1'
    : 'declares no schema, which means 1')
    + ', but the ConfigMap ' + variables.configMap + ' needs schema ' + string(variables.enforced) + '.'
- name: remedy
  expression: >-
    'To go back, revert the config in the Officer ' + params.metadata.name + ': remove the keys above schema '
    + string(variables.declared)
    + (variables.declared == 1 && params.spec.?transcript.?forwarder.orValue('') == 'Consumer'
    ? ', set spec.transcript.enabled to false' : '')
    + ' and lower spec.schemaVersion if it is set. If the image does read schema ' + string(variables.enforced)
    + ', say so in spec.imageSchemas or the pod label officer-operator.dev/schema.'
{{- end }}

{{- if .Values.admissionPolicy.enabled }}
{{- $name := include "officer-operator.fullname" . }}
{{- include "officer-operator.admission.head" (dict "root" . "name" (print $name "-pods") "action" "Deny") }}
  matchConstraints:
    resourceRules:
      - {apiGroups: [""], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [pods]}
  matchConditions:
    # A new image restarts a container in place. Any other update, such as of a finalizer, must pass.
    - name: starts-a-container
      expression: >-
        oldObject == null
        || object.spec.containers.map(c, c.image) != oldObject.spec.containers.map(c, c.image)
        || object.spec.?initContainers.orValue([]).map(c, c.image)
        != oldObject.spec.?initContainers.orValue([]).map(c, c.image)
  variables:
    - name: pod
      expression: dyn(object)
    {{- include "officer-operator.admission.variables" . | nindent 4 }}
  validations:
    - expression: variables.fits
      reason: Forbidden
      messageExpression: >-
        'This pod ' + variables.fault + ' ' + variables.remedy

{{- /* Only a warning: Flux dry-runs a whole commit, so a refusal would block the one that reverts both. */}}
{{- include "officer-operator.admission.head" (dict "root" . "name" (print $name "-workloads") "action" "Warn") }}
  matchConstraints:
    resourceRules:
      - apiGroups: [apps]
        apiVersions: [v1]
        operations: [CREATE, UPDATE]
        resources: [deployments, replicasets, statefulsets, daemonsets]
      - {apiGroups: [batch], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [jobs, cronjobs]}
      - {apiGroups: [""], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [replicationcontrollers]}
  variables:
    - name: spec
      expression: dyn(object).spec
    - name: pod
      expression: variables.spec.?jobTemplate.?spec.orValue(variables.spec).template
    {{- include "officer-operator.admission.variables" . | nindent 4 }}
    - name: outage
      expression: >-
        variables.spec.?strategy.?type.orValue('') == 'Recreate'
        ? ' Its strategy is Recreate, so it is down meanwhile.'
        : variables.spec.?updateStrategy.?type.orValue('') == 'RollingUpdate'
        ? ' A pod that it removes to update stays down meanwhile.' : ''
  validations:
    - expression: variables.fits
      messageExpression: >-
        'The pod template of ' + request.kind.kind + ' ' + request.?name.orValue('') + ' ' + variables.fault
        + ' Its new pods are refused until the config goes back.' + variables.outage + ' ' + variables.remedy
{{- end }}
