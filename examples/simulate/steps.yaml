# Steps out above 70% CPU, and one member in below 40%.
groups:
  - name: web
    driver: fleet
    min_size: 2
    max_size: 12
    desired_capacity: 4
    cooldown: 5m
    policies:
      - name: up
        adjustment_type: ChangeInCapacity
        comparison: ">="
        threshold: 70
        bounds: absolute
        steps:
          - { lower_bound: 70, upper_bound: 85, scaling_adjustment: 1 }
          - { lower_bound: 85, scaling_adjustment: 2 }
      - name: down
        adjustment_type: ChangeInCapacity
        comparison: "<"
        threshold: 40
        bounds: absolute
        steps:
          - { upper_bound: 40, scaling_adjustment: -1 }
