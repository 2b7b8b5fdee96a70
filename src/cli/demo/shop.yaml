# The times are short, so that you can watch. In production they would be minutes.
groups:
  - name: shop
    min_size: 2
    max_size: 8
    driver: processes
    launch: { release: "@RELEASE@" }
    load_balancers: [front]
    drain: 3s
    repair: { after: 2s }
    rollout: { max_surge: "100%", bake: 2s }
    policies:
      - name: traffic
        type: target
        metric: { name: requests_per_second, labels: { group: shop } }
        per_member: false
        target_value: 10
        period: 1s
        scale_in_after: 3s
