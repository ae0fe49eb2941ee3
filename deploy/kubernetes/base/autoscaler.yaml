# CPU use is the signal on a GPU too, where the transport runs out long before the device does.
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: inkling
  labels: { app.kubernetes.io/name: inkling }
spec:
  scaleTargetRef: { apiVersion: apps/v1, kind: Deployment, name: inkling }
  minReplicas: 2
  maxReplicas: 16
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: { type: Utilization, averageUtilization: 70 }
