"""What is deleted, and what never is. These run last, since they age and then destroy the example."""

import json
import os
import re
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
import yaml
from botocore.exceptions import ClientError

from rig.conda import CHECKOUT
from stack.deployment import FUNCTIONS_DIR
from stack.events import day, line


def test_make_deploy_asks_before_a_retention_that_would_delete_something(example, tmp_path):
    tofu = example.deployment.tofu
    example.put("apps", [line(900, "a backfill")])
    example.fire("compact")
    key = "state/apps/manifest.json"
    stored = example.s3.get_object(Bucket=example.bucket, Key=key)["Body"].read()
    aged = json.loads(stored)
    earlier = (datetime.now(UTC) - timedelta(days=100)).isoformat()
    aged["partitions"][day(900)] |= dict.fromkeys(["first_write", "last_append"], earlier)
    config = yaml.safe_load(example.deployment.config.read_text())
    config["sources"]["apps"]["retention"] = {"delete_after_days": 12}
    (tmp_path / "silt.yaml").write_text(yaml.safe_dump(config))

    def check(config, *settings):
        places = [f"STACK_TOFU=tofu -chdir={tofu.directory}", f"LAMBDA_DIR={FUNCTIONS_DIR}"]
        places += [f"TARGET={Path(os.environ['SILT_BIN_DIR']).parent}", f"CONFIG={config}"]
        return tofu.run("make", "-C", str(CHECKOUT), "check-retention", *places, *settings)

    example.s3.put_object(Bucket=example.bucket, Key=key, Body=json.dumps(aged))
    assert "deletes nothing" in check(example.deployment.config)
    with pytest.raises(RuntimeError, match="from 730 to 12, which deletes 1 day: 1 row"):
        check(tmp_path / "silt.yaml")
    assert "deletes 1 day" in check(tmp_path / "silt.yaml", "SHORTEN_RETENTION=yes")
    example.s3.put_object(Bucket=example.bucket, Key=key, Body=stored)


def test_over_time_the_compactor_seals_collects_and_retires_within_its_role(example, engine):
    def run_after(days):
        example.skip_ahead(days)
        for _ in range(2):
            example.fire("compact")

    for batch in range(2):
        example.put("linux", [f"<14>1 - web{batch} sshd - - - line {n}".encode() for n in range(10)])
        example.fire("compact")

    for days in [2, 5, 6]:
        run_after(days)
    assert example.keys("raw/linux/") == [] and len(example.keys("tables/linux/")) == 1
    assert engine.query("acme", "SELECT count(*) FROM linux WHERE message LIKE 'line %'").rows == [[20]]

    run_after(days=122)
    assert engine.query("acme", "SELECT count(*) FROM linux").rows == [[0]]
    run_after(days=124)
    assert len(example.keys("tables/linux/")) == 1, "an expired day can come back for three days"
    run_after(days=126)
    assert example.keys("tables/linux/") == []


def test_removing_a_source_deletes_its_stream_and_rules_but_no_storage(example, tmp_path):
    config = yaml.safe_load(example.deployment.config.read_text())
    del config["sources"]["linux"]
    (tmp_path / "silt.yaml").write_text(yaml.safe_dump(config))
    changes = example.deployment.tofu.plan("-refresh=false", f"-var=config_file={tmp_path}/silt.yaml")

    assert {change["type"] for change in changes if "delete" in change["change"]["actions"]} == {
        "aws_athena_named_query",
        "aws_cloudwatch_log_stream",
        "aws_cloudwatch_metric_alarm",
        "aws_iam_policy",
        "aws_kinesis_firehose_delivery_stream",
        "aws_lambda_layer_version",
    }
    after = {change["address"]: change["change"]["after"] for change in changes}
    rules = after["module.silt.aws_s3_bucket_lifecycle_configuration.this[0]"]["rule"]
    assert rules and not any("linux" in rule["filter"][0]["prefix"] for rule in rules)
    for job in example.functions:
        assert f'module.silt.module.function["{job}"].aws_lambda_function.this' in after, (
            "it keeps the old config"
        )


def test_destroy_never_deletes_logs(example):
    example.put("active-directory", [line(1, "kept")])
    logs, tofu = example.keys(), example.deployment.tofu

    # The provider waits two minutes for each queue that it deletes.
    # moto cannot delete a saved query.
    addresses = tofu.run("tofu", "state", "list").splitlines()
    tofu.run("tofu", "state", "rm", *(name for name in addresses if re.search("aws_sqs_|named_query", name)))

    # As `make destroy` does.
    destroy = ["tofu", "destroy", "-auto-approve", "-refresh=false", "-parallelism=30"]
    tofu.run(*destroy, "-exclude=module.silt.module.bucket")
    left = [address for address in tofu.run("tofu", "state", "list").splitlines() if ".data." not in address]
    assert left and all(address.startswith("module.silt.module.bucket") for address in left)
    with pytest.raises(ClientError, match="NoSuchLifecycleConfiguration"):
        example.s3.get_bucket_lifecycle_configuration(Bucket=example.bucket)

    with pytest.raises(RuntimeError, match="BucketNotEmpty"):
        tofu.run(*destroy)
    assert logs and example.keys() == logs
