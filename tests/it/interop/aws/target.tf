variable "updated" {
  type = bool
}

locals {
  # Each step is a lower bound, an upper bound and a percentage.
  policies = {
    out = {
      cooldown   = 600
      steps      = [[0, 5, 5], [5, 10, 15], [10, null, var.updated ? 40 : 30]]
      comparison = "GreaterThanOrEqualToThreshold"
      threshold  = 75
    }
    in = {
      cooldown   = 1800
      steps      = [[-45, 0, -5], [null, -45, var.updated ? -25 : -20]]
      comparison = "LessThanOrEqualToThreshold"
      threshold  = 50
    }
  }
}

resource "aws_appautoscaling_target" "api" {
  service_namespace  = "ecs"
  resource_id        = "service/prod/api"
  scalable_dimension = "ecs:service:DesiredCount"
  min_capacity       = 20
  max_capacity       = var.updated ? 200 : 100
  tags               = var.updated ? { owner = "shop" } : { team = "shop" }
}

resource "aws_appautoscaling_policy" "step" {
  for_each = local.policies

  name               = each.key
  policy_type        = "StepScaling"
  service_namespace  = aws_appautoscaling_target.api.service_namespace
  resource_id        = aws_appautoscaling_target.api.resource_id
  scalable_dimension = aws_appautoscaling_target.api.scalable_dimension

  step_scaling_policy_configuration {
    adjustment_type         = "PercentChangeInCapacity"
    cooldown                = each.value.cooldown
    metric_aggregation_type = "Average"

    dynamic "step_adjustment" {
      for_each = each.value.steps

      content {
        metric_interval_lower_bound = step_adjustment.value[0]
        metric_interval_upper_bound = step_adjustment.value[1]
        scaling_adjustment          = step_adjustment.value[2]
      }
    }
  }
}

resource "aws_appautoscaling_policy" "track" {
  name               = "track"
  policy_type        = "TargetTrackingScaling"
  service_namespace  = aws_appautoscaling_target.api.service_namespace
  resource_id        = aws_appautoscaling_target.api.resource_id
  scalable_dimension = aws_appautoscaling_target.api.scalable_dimension

  target_tracking_scaling_policy_configuration {
    target_value      = var.updated ? 40 : 50
    scale_in_cooldown = 900

    customized_metric_specification {
      namespace   = "Shop"
      metric_name = "Backlog"
      statistic   = "Average"

      dimensions {
        name  = "Queue"
        value = "orders"
      }
    }
  }
}

resource "aws_cloudwatch_metric_alarm" "cpu" {
  for_each = local.policies

  alarm_name          = "prod/api ${each.key}"
  namespace           = "AWS/ECS"
  metric_name         = "CPUUtilization"
  dimensions          = { ClusterName = "prod", ServiceName = "api" }
  statistic           = "Average"
  period              = 10
  evaluation_periods  = 3
  datapoints_to_alarm = 1
  treat_missing_data  = "notBreaching"
  comparison_operator = each.value.comparison
  threshold           = each.value.threshold
  alarm_actions       = [aws_appautoscaling_policy.step[each.key].arn]
}
