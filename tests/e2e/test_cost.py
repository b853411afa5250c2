"""`silt cost`, against sums worked out here from AWS's list prices."""

import json
import os
from datetime import UTC, datetime

import pytest

from e2e.lake import sample

DAYS_A_MONTH = 730 / 24


def bills(lake, *options):
    found = json.loads(lake.silt("cost", "--json", *options))
    for bill in (found[name] for name in ["silt", "cloudwatch", "opensearch"]):
        bill |= {line["item"]: line["dollars"] for line in bill["lines"]}
        assert bill["total"] == pytest.approx(sum(line["dollars"] for line in bill["lines"]))
    return found


def with_prices(lake, text):
    (lake.folder / "prices.yaml").write_bytes(text.encode())
    return ["--prices", "prices.yaml"]


def test_a_stated_volume_is_billed_by_line(local):
    prices = with_prices(local, "shipped_share: 0.1\nsealed_share: 0.05\n")
    found = bills(local, "--gb-a-day", "100", "--line-bytes", "256", "--delete-after-days", "30", *prices)
    month = 100 * DAYS_A_MONTH
    assert found["silt"]["Firehose"] == pytest.approx(month * 0.1 * 0.029)
    assert found["silt"]["S3 Standard, tables"] == pytest.approx(100 * 30 * 0.05 * 0.023)
    assert found["silt"]["Athena"] == pytest.approx(month * 0.05 / 1024 * 5)
    # Each line of 256 bytes is billed as 5,120.
    assert found["unpacked_surcharge"] == pytest.approx(month * (20 - 0.1) * 0.029)
    assert found["cloudwatch"]["Ingestion"] == pytest.approx(month * 0.5)
    assert found["opensearch"]["total"] > found["silt"]["total"]


def test_glacier_is_paid_for_ninety_days_however_soon_logs_are_deleted(local):
    def cold(kept):
        options = ["--gb-a-day", "100", "--cold-after-days", "30", "--delete-after-days", str(kept)]
        lines = bills(local, *options)["silt"]["lines"]
        return [line["dollars"] for line in lines if line["item"].startswith("Glacier")]

    assert len(cold(60)) == 2 and sum(cold(60)) == pytest.approx(*cold(120))
    assert cold(210) == pytest.approx([2 * sum(cold(60))])
    assert "minimum" not in local.silt("cost", "--gb-a-day", "100", "--cold-after-days", "300")


def test_a_stray_old_row_does_not_stand_for_the_lake(local):
    local.put_rows(["today"] * 1000, ts=f"{datetime.now(UTC):%FT%TZ}")
    local.silt("compact")
    before = bills(local)["sources"]
    local.put_rows(["stray"])
    local.silt("compact")
    assert bills(local)["sources"] == before


def test_a_lake_is_billed_by_its_own_figures_and_retention(lake):
    lake.configure("sources: {app: {retention: {delete_after_days: 40}}}")
    assert "--gb-a-day" in lake.silt("cost", status=1)
    text = sample("json", 5000)
    lake.silt("ingest", "--source", "app", "--arrival", "2026-01-02T00:00:00Z", "-", stdin=text.decode())
    lake.silt("compact", "--seal")
    app = bills(lake)["sources"]["app"]
    assert app["kept_days"] == 40
    assert app["gb_a_day"] * 2**30 == pytest.approx(len(text), rel=0.25)
    stored = sum(
        os.path.getsize(lake.on_disk(file)) for file in lake.silt("files", "--source", "app").split()
    )
    assert app["gb_a_day"] * 2**30 * app["sealed_share"] == pytest.approx(stored)
    assert "app: " in lake.silt("cost")


def test_the_printed_table_can_be_edited_and_given_back(local):
    table = local.silt("cost", "--print-prices")
    usual = bills(local, "--gb-a-day", "10")
    as_saved_on_windows = "\ufeff" + table.replace("\n", "\r\n")
    assert bills(local, "--gb-a-day", "10", *with_prices(local, as_saved_on_windows)) == usual
    dearer = with_prices(local, table.replace("firehose_per_gb: 0.029", "firehose_per_gb: 0.058"))
    assert bills(local, "--gb-a-day", "10", *dearer)["silt"]["Firehose"] == 2 * usual["silt"]["Firehose"]


@pytest.mark.parametrize(
    ("line", "complaint"),
    [
        ("firehose_per_bg: 1", "firehose_per_gb"),
        ("s3_per_gb_month: -1", "cannot be -1"),
        ("sealed_share: 0", "cannot be 0"),
        ("s3_per_gb_month: 0,023", "line 1"),
    ],
)
def test_a_bad_price_is_named(local, line, complaint):
    error = local.silt("cost", "--gb-a-day", "1", *with_prices(local, line), status=1)
    assert "prices.yaml" in error and complaint in error
