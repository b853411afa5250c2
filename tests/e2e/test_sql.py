"""`silt sql`, against a stand-in that keeps Athena's states and paging. moto's Athena has neither."""

import json
import signal
import subprocess
import threading
from contextlib import contextmanager

from rig.aws import Aws
from rig.http import Reply, serve

COLUMNS = [{"Name": "who", "Type": "varchar"}, {"Name": "n", "Type": "bigint"}]
ROWS = [["who", "n"], ['a,"b"\x1b', "9007199254740993"], [None, "2"]] + [["c", "3"]] * 1200


@contextmanager
def athena(lake, *states, rows=ROWS):
    """Yields the calls made. The query goes through `states` and stays in the last."""
    calls, states, polled = [], list(states), threading.Event()

    def answer(request):
        action, body = request.headers["X-Amz-Target"].split(".")[1], json.loads(request.body)
        calls.append((action, body))
        reply = {"QueryExecutionId": "q1"}
        if action == "GetQueryExecution":
            polled.set()
            status = {
                "State": states.pop(0) if len(states) > 1 else states[0],
                "StateChangeReason": "no such column",
            }
            reply = {"QueryExecution": {"Status": status, "Statistics": {"DataScannedInBytes": 2**40}}}
        elif action == "GetQueryResults":
            start = int(body.get("NextToken", 0))
            end = start + min(body["MaxResults"], 1000)
            page = [
                {"Data": [{} if value is None else {"VarCharValue": value} for value in row]}
                for row in rows[start:end]
            ]
            reply = {"ResultSet": {"Rows": page, "ResultSetMetadata": {"ColumnInfo": COLUMNS}}}
            reply |= {"NextToken": str(end)} if end < len(rows) else {}
        return Reply(200, json.dumps(reply).encode())

    lake.name = "my-lake"
    lake.configure()
    with serve(answer) as address:
        lake.env |= Aws(f"http://{address}").env
        yield calls, polled


def test_a_query_is_waited_for_paged_and_priced(local):
    with athena(local, "QUEUED", "RUNNING", "SUCCEEDED") as (calls, _):
        process = local.start("sql", "--format", "json", "SELECT 1", stdout=-1, stderr=-1, text=True)
        out, errors = process.communicate()
        csv, table = (
            local.silt("sql", "--format", "csv", "-", stdin="SELECT 2"),
            local.silt("sql", "SELECT 3"),
        )
    start = calls[0][1]
    assert (start["WorkGroup"], start["QueryExecutionContext"], start["QueryString"]) == (
        "my-lake",
        {"Database": "my_lake"},
        "SELECT 1",
    )
    assert [json.loads(line) for line in out.splitlines()] == [
        {"who": who, "n": int(n)} for who, n in ROWS[1:]
    ]
    assert "1,202 rows" in errors and "scanned 1.1 TB for $5.00" in errors
    assert csv.startswith('who,n\n"a,""b""\x1b",9007199254740993\n,2\n') and csv.count("\n") == len(ROWS)
    assert 'a,"b"\\u001b' in table and "NULL" in table and table.count(" c ") == 1200


def test_a_failure_gives_athenas_reason(local):
    with athena(local, "FAILED"):
        assert "the query failed: no such column" in local.silt("sql", "SELECT x", status=1)


def test_ctrl_c_cancels_the_query(local):
    with athena(local, "RUNNING") as (calls, polled):
        process = local.start("sql", "SELECT 1", stderr=subprocess.DEVNULL)
        assert polled.wait(60)
        process.send_signal(signal.SIGINT)
        assert process.wait() == 130
    assert ("StopQueryExecution", {"QueryExecutionId": "q1"}) in calls


def test_a_spreadsheet_opens_csv_as_text(local):
    cells = ["=1+1", "+A1", "-2+3", "@SUM(A1)", "\t=1", "-5", "-", "a=b"]
    with athena(local, "SUCCEEDED", rows=[ROWS[0]] + [[cell, "-1"] for cell in cells]):
        lines = local.silt("sql", "--format", "csv", "SELECT 1").splitlines()[1:]
    assert lines == [f"'{cell},-1" for cell in cells[:5]] + [f"{cell},-1" for cell in cells[5:]]
