# A web tier that follows its CPU, and is kept warm in office hours.
owner: web-team

groups:
  - name: web
    min_size: 2
    max_size: 20
    scale_out_cooldown: 1m
    scale_in_cooldown: 5m
    policies:
      - name: up
        adjustment_type: ChangeInCapacity
        bounds: absolute
        steps:
          - { lower_bound: 70, upper_bound: 85, scaling_adjustment: 1 }
          - { lower_bound: 85, scaling_adjustment: 3 }
      - name: down
        adjustment_type: ChangeInCapacity
        scaling_adjustment: -1
    schedules:
      - name: office
        cron: "0 8 * * MON-FRI"
        time_zone: Europe/Berlin
        duration: 10h
        min_size: 4

alarms:
  - name: web-busy
    metric: &cpu { name: cpu, labels: { group: web } }
    comparison: ">="
    threshold: 70
    actions: [{ group: web, policy: up }]
  - name: web-idle
    metric: *cpu
    comparison: "<"
    threshold: 30
    evaluation_periods: 5
    actions: [{ group: web, policy: down }]
