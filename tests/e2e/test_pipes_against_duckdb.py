"""Seeded random queries, each also written as SQL that DuckDB runs over the events as they were generated."""

import json
import random
import re
import subprocess
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import duckdb
import pytest

from e2e.lake import Lake

SEEDS = range(90)
MINUTE, HOUR, DAY = 60_000, 3_600_000, 86_400_000
MIDNIGHT = 1_767_312_000_000  # 2026-01-02T00:00:00Z
LEVELS = ["debug", "info", "warn", "error"]
# A name that looks like data gets no column.
IN_ATTRS = "quota.2026-01-01"
SETTINGS = """sources:
  app: {columns: {took: double, size: bigint}, keep_as_json: [req]}
  edge:"""
# None is an absent field. `took` and `size` are typed in one source, and `req` is kept as JSON there.
VALUES = {
    "host": ["web-1", "web-2", "web-10", "db", None],
    "service": ["api", "cart", "search", None],
    "level": [*LEVELS, "info", None],
    "status": [200, 200, "200", 404, 500, 503, 99, 1000, "timeout", "-", None],
    "user": ["Ann", "ann", "bob", "zoë", "7", None, None],
    "http.path": ["/", "/api/cart", "/api/cart/items", "/healthz", None],
    "size": [0, 7, -3, 512, 4096, 10**12, "007", 2.5, "big", None],
    "req.region": ["eu", "us", None],
    "req.retry.count": [0, 1, 2, 10, "many", None],
    IN_ATTRS: [1, 20, 3.25, "none", None, None],
}
KEYS = [*VALUES, "source"]
NUMBERS = ["took", "took", "size", "status", "req.retry.count", IN_ATTRS]
COLUMNS = [*KEYS, "took", "id", "message"]


def iso(millis):
    return datetime.fromtimestamp(millis / 1000, UTC).isoformat(timespec="milliseconds")


def make_event(rng, ts, source):
    event = {name: rng.choice(values) for name, values in VALUES.items()}
    took = round(rng.lognormvariate(3, 1.5), 2)
    event["took"] = rng.choice([took] * 6 + [int(took), -took or 1, 1.5, "1.50", "slow", None])
    event["message"] = rng.choice(
        [
            f"Failed password from 10.0.{rng.randrange(3)}.{rng.randrange(4)} port {rng.randrange(1, 30)} ssh",
            f"served in {rng.choice([rng.randrange(200), 'no'])} ms",
            "connection reset by peer",
        ]
    )
    if source == "edge":
        event["user"] = None
    return event | {"ts": ts, "id": f"e{ts - MIDNIGHT + DAY}", "source": source}


def as_logged(event):
    logged = {"time": iso(event["ts"])}
    for name, value in event.items():
        if value is not None and name not in ("ts", "source"):
            *parents, last = name.split(".")
            place = logged
            for parent in parents:
                place = place.setdefault(parent, {})
            place[last] = value
    return json.dumps(logged) + "\n"


