variable "updated" {
  type = bool
}

locals {
  # The bounds of each group's two steps. The last takes them for metric values.
  groups = {
    eighty  = [0, 15]
    ninety  = [0, 15]
    misread = [70, 85]
  }
}

resource "aws_autoscaling_group" "web" {
  for_each = local.groups

  name                = each.key
  min_size            = 1
  max_size            = var.updated ? 60 : 50
  desired_capacity    = 20
  availability_zones  = ["us-east-1a"]
  default_cooldown    = var.updated ? 120 : 300
  suspended_processes = var.updated ? ["Terminate"] : ["AZRebalance"]

  launch_template {
    name    = "web"
    version = var.updated ? "2" : "$Latest"
  }

  tag {
    key                 = var.updated ? "owner" : "team"
    value               = "shop & co"
    propagate_at_launch = true
  }

  lifecycle {
    ignore_changes = [desired_capacity]
  }
}

resource "aws_autoscaling_policy" "cpu" {
  for_each = local.groups

  name                    = "cpu"
  autoscaling_group_name  = aws_autoscaling_group.web[each.key].name
  policy_type             = "StepScaling"
  adjustment_type         = "PercentChangeInCapacity"
  metric_aggregation_type = var.updated ? "Maximum" : "Average"

  estimated_instance_warmup = var.updated ? 900 : 600

  step_adjustment {
    metric_interval_lower_bound = each.value[0]
    metric_interval_upper_bound = each.value[1]
    scaling_adjustment          = 15
  }

  step_adjustment {
    metric_interval_lower_bound = each.value[1]
    scaling_adjustment          = 30
  }
}

resource "aws_cloudwatch_metric_alarm" "cpu" {
  for_each = local.groups

  alarm_name          = "${each.key}-cpu"
  alarm_description   = "CPU of ${each.key}"
  namespace           = "AWS/EC2"
  metric_name         = "CPUUtilization"
  dimensions          = { AutoScalingGroupName = each.key }
  statistic           = "Average"
  period              = 10
  evaluation_periods  = 1
  comparison_operator = "GreaterThanOrEqualToThreshold"
  threshold           = var.updated ? 72.5 : 70
  alarm_actions       = [aws_autoscaling_policy.cpu[each.key].arn]
  tags                = var.updated ? { owner = "shop" } : { team = "shop" }
}

resource "aws_autoscaling_policy" "down" {
  name                   = "scale in/slowly"
  autoscaling_group_name = aws_autoscaling_group.web["misread"].name
  adjustment_type        = "ChangeInCapacity"
  scaling_adjustment     = var.updated ? -2 : -1
}

resource "aws_autoscaling_policy" "track" {
  name                   = "track"
  autoscaling_group_name = aws_autoscaling_group.web["misread"].name
  policy_type            = "TargetTrackingScaling"

  target_tracking_configuration {
    target_value = var.updated ? 40 : 50

    predefined_metric_specification {
      predefined_metric_type = "ASGAverageNetworkIn"
    }
  }
}

resource "aws_autoscaling_schedule" "new_year" {
  scheduled_action_name  = "new year"
  autoscaling_group_name = aws_autoscaling_group.web["misread"].name
  recurrence             = "0 0 1 1 *"
  time_zone              = "Europe/Berlin"
  min_size               = var.updated ? 5 : 4
  max_size               = -1
  desired_capacity       = -1
}
