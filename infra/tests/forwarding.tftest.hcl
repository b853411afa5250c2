mock_provider "aws" {
  mock_data "aws_caller_identity" { defaults = { account_id = "111111111111" } }
  mock_data "aws_partition" { defaults = { partition = "aws" } }
  mock_data "aws_region" { defaults = { region = "eu-west-1" } }
  mock_resource "aws_iam_role" { defaults = { arn = "arn:aws:iam::111111111111:role/mock" } }
  mock_resource "aws_lambda_function" { defaults = { arn = "arn:aws:lambda:eu-west-1:111111111111:function:mock" } }
  mock_resource "aws_lambda_layer_version" { defaults = { arn = "arn:aws:lambda:eu-west-1:111111111111:layer:mock:1" } }
  mock_resource "aws_cloudwatch_event_rule" { defaults = { arn = "arn:aws:events:eu-west-1:111111111111:rule/mock" } }
  mock_resource "aws_sqs_queue" { defaults = { arn = "arn:aws:sqs:eu-west-1:111111111111:mock" } }
}

variables {
  config_file = "tests/configs/forwards.yaml"
}

run "nothing_without_a_target" {
  command = plan
  variables { config_file = "tests/configs/no-sources.yaml" }

  assert {
    condition     = !contains(keys(module.function), "forwarder") && length(aws_opensearch_domain.this) + length(aws_cloudwatch_event_rule.expire_indices) == 0
    error_message = "A lake that forwards nothing must not pay for it."
  }
}

run "a_queue_for_each_target" {
  command = plan

  assert {
    condition = {
      for key, queue in aws_sqs_queue.forward : queue.name => jsondecode(aws_cloudwatch_event_rule.forward[key].event_pattern).detail.object.key[0].prefix
      } == {
      my_lake-forward-app-hot    = "raw/app/"
      my_lake-forward-app-errors = "raw/app/"
      my_lake-forward-app-bus    = "raw/app/"
      my_lake-forward-web-theirs = "raw/web/"
    }
    error_message = "Each queue must have the name that the function expects, and hear of its own source only."
  }

  assert {
    condition = alltrue([
      for mapping in aws_lambda_event_source_mapping.forward :
      contains(mapping.function_response_types, "ReportBatchItemFailures") && mapping.scaling_config[0].maximum_concurrency == 2
    ])
    error_message = "Failed messages must return to their queue, and no target may take all concurrency."
  }

  assert {
    condition = toset(flatten([for grant in module.function["forwarder"].grants : grant.Resource if can(regex("Delete(Object)?$", grant.Action[0]))])) == toset([
      "arn:aws:es:eu-west-1:111111111111:domain/silt-my-lake/silt.my_lake.app.*",
      "arn:aws:es:us-east-1:222222222222:domain/theirs/silt.my_lake.web.*",
    ])
    error_message = "The forwarder may delete its own indices and nothing else."
  }

  assert {
    condition = length(setsubtract([
      "arn:aws:secretsmanager:eu-west-1:111111111111:secret:kafka/silt-??????",
      "arn:aws:logs:eu-west-1:111111111111:log-group:/acme/errors:*",
    ], flatten(module.function["forwarder"].grants[*].Resource))) == 0 && !strcontains(jsonencode(module.function["forwarder"].grants), "quiet")
    error_message = "The forwarder must reach its targets, and no source that has none."
  }

  assert {
    condition     = aws_opensearch_domain.this[0].domain_name == "silt-my-lake" && length(aws_cloudwatch_event_target.expire_indices) == 1
    error_message = "The hot tier needs its domain, and the schedule that empties it."
  }

  assert {
    condition     = length([for name in keys(aws_cloudwatch_metric_alarm.this) : name if startswith(name, "forward-")]) == 12
    error_message = "Each target has three alarms."
  }
}

run "in_a_vpc" {
  command = plan
  variables { forwarder_vpc = { subnet_ids = ["subnet-1"], security_group_ids = ["sg-1"] } }

  assert {
    condition     = [for name, function in module.function : name if contains(flatten(function.grants[*].Action), "ec2:CreateNetworkInterface")] == ["forwarder"]
    error_message = "The forwarder, and only it, joins the VPC."
  }
}

run "a_loop_is_refused" {
  command = plan
  variables { config_file = "tests/configs/forward-loop.yaml" }
  plan_options { target = [data.archive_file.config] }
  expect_failures = [data.archive_file.config]
}
