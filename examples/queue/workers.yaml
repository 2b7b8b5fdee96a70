# The times are short, so that you can watch.
groups:
  - name: workers
    min_size: 0
    max_size: 6
    driver: processes
    policies:
      - name: backlog
        metric: { name: jobs, labels: { group: workers } }
        per_member: false # A total, which can wake the group from zero.
        target_value: 5 # Jobs for each worker.
        period: 5s
        scale_in_after: 10s
    schedules:
      - name: office
        cron: "0 8 * * MON-FRI"
        time_zone: Europe/Berlin
        duration: 10h
        min_size: 2
