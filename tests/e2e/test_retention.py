"""A retention that is too short, and the question that `make deploy` asks first."""

import json
import os
import pty
from datetime import UTC, datetime, timedelta

import pytest


@pytest.fixture
def old_days(local):
    """Three days, the first two of which were written 50 days ago, kept for 120."""
    local.configure("sources: {app: {retention: {delete_after_days: 120}}}")
    for day in "123":
        local.put_rows([f"day {day}"], ts=f"2026-01-0{day}T08:00:00Z")
    local.silt("compact")
    path = local.folder / "lake/state/app/manifest.json"
    manifest = json.loads(path.read_text())
    earlier = (datetime.now(UTC) - timedelta(days=50)).isoformat()
    for day in ["2026-01-01", "2026-01-02"]:
        manifest["partitions"][day] |= dict.fromkeys(["first_write", "last_append"], earlier)
    path.write_text(json.dumps(manifest))
    return local


def test_a_typo_is_undone_by_setting_it_back(old_days):
    lake = old_days
    lake.configure("sources: {app: {retention: {delete_after_days: 12}}}")
    assert "retired 2 days" in lake.silt("compact")
    assert lake.query("SELECT message FROM logs") == [("day 3",)]
    assert json.loads(lake.silt("status", "--json"))["expired"]["days"] == 2
    lake.put_rows(["late"], ts="2026-01-01T09:00:00Z")
    lake.silt("compact")
    lake.configure("sources: {app: {retention: {delete_after_days: 120}}}")
    assert "brought back 2 days" in lake.silt("compact")
    assert sorted(lake.query("SELECT message FROM logs")) == [("day 1",), ("day 2",), ("day 3",), ("late",)]


def test_a_shorter_retention_is_counted_and_asked_about(old_days):
    lake = old_days
    assert "deletes nothing" in lake.silt("retention")
    lake.configure("sources: {app: {retention: {delete_after_days: 12}}}")
    size = sum(map(os.path.getsize, lake.silt("files", "--source", "app").splitlines()[:2]))
    expected = f"from 120 to 12, which deletes 2 days: 2 rows in {size / 1000:.1f} kB"
    assert expected in lake.silt("retention", status=1) and expected in lake.silt("retention", "--yes")
    for answer, status in [(b"y\n", 1), (b"delete\n", 0)]:
        keyboard, terminal = pty.openpty()
        os.write(keyboard, answer)
        assert lake.start("retention", stdin=terminal).wait() == status


def test_a_bucket_that_does_not_exist_yet_has_nothing_to_lose(on_s3):
    on_s3.configure()
    assert "deletes nothing" in on_s3.silt("retention", "--lake", "s3://not-made-yet")
