# The times are short, so that you can watch. In production they would be minutes.
groups:
  - name: shop
    min_size: 2
    max_size: 4
    driver: docker
    launch:
      # Your own image goes here. This one serves its name, and a metric that you set by hand.
      image: busybox:1.37
      command:
        - sh
        - -c
        - |
          mkdir /www
          echo "$HOSTNAME" > /www/index.html
          echo "load 0" > /www/metrics.txt
          exec httpd -f -h /www
    load_balancers: [nginx]
    drain: 3s
    scale_in_cooldown: 10s # A policy's own cooldown does not hold back the opposite policy.
    policies:
      - &up
        name: up
        adjustment_type: ChangeInCapacity
        scaling_adjustment: 1
        cooldown: 5s
        sustain: 2m # Longer than Alertmanager's repeat_interval plus group_interval.
        sustain_max_changes: 2 # One notification can take the group from limit to limit.
      - { <<: *up, name: down, scaling_adjustment: -1 }
