# Headless, so that its name resolves to every ready pod and a client spreads its calls over them.
# A cluster IP would send all the calls of a connection to one pod.
apiVersion: v1
kind: Service
metadata:
  name: inkling
  labels: { app.kubernetes.io/name: inkling }
spec:
  clusterIP: None
  selector: { app.kubernetes.io/name: inkling }
  ports:
    - { name: http, port: 8000, targetPort: http, appProtocol: http }
    - { name: grpc, port: 8001, targetPort: grpc, appProtocol: kubernetes.io/h2c }
    - { name: metrics, port: 8002, targetPort: metrics, appProtocol: http }