@pytest.fixture(scope="module")
def deliveries():
    """Two deliveries. No two events share a time, so that each order has one right answer."""
    rng = random.Random(14)
    # A tally by time is kept only where many rows share each minute.
    minutes = [MIDNIGHT + hour * HOUR + rng.choice([0, 6, 7, 59]) * MINUTE for hour in range(0, 24, 2)]
    day = [minute + 2 * half for minute in minutes for half in rng.sample(range(MINUTE // 2), 1_000)]
    around = [MIDNIGHT + 2 * half + 1 for half in rng.sample(range(-DAY // 4, DAY * 3 // 4), 2_000)]
    first = [make_event(rng, ts, "app") for ts in day] + [make_event(rng, ts, "edge") for ts in around[400:]]
    return first, [make_event(rng, ts, rng.choice(["app", "edge"])) for ts in around[:400]]


@pytest.fixture(scope="module")
def cases(deliveries, tmp_path_factory):
    """Each query, and DuckDB's answer."""
    path = tmp_path_factory.mktemp("oracle") / "events.json"
    events = (event for delivery in deliveries for event in delivery)
    texts = ({name: str(value) for name, value in event.items() if value is not None} for event in events)
    path.write_text("".join(json.dumps(event) + "\n" for event in texts))
    with duckdb.connect() as database:
        types = dict.fromkeys(COLUMNS, "VARCHAR") | {"ts": "BIGINT"}
        database.read_json(str(path), columns=types).create("events")
        database.sql("CREATE MACRO num(text) AS try_cast(text AS DECIMAL(30, 6))")
        queries = [RandomQuery(seed) for seed in SEEDS]
        return [(query, database.sql(query.whole_sql()).fetchall()) for query in queries]


@pytest.fixture(scope="module", params=["raw", "compacted", "sealed"])
def stored(request, deliveries, tmp_path_factory):
    lake = Lake(tmp_path_factory.mktemp(request.param))
    lake.configure(SETTINGS)
    for delivery in deliveries:
        if delivery is deliveries[1] and request.param != "raw":
            lake.silt("compact")
        for source in ["app", "edge"]:
            lines = "".join(as_logged(event) for event in delivery if event["source"] == source)
            lake.silt("ingest", "--source", source, "-", stdin=lines)
    if request.param == "sealed":
        lake.silt("compact", "--seal")
    return lake, request.param


def has_words(words):
    return f"regexp_matches(message, '(?i)\\b{words}\\b')"


TERMS = [
    ("service:API", "service = 'api'"),
    ("service:(cart OR search)", "service IN ('cart', 'search')"),
    ("level>=warn", "level IN ('warn', 'error')"),
    ("level:info", "level = 'info'"),
    ("host:web*", "host LIKE 'web%'"),
    ("host=web-1", "host = 'web-1'"),
    ("source:edge", "source = 'edge'"),
    ("source=app", "source = 'app'"),
    ("user:ann", "lower(\"user\") = 'ann'"),
    ("user=Ann", "\"user\" = 'Ann'"),
    ("user!=bob", "\"user\" IS DISTINCT FROM 'bob'"),
    ("user:*", '"user" IS NOT NULL'),
    ("status >= 500", "num(status) >= 500"),
    ("status:[200 TO 404]", "num(status) BETWEEN 200 AND 404"),
    ("status=200", "status = '200'"),
    ("took>20.5", "num(took) > 20.5"),
    ("took<=1.5", "num(took) <= 1.5"),
    ("took=1.50", "took = '1.50'"),
    ("took:slow", "took = 'slow'"),
    ("size<8", "num(size) < 8"),
    ("size=7", "size = '7'"),
    ("http.path:/api/cart", "\"http.path\" = '/api/cart'"),
    ("http_path:*cart*", "\"http.path\" LIKE '%cart%'"),
    ("req.region:eu", "\"req.region\" = 'eu'"),
    ("req.retry.count>1", 'num("req.retry.count") > 1'),
    (f"{IN_ATTRS}>2", f'num("{IN_ATTRS}") > 2'),
    (f"{IN_ATTRS}:*", f'"{IN_ATTRS}" IS NOT NULL'),
    ("password", has_words("password")),
    ('"reset by"', has_words("reset by")),
    ("message:10.0.1.0/24", "message LIKE '% 10.0.1.%'"),
]
# A pipe, the SQL for each field that it makes, and what those fields are.
MAKERS = [
    (
        'parse "from <ip> port <port> ssh"',
        {
            "ip": ("nullif(regexp_extract(message, 'from (.*) port', 1), '')", "text"),
            "port": ("nullif(regexp_extract(message, 'port (.*) ssh', 1), '')", "text"),
        },
    ),
    (
        r"parse /in (?<wait>\w+) ms/",
        {"wait": (r"nullif(regexp_extract(message, 'in (\w+) ms', 1), '')", "text")},
    ),
    (
        r"parse host /-(?<rack>\d+)/",
        {"rack": (r"nullif(regexp_extract(host, '-(\d+)', 1), '')", "text")},
    ),
    ("eval class = floor(status / 100)", {"class": ("floor(num(status)::DOUBLE / 100)", "number")}),
    (
        "eval score = req.retry.count * 2 + status",
        {"score": ('num("req.retry.count") * 2 + num(status)', "number")},
    ),
    ("eval place = upper(req.region) || host", {"place": ('upper("req.region") || host', "text")}),
    (
        "eval pace = CASE WHEN took > 50 THEN 'slow' ELSE 'fast' END",
        {"pace": ("CASE WHEN num(took) > 50 THEN 'slow' ELSE 'fast' END", "text")},
    ),
]


class RandomQuery:
    """A query and its SQL, built a pipe at a time. In the SQL, `pos` is each row's place in the order."""

    def __init__(self, seed):
        self.rng = rng = random.Random(seed)
        # Each field is text, a level, a time, an exact number, a float or a percentile.
        self.kinds = dict.fromkeys(COLUMNS, "text") | {"level": "level", "ts": "time"}
        self.keys, self.numbers, self.terms = list(KEYS), list(NUMBERS), list(TERMS)
        # Tallies answer only for what looks at one field besides the service and the level.
        self.is_simple = seed % 3 == 0
        if self.is_simple:
            field = rng.choice([*VALUES, *["service", "level", "status", "user", "http.path"] * 4])
            self.keys, self.numbers = ["service", "level", field], [field]
            self.terms = [term for term in TERMS if term[0].startswith(("service", "level", field))]
        is_grouped = self.is_simple or rng.random() < 0.65
        self.back = rng.choice([1, 6, 24]) * HOUR if is_grouped and rng.random() < 0.25 else 0
        self.choose_rows()
        if not self.is_simple:
            self.work_row_by_row()
        if is_grouped:
            self.group()
        else:
            self.list_events()

    def choose_rows(self):
        rng, self.options = self.rng, []
        since, until = 0, 2 * MIDNIGHT
        if self.back or rng.random() < 0.3:
            since = MIDNIGHT + rng.randrange(-4, 20) * HOUR + rng.choice([0, 0, 7 * MINUTE, 12_345])
            until = since + rng.choice([1, 5, 26]) * HOUR
            self.options = ["--since", iso(since), "--until", iso(until)]
        self.text, condition = self.condition() if rng.random() < 0.6 else ("", "true")
        if rng.random() < 0.15:
            self.options += ["--source", "app"]
            condition += " AND source = 'app'"
        periods = [
            f"SELECT *, {bool(back)} AS earlier, ts + {back} AS moved FROM events" for back in {0, self.back}
        ]
        self.sql = (
            f"SELECT *, -ts AS pos FROM ({' UNION ALL '.join(periods)}) "
            f"WHERE moved >= {since} AND moved < {until} AND {condition}"
        )

    def condition(self, depth=2):
        rng = self.rng
        if depth == 0 or rng.random() < 0.55:
            text, sql = rng.choice(self.terms)
            return text, f"coalesce({sql}, false)"
        (left, left_sql), (right, right_sql) = self.condition(depth - 1), self.condition(depth - 1)
        if rng.random() < 0.3:
            return f"{rng.choice(['NOT ', '-', 'not '])}({left})", f"(NOT {left_sql})"
        spelled, operator = rng.choice([("", "AND"), ("and", "AND"), ("OR", "OR"), ("||", "OR")])
        return f"({left} {spelled} {right})", f"({left_sql} {operator} {right_sql})"

    def pipe(self, text, select="*", rest=""):
        self.text += f" | {text}"
        self.sql = f"SELECT {select} FROM ({self.sql}) {rest}"

    def work_row_by_row(self):
        rng = self.rng
        for text, made in rng.sample(MAKERS, rng.choice([0, 1, 1, 2])):
            self.pipe(text, "*, " + ", ".join(f'{sql} AS "{name}"' for name, (sql, _) in made.items()))
            for name, (_, kind) in made.items():
                self.kinds[name] = kind
                self.keys += [name] * 4
                self.numbers += [name] * 2
                self.terms += [
                    (f"{name}:*", f'"{name}" IS NOT NULL'),
                    (f"{name}>4", f'num("{name}") > 4'),
                ] * 4
        if rng.random() < 0.4:
            text, sql = self.condition()
            self.pipe(f"where {text}", rest=f"WHERE {sql}")

    def some(self, names, counts):
        return list(dict.fromkeys(self.rng.choices(names, k=self.rng.choice(counts))))

    def order(self, name, direction="asc"):
        """Numbers come first, then text, and then what is absent, whichever way the sort goes."""
        values = [f'"{name}"']
        if self.kinds[name] == "level":
            values = [f"list_position({LEVELS}, level)"]
        elif self.kinds[name] == "text":
            values.insert(0, f'num("{name}")')
        return ", ".join(f"{value} {direction} NULLS LAST" for value in values)

    def reorder(self, text, order):
        self.pipe(text, f"* REPLACE (row_number() OVER (ORDER BY {order}, pos) AS pos)")

    def sort(self, names):
        keys = [(name, self.rng.choice(["asc", "desc"])) for name in self.some(names, [1, 1, 2])]
        text = ", ".join(f"{name} {direction}" for name, direction in keys)
        self.reorder(f"sort {text}", ", ".join(self.order(*key) for key in keys))

    def limit(self):
        count = self.rng.choice([1, 5, 40, 300])
        self.pipe(f"limit {count}", rest=f"ORDER BY pos LIMIT {count}")

    def dedup(self, names):
        names = self.some(names, [1, 2])
        first = f"row_number() OVER (PARTITION BY {quoted(names)} ORDER BY pos) = 1"
        self.pipe(f"dedup {', '.join(names)}", rest=f"QUALIFY {first}")

    def list_events(self):
        steps = [
            lambda: self.sort([*self.keys, *self.numbers, "ts"]),
            lambda: self.dedup(self.keys),
            self.limit,
        ]
        for step in self.rng.choices(steps, [2, 1, 1], k=self.rng.randint(1, 3)):
            step()
        self.shown = ["id", *self.some([*self.keys, *self.numbers, "ts"], [1, 3])]
        self.pipe(f"fields {', '.join(self.shown)}")

    def function(self):
        """A call, its SQL, which rows it uses, and what it gives."""
        rng = self.rng
        key, number = rng.choice(self.keys), rng.choice(self.numbers)
        percent = rng.choice([0, 50, 90, 95, 99.9, 100])
        nearest_rank = f"greatest(1, ceil(count({{0}}) {{1}} * {round(percent * 10)} / 1000))::INT"
        value = f'num("{number}")'
        calls = [
            ("count()", "count(*) {1}", "*", "number"),
            (f"count({key})", "count({0}) {1}", f'"{key}"', "number"),
            (f"distinct({key})", "count(DISTINCT {0}) {1}", f'"{key}"', "number"),
            (f"min({number})", "min({0}) {1}", value, "number"),
            (f"max({number})", "max({0}) {1}", value, "number"),
        ]
        if not self.is_simple:
            calls += [
                ("distinct(took)", "count(DISTINCT {0}) {1}", "took", "number"),
                (f"sum({number})", "sum({0}) {1}", value, "number"),
                (f"avg({number})", "avg({0}) {1}", value, "float"),
                (
                    f"p{percent}({number})",
                    f"list_sort(list({{0}}) {{1}})[{nearest_rank}]",
                    value,
                    "percentile",
                ),
                (
                    f"first({key})",
                    "arg_min({0}, ts) {1}",
                    f'"{key}"',
                    self.kinds[key].replace("level", "other"),
                ),
                (f"last({number})", "arg_max({0}, ts) {1}", f'"{number}"', self.kinds[number]),
            ]
        return rng.choice(calls)

    def aggregate(self, text, keys, calls):
        """`keys` has the SQL of each key, and `calls` the name, SQL, argument, kind and condition of each."""
        columns = [f'{sql} AS "{name}"' for name, sql in keys.items()]
        self.shown = list(keys)
        for name, sql, argument, kind, condition in calls:
            periods = {name: "NOT earlier"}
            if self.back and kind in ("number", "float", "percentile"):
                periods[f"{name}_before"] = "earlier"
            for column, period in periods.items():
                columns.append(f'{sql.format(argument, f"FILTER ({period} AND {condition})")} AS "{column}"')
                self.kinds[column] = kind
                self.shown.append(column)
        self.pipe(text, ", ".join(columns), "GROUP BY ALL" if keys else "")
        order = ", ".join(self.order(name) for name in sorted(keys, key=lambda name: name != "ts")) or "NULL"
        self.sql = f"SELECT *, row_number() OVER (ORDER BY {order}) AS pos FROM ({self.sql})"

    def group(self):
        rng = self.rng
        if not self.back and not self.is_simple and rng.random() < 0.2:
            rng.choice([self.limit, lambda: self.dedup(self.keys)])()
        if rng.random() < 0.2:
            self.top()
        else:
            self.stats()
        if self.back:
            self.pipe(f"compare {self.back // HOUR}h")
        exact = [name for name in self.shown if self.kinds[name] not in ("float", "percentile", "other")]
        if numbers := [name for name in exact if self.kinds[name] == "number" and rng.random() < 0.15]:
            self.pipe(f"where {numbers[0]} >= 3", rest=f'WHERE "{numbers[0]}" >= 3')
        if exact and rng.random() < 0.4:
            self.sort(exact)
        if exact and rng.random() < 0.1:
            self.dedup(exact)
        if rng.random() < 0.25:
            self.limit()

    def top(self):
        names, count = self.some(self.keys, [1, 2]), self.rng.choice([1, 3, 50])
        keys = {name: f'"{name}"' for name in names}
        self.aggregate(
            f"top {count} {', '.join(names)}", keys, [("count", "count(*) {1}", "*", "number", "true")]
        )
        place = "row_number() OVER (ORDER BY count DESC, pos)"
        self.sql = f"SELECT * REPLACE ({place} AS pos) FROM ({self.sql}) QUALIFY {place} <= {count}"

    def stats(self):
        rng = self.rng
        by = [(name, name, f'"{name}"') for name in self.some(self.keys, [0, 1, 1, 2])]
        if rng.random() < 0.35:
            width, millis = rng.choice([("90s", 90_000), ("15m", 15 * MINUTE), ("1h", HOUR), ("1d", DAY)])
            by.insert(rng.randint(0, len(by)), (f"bin({width})", "ts", f"moved - moved % {millis}"))
        texts, calls = [], []
        for index in range(rng.randint(1, 4)):
            call, sql, argument, kind = self.function()
            text, condition = self.condition(1) if rng.random() < 0.3 else ("", "true")
            texts.append(f"{call}{f' if ({text})' if text else ''} as v{index}")
            calls.append((f"v{index}", sql, argument, kind, condition))
        grouping = f" by {', '.join(text for text, _, _ in by)}" if by else ""
        self.aggregate(f"stats {', '.join(texts)}{grouping}", {name: sql for _, name, sql in by}, calls)

    def whole_sql(self):
        return f"SELECT {quoted(self.shown)} FROM ({self.sql}) ORDER BY pos"

    def difference(self, found, expected):
        """How Silt's rows differ from DuckDB's, if they do."""
        for place, (row, values) in enumerate(zip(found, expected, strict=False)):
            wanted = dict(zip(self.shown, values, strict=True))
            if list(row) != self.shown or not all(agree(self.kinds[n], row[n], wanted[n]) for n in row):
                return f"row {place} is {row}, and not {wanted}"
        return f"{len(found)} rows, and not {len(expected)}" if len(found) != len(expected) else None


def quoted(names):
    return ", ".join(f'"{name}"' for name in names)


def agree(kind, found, expected):
    if found is None or expected is None or kind in ("text", "level", "other"):
        return found == expected
    if kind == "time":
        return datetime.fromisoformat(found) == datetime.fromisoformat(iso(expected))
    tolerance = {"number": 0, "float": 1e-9, "percentile": 0.01}[kind]
    return type(found) in (int, float) and abs(found - float(expected)) <= tolerance * abs(float(expected))


def run(lake, query):
    """The rows and the statistics, or else no rows and the error."""
    arguments = ["search", "--json", "--stats", *query.options, "--", query.text]
    process = lake.start(*arguments, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
    out, errors = process.communicate()
    if process.returncode not in (0, 1):
        return None, errors
    stats = next(json.loads(line) for line in errors.splitlines() if line.startswith("{"))
    return [json.loads(line) for line in out.splitlines()], stats


def test_random_queries_give_duckdbs_answers(stored, cases):
    lake, stage = stored
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda case: run(lake, case[0]), cases))
    wrong = []
    for seed, (query, expected), (found, stats) in zip(SEEDS, cases, results, strict=True):
        if difference := stats if found is None else query.difference(found, expected):
            wrong.append(f"seed {seed}: {' '.join(query.options)} '{query.text}'\n    {difference}")
    assert not wrong, "\n".join(wrong)

    # The answers came by the routes that this stage is here for.
    def used(counter):
        return sum(stats[counter] > 0 for _, stats in results)

    assert (used("raw_objects") > 0) == (stage != "sealed")
    assert (used("row_groups_tallied") >= 5) == (stage != "raw")
    if stage != "raw":
        in_attrs = f"count(*) FILTER (attrs['{IN_ATTRS}'] = '20'), count(*) FILTER (attrs['took'] = '1.50')"
        [(*counts, typed, kept)] = lake.query(f"SELECT {in_attrs}, typeof(max(took)), max(req) FROM logs")
        assert min(counts) > 0 and typed == "DOUBLE" and json.loads(kept)


def test_the_seeds_cover_every_pipe_and_function_and_mostly_find_rows(cases):
    texts = "\n".join(query.text for query, expected in cases if expected)
    pipes = ["where", "parse", "eval", "stats", "top", "sort", "limit", "dedup", "compare", "fields"]
    functions = ["count", "distinct", "sum", "avg", "min", "max", "first", "last", r"p[\d.]+", "bin", "if "]
    wanted = [rf"\| {pipe} " for pipe in pipes] + [rf" {function}\(" for function in functions]
    assert [part for part in wanted if not re.search(part, texts)] == []
    assert sum(len(expected) > 1 for _, expected in cases) > len(cases) / 2
