# Every field of every kind of resource, and where it can be, not at its default.
owner: shop
groups:
  - name: web
    min_size: 1
    max_size: 10
    desired_capacity: 2
    scale_out_cooldown: 0
    scale_in_cooldown: 2h
    labels: { team: "Zoë's <shop>" }
    driver: fleet
    launch: { image: "web:3", env: { MODE: fast } }
    load_balancers: [edge]
    settle_timeout: 15m
    drain: 30
    scale_in_order: oldest
    policies:
      - name: cpu
        adjustment_type: PercentChangeInCapacity
        min_adjustment_magnitude: 2
        comparison: ">="
        threshold: 70.5
        bounds: relative
        escalate: true
        cooldown: 1h
        sustain: 6h
        sustain_max_changes: 2
        duplicate_window: 0
        steps:
          - { lower_bound: -1, upper_bound: 15, scaling_adjustment: 15 }
          - { lower_bound: 15, scaling_adjustment: 30 }
      - name: track
        target_value: 60
        tolerance: 0.05
        scale_in_after: 3h
        max_scale_in: "10%"
        statistic: Maximum
        period: 1h
        metric: { name: cpu, labels: { group: web } }
    schedules:
      - { name: always, cron: "0 * * * *", time_zone: Asia/Tokyo, duration: 2h, min_size: 2, max_size: 8 }
  - name: api
    min_size: 1
    max_size: 3
    driver: fleet
    launch: { image: "api:7" }
    repair: { enabled: false, after: 10m, max_at_once: 2 }
    rollout: { max_surge: 1, max_unavailable: "10%", canary: "50%", bake: 1h, alarms: [backlog], on_failure: pause }
    max_member_age: 20d
    busy_timeout: 2h
    hooks:
      before_ready: { timeout: 2h, on_timeout: continue }
      before_delete: { timeout: 5m }
  - { name: workers, min_size: 2, max_size: 2, driver: fleet, protect_new_members: true }
  - { name: by-hand, min_size: 0, max_size: 2, driver: fleet, hands_off: true }
  - name: service
    min_size: 0
    max_size: 5
    desired_capacity: 2
    driver: service
    policies:
      - name: queue
        target_value: 100
        per_member: false
        disable_scale_in: true
        period: 1h
        metric: { source: prom, query: 'sum(queue_length{name="jobs"})' }
        forecast: { mode: observe, quantile: 0.99, start_up: 2m, time_zone: Asia/Tokyo }
  - name: plain
    min_size: 0
    max_size: 9
    cooldown: 1
    on_limit: refuse
    paused: [scale_in]
    policies:
      - { name: up, adjustment_type: ChangeInCapacity, scaling_adjustment: 3, cooldown: 10m, honor_group_cooldown: false }
      - { name: reset, adjustment_type: ExactCapacity, scaling_adjustment: 0, enabled: false }
      - name: down
        adjustment_type: ChangeInCapacity
        bounds: absolute
        share_cooldown: true
        steps: [{ upper_bound: 0, scaling_adjustment: -1 }]
    schedules:
      - { name: launch, at: "2499-01-04T09:00:00Z", desired_capacity: 5 }
      - { name: season, cron: "0 8 * * MON-FRI", starts_at: "2498-01-01T00:00:00Z", ends_at: "2499-01-01T00:00:00Z", min_size: 1 }
      - { name: term, cron: "0 7 * * MON", starts_at: "2498-01-01T00:00:00Z", run_at_start: true, keep_other_limit: true, max_size: 8 }
  - name: frozen
    min_size: 0
    max_size: 9
    paused: [scale_out]
    schedules:
      - { name: held-back, cron: "0 * * * *", duration: 2h, min_size: 3 }
alarms:
  - name: hot
    metric: { name: cpu, labels: { group: plain } }
    statistic: Sum
    period: 1h
    evaluation_periods: 3
    datapoints_to_alarm: 2
    comparison: ">"
    threshold: 70
    treat_missing_data: breaching
    action_value: maximum
    labels: { runbook: hot }
    actions: [{ group: plain, policy: up }]
  - name: backlog
    metric: { source: prom, query: backlog }
    comparison: "<="
    threshold: -0.5
    actions_enabled: false
    actions: [{ group: plain, policy: down }]
