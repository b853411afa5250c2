# The function behind `silt search --remote`. It costs nothing until it is called.

locals {
  searcher = {
    # Someone is waiting, so it gets the most CPU that a new account allows.
    memory_mb       = 3008
    timeout_seconds = 120
    allow = [
      # So that a missing key is a 404 and not a 403.
      { Action = ["s3:ListBucket"], Resource = [local.bucket_arn] },
      { Action = ["s3:GetObject"], Resource = formatlist("${local.objects}%s/*", ["raw", "state", "tables"]) },
    ]
  }
}

# The function reads any source for whoever invokes it, so no per-source reader may.
resource "aws_iam_policy" "search" {
  name        = "${local.name}-search-${local.region}"
  description = "Searches every source, also through the searcher function"
  policy = jsonencode({
    Version = "2012-10-17"
    Statement = [
      for grant in concat(local.searcher.allow, [
        local.use_key,
        { Action = ["lambda:InvokeFunction"], Resource = [module.function["searcher"].arn] },
      ]) : merge({ Effect = "Allow" }, grant) if length(grant.Resource) > 0
    ]
  })
}
