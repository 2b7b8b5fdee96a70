global: { scrape_interval: 2s, evaluation_interval: 2s }
rule_files: [rules.yml]
alerting:
  alertmanagers: [{ static_configs: [{ targets: ["127.0.0.1:9093"] }] }]
scrape_configs:
  - job_name: shop
    metrics_path: /metrics.txt
    docker_sd_configs:
      - host: unix:///var/run/docker.sock
        filters: [{ name: label, values: [tidegate.group=shop] }]
        port: 80
        refresh_interval: 2s
