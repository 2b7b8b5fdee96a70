heat_template_version: 2018-08-31

parameters:
  sizes:
    type: json
    default: {min: 1, max: 6}
  busy:
    type: number
    default: 80

resources:
  api:
    type: OS::Heat::AutoScalingGroup
    properties:
      min_size: {get_param: [sizes, min]}
      max_size: {get_param: [sizes, max]}
      resource:
        type: OS::Nova::Server
        properties: {flavor: small, image: api}

  grow:
    type: OS::Heat::ScalingPolicy
    properties:
      auto_scaling_group_id: {get_resource: api}
      adjustment_type: percent_change_in_capacity
      scaling_adjustment: 25
      min_adjustment_step: 2
      cooldown: 60

  busy:
    type: OS::Aodh::GnocchiAggregationByResourcesAlarm
    properties:
      metric: cpu_util
      aggregation_method: mean
      granularity: 300
      comparison_operator: gt
      threshold: {get_param: busy}
      resource_type: instance
      query:
        list_join: ["", [{"=": {server_group: {get_param: "OS::stack_id"}}}]]
      alarm_actions:
        - str_replace:
            template: trust+url
            params:
              url: {get_attr: [grow, signal_url]}

  swapping:
    type: OS::Ceilometer::Alarm
    properties:
      meter_name: swap
      statistic: max
      comparison_operator: ge
      threshold: 1
      repeat_actions: false
      alarm_actions: [{get_attr: [grow, alarm_url]}]

  ticking:
    type: OS::Aodh::GnocchiAggregationByResourcesAlarm
    properties:
      metric: cpu
      aggregation_method: rate:mean
      comparison_operator: gt
      threshold: 1000
      alarm_actions: [{get_attr: [grow, signal_url]}]
