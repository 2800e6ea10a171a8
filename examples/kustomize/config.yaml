# Published as the ConfigMap release-web-config, once every pod that mounts it reads schema 2.
apiVersion: officer-operator.dev/v1alpha1
kind: Officer
metadata:
  name: release-web
spec:
  config:
    values: {model: opus}
    since: {model: 2}
