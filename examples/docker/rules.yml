groups:
  - name: scaling
    rules:
      - alert: Busy
        expr: avg(load{job="shop"}) > 70
        labels: { scaling_group: shop, scaling_policy: up }
        annotations: { value: "{{ $value }}" }
      - alert: Idle
        expr: avg(load{job="shop"}) < 30
        labels: { scaling_group: shop, scaling_policy: down }
        annotations: { value: "{{ $value }}" }
