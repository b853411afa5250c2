# Who may send logs: your own roles, CloudWatch Logs and trusted accounts.

locals {
  # A Firehose stream that reads from Kinesis takes no puts, so its writers put to Kinesis.
  inlets = {
    for name, source in local.sources :
    name => coalesce(source.kinesis_stream_arn, "${local.arn.firehose}:deliverystream/${source.stream}")
  }

  put_actions = {
    firehose = ["firehose:PutRecord", "firehose:PutRecordBatch"]
    kinesis  = ["kinesis:PutRecord", "kinesis:PutRecords"]
  }

  # Firehose checks that the caller, too, may use the stream's key.
  write_everywhere = concat([local.use_key], [
    for service, actions in local.put_actions :
    { Action = actions, Resource = [for arn in local.inlets : arn if split(":", arn)[2] == service] }
  ])

  subscriptions = merge([
    for name, source in local.sources : { for group in source.log_groups : "${name}:${group}" => { source = name, group = group } }
  ]...)

  shares = length(var.trusted_accounts) > 0 && length(local.sources) > 0
}

resource "aws_iam_policy" "writer" {
  for_each    = local.inlets
  name        = "${local.name}-${each.key}-writer-${local.region}"
  description = "Sends logs to the source ${each.key}"
  policy = jsonencode({
    Version = "2012-10-17"
    Statement = [
      for grant in [{ Action = local.put_actions[split(":", each.value)[2]], Resource = [each.value] }, local.use_key] :
      merge({ Effect = "Allow" }, grant) if length(grant.Resource) > 0
    ]
  })
}

module "subscription_role" {
  source = "./modules/role"
  count  = local.shares || length(local.subscriptions) > 0 ? 1 : 0

  name  = "${local.name}-subscriptions"
  allow = local.write_everywhere
  trust = {
    Principal = { Service = "logs.amazonaws.com" }
    Condition = { StringLike = {
      "aws:SourceArn" = formatlist("arn:${local.partition}:logs:${local.region}:%s:*", setunion([local.account], var.trusted_accounts))
    } }
  }
}

# CloudWatch Logs sends a test record when a filter or a destination is made, so the stream comes first.
resource "aws_cloudwatch_log_subscription_filter" "this" {
  for_each        = local.subscriptions
  name            = local.sources[each.value.source].stream
  log_group_name  = each.value.group
  filter_pattern  = ""
  destination_arn = local.inlets[each.value.source]
  role_arn        = module.subscription_role[0].arn
  depends_on      = [aws_kinesis_firehose_delivery_stream.this]
}

resource "aws_cloudwatch_log_destination" "this" {
  for_each   = { for name, source in local.sources : name => source if local.shares }
  name       = each.value.stream
  target_arn = local.inlets[each.key]
  role_arn   = module.subscription_role[0].arn
  depends_on = [aws_kinesis_firehose_delivery_stream.this]
}

resource "aws_cloudwatch_log_destination_policy" "this" {
  for_each         = aws_cloudwatch_log_destination.this
  destination_name = each.value.name
  access_policy = jsonencode({
    Version = "2012-10-17"
    Statement = [{
      Effect = "Allow"
      # Bare ids: this policy refuses an account's ARN.
      Principal = { AWS = var.trusted_accounts }
      Action    = "logs:PutSubscriptionFilter"
      Resource  = each.value.arn
    }]
  })
}

# A stream has no policy of its own, so other accounts put records through this role.
module "trusted_writer_role" {
  source = "./modules/role"
  count  = local.shares ? 1 : 0

  name  = "${local.name}-trusted-writer"
  allow = local.write_everywhere
  trust = { Principal = { AWS = formatlist("arn:${local.partition}:iam::%s:root", var.trusted_accounts) } }
}
