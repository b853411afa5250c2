"""The end of `make demo`: DuckDB, which knows nothing of Silt, reads the files that `silt files` lists."""

import subprocess
import sys
from pathlib import Path

import duckdb

QUERIES = {
    "app": """SELECT service, http_path, count(*) AS failures, round(avg(duration_ms::double)) AS mean_ms
FROM app WHERE http_status >= '500' GROUP BY ALL ORDER BY failures DESC LIMIT 5""",
    "windows": """SELECT targetusername, count(*) AS failed_logons
FROM windows WHERE event_id = 4625 GROUP BY ALL ORDER BY failed_logons DESC""",
    "logs": """SELECT dt, service, level, count(*) AS events, count(parse_error) AS unparsed
FROM logs GROUP BY ALL ORDER BY events DESC LIMIT 10""",
}


def show(silt: str, lake: list[str], source: str) -> None:
    files = subprocess.check_output([silt, "files", "--source", source, *lake], text=True).splitlines()
    table = duckdb.read_parquet(files, hive_partitioning=True, union_by_name=True)
    table.create_view(source)
    print(f"\nThe columns of {source}, with no schema written:\n{', '.join(table.columns)}")
    print(f"\n{QUERIES[source]}")
    print(duckdb.sql(QUERIES[source]))


def main(silt: str, folder: Path) -> None:
    lake = ["--config", str(folder / "silt.yaml"), "--lake", str(folder / "lake")]
    for source in QUERIES:
        if (folder / "lake/tables" / source).exists():
            show(silt, lake, source)
    print(f"The lake is in {folder}. Try: {silt} status {' '.join(lake)}")


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
