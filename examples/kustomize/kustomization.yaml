# One environment's overlay: where the agents run, their image, and their config.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: agents
resources: [../agent]
images:
  - name: localhost/officer-operator
    newName: localhost/officer-operator # what `make deploy` pushed
    newTag: dev
patches:
  - path: config.yaml
  - path: consumer.yaml
