apiVersion: apps/v1
kind: Deployment
metadata:
  name: inkling
spec:
  strategy:
    rollingUpdate: { maxSurge: 0, maxUnavailable: 1 } # There may be no spare GPU to surge onto.
  template:
    spec:
      tolerations:
        - { key: nvidia.com/gpu, operator: Exists, effect: NoSchedule }
      containers:
        - name: server
          env:
            # Without a GPU it then fails, where `auto` would go on with the CPU.
            - { name: INKLING_ENGINE, value: cuda }
          resources:
            requests: { cpu: "8", memory: 4Gi }
            limits: { cpu: "8", memory: 4Gi, nvidia.com/gpu: 1 }
