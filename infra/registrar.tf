# The function that keeps Glue in step with the bucket, and the queue that makes it run one at a time.

locals {
  registrar_timeout_seconds = 300

  registrar = {
    memory_mb       = 256
    timeout_seconds = local.registrar_timeout_seconds
    allow = [
      {
        Action   = ["s3:ListBucket"]
        Resource = distinct(concat([local.bucket_arn], formatlist("arn:${local.partition}:s3:::%s", values(local.adopted)[*].bucket)))
      },
      { Action = ["s3:GetObject"], Resource = ["${local.objects}state/*"] },
      { Action = ["s3:PutObject"], Resource = ["${local.objects}state/*/glue.json"] },
      {
        Action = [
          "glue:BatchCreatePartition", "glue:BatchDeletePartition", "glue:BatchUpdatePartition", "glue:CreateTable",
          "glue:GetPartitions", "glue:GetTable", "glue:UpdatePartition", "glue:UpdateTable",
        ]
        # Not the tables by name: a source that has left the config keeps its data, and so its tables.
        Resource = concat(local.glue_parents, ["${local.glue_table}*"])
      },
      {
        Action   = ["sqs:DeleteMessage", "sqs:GetQueueAttributes", "sqs:ReceiveMessage"]
        Resource = [aws_sqs_queue.registrar.arn]
      },
    ]
  }

  # What to watch, by bucket. The lake's has a key that no bucket can have, as its name may not be known yet.
  watched = merge(
    {
      _lake = {
        bucket = local.bucket
        keys = concat(
          [{ prefix = "${local.prefix}raw/" }, { wildcard = "${local.prefix}state/*/manifest.json" }],
          distinct([for name, root in local.adopted_roots : { prefix = local.adopted[name].prefix } if root.bucket == null]),
        )
      }
    },
    {
      for bucket, keys in { for root in local.adopted_roots : root.bucket => { prefix = root.folder }... if root.bucket != null } :
      bucket => { bucket = bucket, keys = distinct(keys) }
    },
  )

  registrar_rules = merge(aws_cloudwatch_event_rule.objects, { _reconcile = aws_cloudwatch_event_rule.reconcile })
}

resource "aws_sqs_queue" "dead_letters" {
  name                      = "${local.name}-registrar-dead-letters.fifo"
  fifo_queue                = true
  message_retention_seconds = 14 * 24 * 3600
  kms_master_key_id         = var.kms_key_arn
  sqs_managed_sse_enabled   = var.kms_key_arn == null ? true : null
}

resource "aws_sqs_queue" "registrar" {
  name       = "${local.name}-registrar.fifo"
  fifo_queue = true

  # EventBridge sends no id, and delivers nothing without this.
  content_based_deduplication = true

  # A failed message holds up all others for this long, so it is not the usual six timeouts.
  visibility_timeout_seconds = local.registrar_timeout_seconds + 60

  kms_master_key_id       = var.kms_key_arn
  sqs_managed_sse_enabled = var.kms_key_arn == null ? true : null
  redrive_policy          = jsonencode({ deadLetterTargetArn = aws_sqs_queue.dead_letters.arn, maxReceiveCount = 5 })
}

resource "aws_sqs_queue_policy" "registrar" {
  queue_url = aws_sqs_queue.registrar.url
  policy = jsonencode({
    Version = "2012-10-17"
    Statement = [{
      Effect    = "Allow"
      Principal = { Service = "events.amazonaws.com" }
      Action    = "sqs:SendMessage"
      Resource  = aws_sqs_queue.registrar.arn
      Condition = { ArnEquals = { "aws:SourceArn" = [for rule in local.registrar_rules : rule.arn] } }
    }]
  })
}

resource "aws_cloudwatch_event_rule" "objects" {
  for_each    = local.watched
  name        = "${local.name}-objects${each.key == "_lake" ? "" : "-${substr(sha1(each.key), 0, 8)}"}"
  description = "New objects in ${each.value.bucket}"
  event_pattern = jsonencode({
    source      = ["aws.s3"]
    detail-type = ["Object Created"]
    detail      = { bucket = { name = [each.value.bucket] }, object = { key = each.value.keys } }
  })
}

resource "aws_cloudwatch_event_rule" "reconcile" {
  name                = "${local.name}-reconcile"
  description         = "Makes up for lost events"
  schedule_expression = "rate(1 hour)"
}

resource "aws_cloudwatch_event_target" "registrar" {
  for_each = local.registrar_rules
  rule     = each.value.name
  arn      = aws_sqs_queue.registrar.arn

  # Lambda works on one batch of a group at a time. Glue has no other lock.
  sqs_target {
    message_group_id = "registrar"
  }

  depends_on = [aws_sqs_queue_policy.registrar]
}

resource "aws_lambda_event_source_mapping" "registrar" {
  function_name           = module.function["registrar"].arn
  event_source_arn        = aws_sqs_queue.registrar.arn
  batch_size              = 10
  function_response_types = ["ReportBatchItemFailures"]
  depends_on              = [aws_glue_catalog_database.this]
}
