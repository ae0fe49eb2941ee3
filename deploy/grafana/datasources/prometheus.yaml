apiVersion: 1
datasources:
  - name: Prometheus
    uid: prometheus
    type: prometheus
    access: proxy
    url: http://dashboard:9090
    isDefault: true
    jsonData: { timeInterval: 2s } # The scrape interval, from which Grafana sizes its rate windows.
