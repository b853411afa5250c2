"""What dashboards and investigations ask, in Silt's pipes and in each peer's SQL.

The SQL reads `logs`, which is already cut to the query's time. It gives times as Unix milliseconds.
"""

from dataclasses import dataclass
from datetime import timedelta

from bench.search.lakes import DAY, HOUR, MINUTE

# The sample's fields. A column has its field's name, with `_` for a dot.
BUILT_IN = ["host", "service", "level", "message"]
FIELDS = [
    "duration_ms",
    "user",
    "client_ip",
    "request_id",
    "error",
    "http.method",
    "http.path",
    "http.status",
    "db.table",
    "db.rows",
    "order.cents",
    "order.items",
]
WHOLE_ROW = ["ts", *BUILT_IN, *FIELDS]


def column(field: str) -> str:
    return '"' + field.replace(".", "_") + '"'


TEXT_COLUMNS = [column(field) for field in BUILT_IN + FIELDS]


@dataclass(frozen=True)
class Query:
    name: str
    title: str
    # How far back it looks. None is the whole lake.
    window: timedelta | None
    silt: str
    # Silt's names for what the SQL selects, in the same order.
    columns: list[str]
    # None where the peers have nothing like it.
    duckdb: str | None = None
    clickhouse: str | None = None
    # The column by which the answer is sorted, largest first, and then cut.
    ranked_by: str | None = None
    # For a percentile, DuckDB's SQL for each group's exact values just below and just above it.
    bounds: str | None = None


def _anywhere(text: str) -> str:
    return " OR ".join(f"{name} LIKE '%{text}%'" for name in TEXT_COLUMNS)


def _duckdb_bin(minutes: int) -> str:
    return f"epoch_ms(ts) // {minutes * 60_000} * {minutes * 60_000}"


def _clickhouse_bin(minutes: int) -> str:
    return f"toUnixTimestamp(toStartOfInterval(ts, INTERVAL {minutes} MINUTE)) * 1000"


DUCKDB_ROWS = f"SELECT epoch_ms(ts), {', '.join(TEXT_COLUMNS)} FROM logs"
CLICKHOUSE_ROWS = f"SELECT toUnixTimestamp64Milli(ts), {', '.join(TEXT_COLUMNS)} FROM logs"
ENDPOINTS = "http_path IN ('/api/cart', '/api/checkout')"
TOP_HOSTS = "SELECT host, count(*) AS n FROM logs GROUP BY 1 ORDER BY n DESC LIMIT 10"
ERRORS = (
    "SELECT service, http_path, count(*) AS n FROM logs WHERE level = 'error' AND http_path IS NOT NULL "
    "GROUP BY 1, 2 ORDER BY n DESC LIMIT 20"
)
SUBSTRING = f"SELECT count(*) FROM logs WHERE {_anywhere('c0ffe')}"

NEWEST = Query(
    "newest",
    "The newest 100 rows",
    HOUR,
    silt="| limit 100",
    columns=WHOLE_ROW,
    duckdb=f"{DUCKDB_ROWS} ORDER BY ts DESC LIMIT 100",
    clickhouse=f"{CLICKHOUSE_ROWS} ORDER BY ts DESC LIMIT 100",
    ranked_by="ts",
)
PANEL = Query(
    "panel",
    "Warnings and errors by minute and service",
    15 * MINUTE,
    silt="level>=warn | stats count() by bin(1m), service",
    columns=["ts", "service", "count"],
    duckdb=f"SELECT {_duckdb_bin(1)}, service, count(*) FROM logs "
    "WHERE level IN ('warn', 'error', 'critical') GROUP BY 1, 2 ORDER BY 1",
    clickhouse=f"SELECT {_clickhouse_bin(1)}, service, count(*) FROM logs "
    "WHERE level IN ('warn', 'error', 'critical') GROUP BY 1, 2 ORDER BY 1",
)


