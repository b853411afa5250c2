# The function that turns raw/ into tables/, and its schedule.

locals {
  compactor = {
    # One whole core, which is what a task can use.
    memory_mb       = 1769
    disk_mb         = 4096
    timeout_seconds = 900
    allow = [
      # With no condition on the prefix, so that a missing key is a 404 and not a 403.
      { Action = ["s3:ListBucket"], Resource = [local.bucket_arn] },
      {
        Action   = ["s3:DeleteObject", "s3:GetObject"]
        Resource = formatlist("${local.objects}%s/*", ["raw", "errors", "state", "tables"])
      },
      # For retention. It may not read these, which are not redacted.
      { Action = ["s3:DeleteObject"], Resource = formatlist("${local.objects}%s/*", ["original", "quarantine"]) },
      {
        Action   = ["s3:PutObject"]
        Resource = formatlist("${local.objects}%s/*", ["raw", "state", "tables", "quarantine"])
      },
      { Action = ["lambda:InvokeFunction"], Resource = ["${local.arn.lambda}:function:${local.name}-compactor"] },
    ]
  }
}

resource "aws_cloudwatch_event_rule" "compact" {
  name                = "${local.name}-compact"
  schedule_expression = "rate(5 minutes)"
}

resource "aws_lambda_permission" "compact" {
  function_name = module.function["compactor"].name
  action        = "lambda:InvokeFunction"
  principal     = "events.amazonaws.com"
  source_arn    = aws_cloudwatch_event_rule.compact.arn
}

resource "aws_cloudwatch_event_target" "compact" {
  rule       = aws_cloudwatch_event_rule.compact.name
  arn        = module.function["compactor"].arn
  depends_on = [aws_lambda_permission.compact]
}

# The next run takes over from one that failed or was throttled.
resource "aws_lambda_function_event_invoke_config" "compact" {
  function_name                = module.function["compactor"].name
  maximum_retry_attempts       = 0
  maximum_event_age_in_seconds = 300
}
