# Calls that leave each kind of note which the AWS API keeps beside a resource.
- - autoscaling CreateLaunchConfiguration
  - { LaunchConfigurationName: api v1, ImageId: ami-1 }
- - autoscaling CreateAutoScalingGroup
  - AutoScalingGroupName: shop api
    LaunchConfigurationName: api v1
    MinSize: 1
    MaxSize: 4
    DefaultInstanceWarmup: 90
    AvailabilityZones: [eu-1a]
    TerminationPolicies: [OldestInstance, Default]
    Tags: [{ Key: team, Value: shop, PropagateAtLaunch: true }]
- - autoscaling SuspendProcesses
  - { AutoScalingGroupName: shop api, ScalingProcesses: [AZRebalance] }
- - autoscaling PutScalingPolicy
  - AutoScalingGroupName: shop api
    PolicyName: by load
    PolicyType: StepScaling
    AdjustmentType: ChangeInCapacity
    MetricAggregationType: Maximum
    StepAdjustments: [{ MetricIntervalLowerBound: 0, ScalingAdjustment: 1 }]
- - autoscaling PutScheduledUpdateGroupAction
  - AutoScalingGroupName: shop api
    ScheduledActionName: new year
    StartTime: "2499-01-01T00:00:00Z"
    EndTime: "2499-02-01T00:00:00Z"
    TimeZone: Etc/UTC
    MinSize: 2
- - application RegisterScalableTarget
  - { ServiceNamespace: ecs, ResourceId: service/prod/api, ScalableDimension: "ecs:service:DesiredCount", MinCapacity: 2, MaxCapacity: 9 }
- - application PutScalingPolicy
  - ServiceNamespace: ecs
    ResourceId: service/prod/api
    ScalableDimension: "ecs:service:DesiredCount"
    PolicyName: track
    PolicyType: TargetTrackingScaling
    TargetTrackingScalingPolicyConfiguration:
      TargetValue: 60.5
      PredefinedMetricSpecification: { PredefinedMetricType: ECSServiceAverageCPUUtilization }
- - cloudwatch PutMetricAlarm
  - AlarmName: shop/busy
    AlarmDescription: The shop is busy
    Namespace: Shop/Web
    MetricName: Load/s
    Dimensions: [{ Name: zone, Value: a }]
    Statistic: Average
    Unit: Percent
    Period: 60
    EvaluationPeriods: 3
    DatapointsToAlarm: 3
    ComparisonOperator: GreaterThanThreshold
    Threshold: 70.5
- - ec2 CreateLaunchTemplate
  - { LaunchTemplateName: batch, LaunchTemplateData.ImageId: ami-2 }
- - autoscaling CreateAutoScalingGroup
  - AutoScalingGroupName: batch
    LaunchTemplate: { LaunchTemplateName: batch, Version: $Latest }
    MinSize: 0
    MaxSize: 4
- - autoscaling SuspendProcesses
  - { AutoScalingGroupName: batch, ScalingProcesses: [Terminate] }
