# kubectl -n argocd patch configmap argocd-cm --type merge --patch-file health.yaml
apiVersion: v1
kind: ConfigMap
metadata:
  name: argocd-cm
  labels:
    app.kubernetes.io/part-of: argocd
data:
  resource.customizations.health.officer-operator.dev_Officer: &health |
    local status = obj.status or {}
    if status.observedGeneration ~= obj.metadata.generation then
      return {status = "Progressing", message = "Waiting for the operator"}
    end
    local conditions = {}
    for _, condition in ipairs(status.conditions or {}) do
      conditions[condition.type] = condition
    end
    for _, rule in ipairs({{"Stalled", "Degraded"}, {"Reconciling", "Progressing"}, {"Ready", "Healthy"}}) do
      local condition = conditions[rule[1]]
      if condition and condition.status == "True" then
        return {status = rule[2], message = condition.message}
      end
    end
    return {status = "Progressing", message = (conditions.Ready or {}).message}
  resource.customizations.health.officer-operator.dev_ClaimedItem: *health
