mock_provider "aws" {
  mock_data "aws_caller_identity" { defaults = { account_id = "111111111111" } }
  mock_data "aws_partition" { defaults = { partition = "aws" } }
  mock_data "aws_region" { defaults = { region = "eu-west-1" } }
  mock_resource "aws_iam_role" { defaults = { arn = "arn:aws:iam::111111111111:role/mock" } }
  mock_resource "aws_lambda_function" { defaults = { arn = "arn:aws:lambda:eu-west-1:111111111111:function:mock" } }
  mock_resource "aws_lambda_layer_version" { defaults = { arn = "arn:aws:lambda:eu-west-1:111111111111:layer:mock:1" } }
  mock_resource "aws_cloudwatch_event_rule" { defaults = { arn = "arn:aws:events:eu-west-1:111111111111:rule/mock" } }
  mock_resource "aws_sqs_queue" { defaults = { arn = "arn:aws:sqs:eu-west-1:111111111111:mock.fifo" } }
}

variables {
  config_file = "tests/configs/everything.yaml"
}

run "sources_and_tables" {
  command = plan

  assert {
    condition     = output.lake == "s3://silt-my-lake-111111111111-eu-west-1" && output.database == "my_lake" && output.workgroup == "my-lake"
    error_message = "The names are not those that the silt command expects."
  }

  assert {
    condition     = toset(data.archive_file.config.source[*].filename) == toset(["silt/silt.yaml", "silt/rules/app.vrl"])
    error_message = "The layer must hold the config and its VRL file."
  }

  assert {
    condition = {
      for name, stream in aws_kinesis_firehose_delivery_stream.this :
      name => [length(stream.kinesis_source_configuration), length(stream.server_side_encryption), stream.extended_s3_configuration[0].s3_backup_mode]
    } == { bare = [0, 1, "Disabled"], app = [0, 1, "Enabled"], app-audit = [1, 0, "Disabled"] }
    error_message = "A stream is encrypted unless it reads Kinesis, and is backed up only when asked."
  }

  assert {
    condition = { for filter in aws_cloudwatch_log_subscription_filter.this : filter.log_group_name => filter.destination_arn } == {
      "/ecs/web"                    = "arn:aws:firehose:eu-west-1:111111111111:deliverystream/my-lake-app"
      "/aws/lambda/my-lake-billing" = "arn:aws:firehose:eu-west-1:111111111111:deliverystream/my-lake-app"
      "/ecs/audit"                  = "arn:aws:kinesis:eu-west-1:111111111111:stream/audit"
    }
    error_message = "A log group must go to the stream that takes puts for its source."
  }

  assert {
    condition = { for rule in aws_cloudwatch_event_rule.objects : jsondecode(rule.event_pattern).detail.bucket.name[0] => jsondecode(rule.event_pattern).detail.object.key } == {
      silt-my-lake-111111111111-eu-west-1 = [{ prefix = "raw/" }, { wildcard = "state/*/manifest.json" }, { prefix = "docker/" }]
      old-logs                            = [{ prefix = "web/" }]
    }
    error_message = "The registrar must hear of raw objects, manifests and adopted data, and nothing else."
  }

  assert {
    condition     = [for target in aws_cloudwatch_event_target.registrar : target.sqs_target[0].message_group_id] == ["registrar", "registrar", "registrar"]
    error_message = "Two message groups would let two registrars run at once."
  }

  assert {
    condition     = contains(flatten(module.function["registrar"].grants[*].Resource), "arn:aws:s3:::old-logs")
    error_message = "The registrar cannot list the adopted bucket."
  }

  assert {
    condition     = length(regexall("audit|bare|docker", aws_iam_policy.reader["app"].policy)) + length(regexall("audit|bare", aws_iam_policy.writer["app"].policy)) == 0
    error_message = "A source's policy reaches another source."
  }

  assert {
    condition     = length(module.trusted_writer_role) + length(aws_cloudwatch_log_destination.this) == 0
    error_message = "Other accounts can write although none is trusted."
  }

  assert {
    condition     = aws_athena_workgroup.this.configuration[0].enforce_workgroup_configuration && aws_athena_workgroup.this.configuration[0].bytes_scanned_cutoff_per_query == 107374182400
    error_message = "Queries are not limited to 100 GB."
  }
}

