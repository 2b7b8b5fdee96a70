AWSTemplateFormatVersion: "2010-09-09"
Description: A web tier that follows its CPU

Parameters:
  MaxSize:
    Type: Number
    Default: 10
  Period:
    Type: Number
    Default: 60

Resources:
  Launch:
    Type: AWS::AutoScaling::LaunchConfiguration
    Properties:
      ImageId: ami-0123456789abcdef0
      InstanceType: t3.small
      UserData:
        Fn::Base64: echo hello

  Web:
    Type: AWS::AutoScaling::AutoScalingGroup
    Properties:
      AutoScalingGroupName: web
      LaunchConfigurationName: !Ref Launch
      AvailabilityZones: !GetAZs ""
      MinSize: "2"
      MaxSize: !Ref MaxSize

  Up:
    Type: AWS::AutoScaling::ScalingPolicy
    Properties:
      AutoScalingGroupName: !Ref Web
      PolicyType: StepScaling
      AdjustmentType: ChangeInCapacity
      EstimatedInstanceWarmup: 120
      StepAdjustments:
        - {MetricIntervalLowerBound: 0, MetricIntervalUpperBound: 15, ScalingAdjustment: 1}
        - {MetricIntervalLowerBound: 15, ScalingAdjustment: 3}

  Down:
    Type: AWS::AutoScaling::ScalingPolicy
    Properties:
      AutoScalingGroupName: !Ref Web
      AdjustmentType: ChangeInCapacity
      ScalingAdjustment: -1

  CpuHigh:
    Type: AWS::CloudWatch::Alarm
    Properties:
      Namespace: AWS/EC2
      MetricName: CPUUtilization
      Dimensions: [{Name: AutoScalingGroupName, Value: !Ref Web}]
      Statistic: Average
      Period: !Ref Period
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanOrEqualToThreshold
      Threshold: 70
      AlarmActions: [!Ref Up]

  CpuLow:
    Type: AWS::CloudWatch::Alarm
    Properties:
      Namespace: AWS/EC2
      MetricName: CPUUtilization
      Dimensions: [{Name: AutoScalingGroupName, Value: !Ref Web}]
      Statistic: Average
      Period: !Ref Period
      EvaluationPeriods: 3
      ComparisonOperator: LessThanThreshold
      Threshold: 30
      AlarmActions:
        - !GetAtt Down.Arn
