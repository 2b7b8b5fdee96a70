# Keeps CPU near 55%, and has members ready before the morning's rush.
groups:
  - name: web
    driver: fleet
    min_size: 2
    max_size: 12
    desired_capacity: 4
    policies:
      - name: track
        target_value: 55
        period: 60
        scale_in_after: 15m
        metric: { name: cpu, labels: { group: web } }
    schedules:
      - name: morning
        cron: "50 8 * * MON-FRI"
        duration: 30m
        min_size: 7
