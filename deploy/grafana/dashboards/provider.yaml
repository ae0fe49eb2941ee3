apiVersion: 1
providers:
  - name: Inkling
    type: file
    options: { path: /etc/grafana/provisioning/dashboards }
