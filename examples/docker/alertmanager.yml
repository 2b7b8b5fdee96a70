route:
  receiver: tidegate
  group_by: [scaling_group, scaling_policy]
  group_wait: 1s
  group_interval: 10s
  repeat_interval: 1m
receivers:
  - name: tidegate
    webhook_configs:
      - url: http://127.0.0.1:8080/v1/alerts
        send_resolved: true
        http_config:
          authorization: { credentials_file: run/sender-token }
