apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: inkling
  labels: { app.kubernetes.io/name: inkling }
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: { app.kubernetes.io/name: inkling }
