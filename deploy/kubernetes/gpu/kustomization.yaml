# One GPU for each pod. The cluster needs NVIDIA's device plugin.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [../base]
images:
  - { name: inkling, newTag: cuda }
patches:
  - path: deployment.yaml