def queries(rare_word: str) -> list[Query]:
    return [
        Query(
            "histogram",
            "A histogram by level",
            None,
            silt="| stats count() by bin(1h), level",
            columns=["ts", "level", "count"],
            duckdb=f"SELECT {_duckdb_bin(60)}, level, count(*) FROM logs GROUP BY 1, 2 ORDER BY 1",
            clickhouse=f"SELECT {_clickhouse_bin(60)}, level, count(*) FROM logs GROUP BY 1, 2 ORDER BY 1",
        ),
        Query(
            "hosts",
            "The top ten hosts",
            DAY,
            silt="| top 10 host",
            columns=["host", "count"],
            duckdb=TOP_HOSTS,
            clickhouse=TOP_HOSTS,
            ranked_by="count",
        ),
        Query(
            "errors",
            "Errors by service and path",
            DAY,
            silt="level=error http.path:* | top 20 service, http.path",
            columns=["service", "http.path", "count"],
            duckdb=ERRORS,
            clickhouse=ERRORS,
            ranked_by="count",
        ),
        Query(
            "p95",
            "p95 by hour, for the cart and the checkout",
            DAY,
            silt='http.path="/api/cart" OR http.path="/api/checkout" '
            "| stats p95(duration_ms) as slow by bin(1h), http.path",
            columns=["ts", "http.path", "slow"],
            duckdb=f"SELECT {_duckdb_bin(60)}, http_path, quantile_disc(duration_ms::DOUBLE, 0.95) "
            f"FROM logs WHERE {ENDPOINTS} GROUP BY 1, 2 ORDER BY 1",
            clickhouse=f"SELECT {_clickhouse_bin(60)}, http_path, quantileExact(0.95)(toFloat64(duration_ms)) "
            f"FROM logs WHERE {ENDPOINTS} GROUP BY 1, 2 ORDER BY 1",
            bounds="SELECT hour, http_path, sorted[1 + floor(0.95 * (len(sorted) - 1))::INT], "
            "sorted[1 + ceil(0.95 * (len(sorted) - 1))::INT] "
            f"FROM (SELECT {_duckdb_bin(60)} AS hour, http_path, list_sort(list(duration_ms::DOUBLE)) AS sorted "
            f"FROM logs WHERE {ENDPOINTS} GROUP BY 1, 2)",
        ),
        Query(
            "5xx",
            "The share of 5xx by service",
            DAY,
            silt="http.status:* | stats count() as requests, count() if (http.status>=500) as failed by service "
            "| eval percent = 100.0 * failed / requests",
            columns=["service", "requests", "failed", "percent"],
            duckdb="SELECT service, count(*) AS requests, count(*) FILTER (http_status::INT >= 500) AS failed, "
            "100.0 * failed / requests FROM logs WHERE http_status IS NOT NULL GROUP BY 1",
            clickhouse="SELECT service, count(*) AS requests, countIf(toInt32(http_status) >= 500) AS failed, "
            "100.0 * failed / requests FROM logs WHERE http_status IS NOT NULL GROUP BY 1",
        ),
        Query(
            "users",
            "Distinct users by service",
            None,
            silt="| stats distinct(user) as users by service",
            columns=["service", "users"],
            duckdb='SELECT service, count(DISTINCT "user") FROM logs GROUP BY 1',
            clickhouse='SELECT service, uniqExact("user") FROM logs GROUP BY 1',
        ),
        Query(
            "tables",
            "Rows read and mean time by table",
            DAY,
            silt="db.table:* | stats sum(db.rows) as total, avg(duration_ms) as mean by db.table",
            columns=["db.table", "total", "mean"],
            duckdb="SELECT db_table, sum(db_rows::BIGINT), avg(duration_ms::DOUBLE) FROM logs "
            "WHERE db_table IS NOT NULL GROUP BY 1",
            clickhouse="SELECT db_table, sum(toInt64(db_rows)), avg(toFloat64(duration_ms)) FROM logs "
            "WHERE db_table IS NOT NULL GROUP BY 1",
        ),
        Query(
            "parse",
            "A count by a number in the message",
            DAY,
            silt='message:"upstream call failed" | parse "after <tries> tries" | stats count() by tries',
            columns=["tries", "count"],
            duckdb="SELECT regexp_extract(message, 'after (.*?) tries', 1), count(*) FROM logs "
            "WHERE message LIKE '%upstream call failed%' GROUP BY 1",
            clickhouse="SELECT extract(message, 'after (.*?) tries'), count(*) FROM logs "
            "WHERE message LIKE '%upstream call failed%' GROUP BY 1",
        ),
        Query(
            "slowest",
            "The slowest ten requests",
            DAY,
            silt="http.path:* | sort duration_ms desc | limit 10 | fields ts, http.path, duration_ms, request_id",
            columns=["ts", "http.path", "duration_ms", "request_id"],
            duckdb="SELECT epoch_ms(ts), http_path, duration_ms, request_id FROM logs "
            "WHERE http_path IS NOT NULL ORDER BY duration_ms::DOUBLE DESC LIMIT 10",
            clickhouse="SELECT toUnixTimestamp64Milli(ts), http_path, duration_ms, request_id FROM logs "
            "WHERE http_path IS NOT NULL ORDER BY toFloat64(duration_ms) DESC LIMIT 10",
            ranked_by="duration_ms",
        ),
        Query(
            "word",
            "A rare word, anywhere",
            None,
            silt=rare_word,
            columns=WHOLE_ROW,
            duckdb=f"{DUCKDB_ROWS} WHERE {_anywhere(rare_word)}",
            clickhouse=f"{CLICKHOUSE_ROWS} WHERE {_anywhere(rare_word)}",
        ),
        Query(
            "request",
            "One request, by its id",
            None,
            silt=f"request_id={rare_word}",
            columns=WHOLE_ROW,
            duckdb=f"{DUCKDB_ROWS} WHERE request_id = '{rare_word}'",
            clickhouse=f"{CLICKHOUSE_ROWS} WHERE request_id = '{rare_word}'",
        ),
        Query(
            "substring",
            "Count a substring, anywhere",
            None,
            silt="*c0ffe* | stats count()",
            columns=["count"],
            duckdb=SUBSTRING,
            clickhouse=SUBSTRING,
        ),
        NEWEST,
        PANEL,
        Query(
            "patterns", "Patterns of warnings and errors", DAY, "level>=warn | patterns", ["pattern", "count"]
        ),
    ]