run "alarms" {
  command = plan
  variables { alarm_topic_arn = "arn:aws:sns:eu-west-1:111111111111:pager" }

  assert {
    condition = toset(keys(aws_cloudwatch_metric_alarm.this)) == toset(concat(
      [for pair in setproduct(["backlog", "quarantine", "throttled", "delivery"], ["bare", "app", "app-audit"]) : join("-", pair)],
      formatlist("errors-%s", keys(module.function)),
      ["silent-app", "silent-app-audit", "dead-letters"],
    ))
    error_message = "An alarm is missing or was not asked for."
  }

  assert {
    condition     = alltrue([for alarm in aws_cloudwatch_metric_alarm.this : alarm.alarm_actions == toset([var.alarm_topic_arn])])
    error_message = "An alarm does not reach the topic."
  }

  assert {
    condition = [
      for name in ["silent-app", "silent-app-audit", "backlog-app"] :
      [for setting in ["period", "evaluation_periods", "treat_missing_data"] : aws_cloudwatch_metric_alarm.this[name][setting]]
    ] == [[60, 30, "breaching"], [3600, 49, "breaching"], [900, 2, "breaching"]]
    error_message = "Silence, of a source or of the compactor, must raise an alarm."
  }
}

run "a_key_covers_everything_and_trusted_accounts_can_write" {
  command = plan
  variables {
    kms_key_arn      = "arn:aws:kms:eu-west-1:111111111111:key/1234"
    trusted_accounts = ["222222222222"]
  }

  assert {
    condition = toset([
      aws_sqs_queue.registrar.kms_master_key_id,
      aws_sqs_queue.dead_letters.kms_master_key_id,
      aws_cloudwatch_log_group.firehose.kms_key_id,
      aws_kinesis_firehose_delivery_stream.this["app"].server_side_encryption[0].key_arn,
      aws_kinesis_firehose_delivery_stream.this["app"].extended_s3_configuration[0].kms_key_arn,
      aws_kinesis_firehose_delivery_stream.this["app"].extended_s3_configuration[0].s3_backup_configuration[0].kms_key_arn,
      aws_athena_workgroup.this.configuration[0].result_configuration[0].encryption_configuration[0].kms_key_arn,
    ]) == toset([var.kms_key_arn])
    error_message = "Something is stored without the key."
  }

  assert {
    condition = alltrue([
      for grants in concat(
        [for role in concat(values(module.function), [module.firehose_role], module.subscription_role, module.trusted_writer_role) : role.grants],
        [for policy in concat(values(aws_iam_policy.reader), values(aws_iam_policy.writer)) : jsondecode(policy.policy).Statement],
      ) : contains(flatten(grants[*].Resource), var.kms_key_arn)
    ])
    error_message = "A role or policy cannot use the key."
  }

  assert {
    condition     = contains(keys(aws_cloudwatch_metric_alarm.this), "undelivered-events")
    error_message = "A key that EventBridge may not use would go unnoticed."
  }

  assert {
    condition = [
      for policy in aws_cloudwatch_log_destination_policy.this : jsondecode(policy.access_policy).Statement[0].Principal.AWS
    ] == [["222222222222"], ["222222222222"], ["222222222222"]]
    error_message = "The trusted account, and no other, may subscribe to each source."
  }

  assert {
    condition     = length(setsubtract(values(local.inlets), flatten(module.trusted_writer_role[0].grants[*].Resource))) == 0
    error_message = "The trusted account cannot put records to every source."
  }
}

run "silts_own_log_group_cannot_be_subscribed" {
  command = plan
  variables { config_file = "tests/configs/loop.yaml" }
  plan_options { target = [data.archive_file.config] }
  expect_failures = [data.archive_file.config]
}
