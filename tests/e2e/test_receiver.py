"""The receiver's real binary, on requests, Kafka batches and objects."""

import base64
import gzip
import json
import random
from urllib.parse import quote_plus

import pytest

from e2e import receiving
from e2e.lake import ARRIVAL, metrics, sample
from e2e.receiving import OLD_TOKEN, TOKEN
from e2e.sending import messages, wait_for
from rig.http import Reply, serve
from rig.runtime import FunctionError

OK = (200, 0)


@pytest.fixture
def receiver(on_s3):
    with receiving.receiver(on_s3) as receiver:
        yield receiver


def glued(*events):
    return "".join(map(json.dumps, events)).encode()


def test_dockers_events_are_unwrapped_joined_and_parsed(receiver):
    def docker(line, stream="stdout"):
        event = {"line": line, "source": stream, "tag": "web", "attrs": {"team": "pay"}}
        return {"event": event, "time": "1767225600.500000", "host": "task-1"}

    assert receiver.send(None, "/services/collector/event/1.0", auth=None, method="OPTIONS")[0] == 200
    body = glued(
        docker('{"level":"warn","msg":"slow","ms":1.10}'),
        docker("ERROR boom", "stderr"),
        docker({"msg": "as json"}),
        docker("\tat a.B.c(B.java:1)", "stderr"),
        docker("x" * 16_384),
        docker("y"),
        {"event": "bye"},
    )
    assert receiver.send(gzip.compress(body), headers={"Content-Encoding": "gzip"}) == OK
    rows = receiver.rows()
    assert messages(rows) == ["slow", "boom\n\tat a.B.c(B.java:1)", "as json", "x" * 16_384 + "y", "bye"]
    assert (rows[0]["ts"], rows[0]["host"], rows[0]["level"]) == (
        "2026-01-01T00:00:00.500Z",
        "task-1",
        "warn",
    )
    assert rows[0]["fields"] == {"ms": "1.10", "stream": "stdout", "tag": "web", "team": "pay"}
    assert [row.get("ts_guessed") for row in rows] == [None] * 4 + [True]


def test_other_shapes_keep_their_time_and_fields(receiver):
    body = glued(
        {"event": "user=ann msg=hello", "time": 1767225600123, "sourcetype": "kv", "fields": {"zone": "a"}},
        {"event": {"log": '{"msg":"nested"}', "pod": "p"}, "time": 1767225600.25},
        {"event": {"msg": "own time", "time": "2026-01-01T05:00:00Z"}},
        {"event": "two\nlines"},
        {"event": {"line": 42, "msg": "not docker"}},
    )
    assert receiver.send(body + b'{"event":"half \\ud83d caf\xe9"}', "/services/collector?index=main") == OK
    rows = receiver.rows()
    assert messages(rows) == [
        "hello",
        "nested",
        "own time",
        "two\nlines",
        "not docker",
        "half \ufffd caf\ufffd",
    ]
    assert [row["ts"][11:] for row in rows[:3]] == ["00:00:00.123Z", "00:00:00.250Z", "05:00:00.000Z"]
    assert rows[0]["fields"] == {"index": "main", "sourcetype": "kv", "zone": "a", "user": "ann"}


def test_plain_lines_and_equal_requests_are_all_distinct_rows(receiver):
    line = b'{"time":"2026-01-01T00:00:00Z","msg":"same"}\n'
    basic = "Basic " + base64.b64encode(f"x:{TOKEN}".encode()).decode()
    assert receiver.send(line * 2, "/", f"Bearer {OLD_TOKEN}") == receiver.send(line * 2, "/", basic) == OK
    assert (
        receiver.send(gzip.compress(sample("json", 20_000)), "/services/collector/raw?host=h&source=a+b")
        == OK
    )
    rows = receiver.rows()
    assert len({(row["origin"], row["seq"]) for row in rows}) == len(rows) == 20_004
    assert rows[-1]["fields"]["source"] == "a b"


def test_refusals_have_splunks_codes_and_store_nothing(receiver):
    event = b'{"event":"x"}'
    assert receiver.send(None, "/services/collector/health/1.0", method="GET") == (200, 17)
    for auth, expected in [
        (None, (401, 2)),
        ("Splunk", (401, 2)),
        (TOKEN, (401, 3)),
        (f"Splunk {TOKEN}x", (403, 4)),
    ]:
        assert receiver.send(event, auth=auth) == expected
    for body, code in [
        (b" ", 5),
        (b"text", 6),
        (gzip.compress(event)[:-9], 6),
        (b"{}", 12),
        (b'{"event":""}', 13),
    ]:
        assert receiver.send(body) == (400, code)
    assert receiver.send(gzip.compress(event), "/", headers={"Content-Type": "text/plain"}) == (400, 6)
    assert receiver.send(gzip.compress(bytes(1 << 20)) * 129)[0] == 413
    assert (receiver.send(event, "/elsewhere")[0], receiver.send(None, method="GET")[0]) == (404, 405)
    assert not receiver.firehose.requests


def test_a_bad_event_among_good_ones_is_kept_as_it_came(receiver):
    assert (
        receiver.send(b'{"event":"a"}{"msg":"no event"}{"event":oops}{"event":""}{"event":"b"}{"event":"cu')
        == OK
    )
    assert messages(receiver.rows()) == ["a", "no event", '{"event":oops}', "b", '{"event":"cu']


def test_success_means_that_firehose_has_it(receiver):
    receiver.firehose.refuse = lambda request, _: request < 2
    assert receiver.send(b'{"event":"throttled"}') == OK
    receiver.firehose.outage = (400, "AccessDeniedException")
    assert receiver.send(b'{"event":"refused"}') == (503, 9)
    assert messages(receiver.rows()) == ["throttled"]


def test_a_new_token_opens_its_source_and_the_one_it_replaces_stops(receiver):
    assert receiver.send(b"before", "/") == OK
    secrets, new = receiver.lake.aws.client("secretsmanager"), "other-0123456789abcdef"
    secrets.put_secret_value(SecretId=f"silt/{receiver.lake.name}/app/tokens", SecretString=TOKEN)
    secrets.put_secret_value(SecretId=f"silt/{receiver.lake.name}/other/tokens", SecretString=new)
    wait_for(lambda: receiver.send(b"after", "/", f"Splunk {new}") == OK)
    assert receiver.send(b"revoked", "/", f"Splunk {OLD_TOKEN}") == (403, 4)
    assert (messages(receiver.rows()), messages(receiver.rows("other"))) == (["before"], ["after"])


def test_a_deleted_secret_closes_its_source_though_it_can_still_be_restored(receiver):
    assert receiver.send(b"before", "/") == OK
    secrets = receiver.lake.aws.client("secretsmanager")
    secrets.delete_secret(SecretId=f"silt/{receiver.lake.name}/app/tokens", RecoveryWindowInDays=7)
    # An unknown token makes the receiver read the secrets again.
    unknown = "Splunk unknown-0123456789abcdef"
    wait_for(lambda: receiver.send(b"guess", "/", unknown) == receiver.send(b"after", "/") == (403, 4))


def test_unreadable_tokens_ask_the_client_to_come_back(on_s3):
    with serve(lambda _: Reply(400, b'{"__type":"AccessDeniedException"}')) as address:
        env = {"AWS_ENDPOINT_URL_SECRETS_MANAGER": f"http://{address}"}
        with receiving.receiver(on_s3, env) as receiver:
            assert receiver.send(b'{"event":"x"}') == (503, 9)


def test_a_kafka_batch_is_acknowledged_once_delivered_and_a_replay_gives_the_same_rows(receiver):
    values = [b"same\nsame", None, b"\x00\xff\xfe binary", gzip.compress(b"zipped"), b"\x1f\x8b broken"]
    records = [
        {"topic": "logs", "partition": 3, "offset": offset, "timestamp": ARRIVAL, "headers": [{"h": [255]}]}
        | ({"value": base64.b64encode(value).decode()} if value else {"key": "aw=="})
        for offset, value in enumerate(values, 40)
    ]

    def batch(records, **cluster):
        own = {"eventSource": "SelfManagedKafka", "bootstrapServers": "b2:9092,b1:9092"}
        return (cluster or own) | {"records": {"logs-3": records}}

    receiver.firehose.outage = (400, "ResourceNotFoundException")
    with pytest.raises(FunctionError, match="did not take"):
        receiver.function.invoke(batch(records))
    receiver.firehose.outage = None
    for part in [records, records[:1], records[1:2], records[2:]]:
        receiver.function.invoke(batch(part))
    rows = receiver.rows()
    assert rows[:4] == rows[4:] and rows[0] != rows[1] and receiver.lake.keys("quarantine/app/")
    assert [(row["seq"], row["message"][-6:]) for row in rows[1:4]] == [
        (40, "same"),
        (42, "binary"),
        (43, "zipped"),
    ]

    arn = "arn:aws:kafka:us-east-1:123456789012:cluster/main/1a"
    receiver.function.invoke(
        batch([records[3] | {"timestamp": -1}], eventSource="aws:kafka", eventSourceArn=arn)
    )
    assert messages(receiver.rows("other")) == ["zipped"]


def test_a_gzipped_kafka_value_larger_than_a_firehose_record_keeps_every_line(receiver):
    chance = random.Random(1)
    lines = [f"token {chance.randbytes(500).hex()}" for _ in range(2500)]
    value = base64.b64encode(gzip.compress("\n".join(lines).encode())).decode()
    record = {"topic": "logs", "partition": 0, "offset": 1, "timestamp": ARRIVAL, "value": value}
    event = {
        "eventSource": "SelfManagedKafka",
        "bootstrapServers": "b1:9092",
        "records": {"logs-0": [record]},
    }
    receiver.function.invoke(event)
    assert sorted(messages(receiver.rows())) == sorted(lines)


def test_objects_are_ingested_once_however_they_are_announced(on_s3):
    lake, key = on_s3, "in/dt=1/a b+c.log.gz"
    lake.configure(f"sources: {{app: {{receive: {{buckets: ['s3://{lake.name}']}}}}}}")
    objects = {
        key: gzip.compress(b"same\nsame\n"),
        "in/bad.gz": gzip.compress(b"cut")[:-6],
        "in/CloudTrail-Digest/d": b"x",
    }
    for name, body in objects.items():
        lake.s3.put_object(Bucket=lake.name, Key=name, Body=body)

    def direct(key):
        place = {"bucket": {"name": lake.name}, "object": {"key": quote_plus(key, "/")}}
        return {"Records": [{"eventSource": "aws:s3", "eventName": "ObjectCreated:Put", "s3": place}]}

    detail = {"bucket": {"name": lake.name}, "object": {"key": key}}
    bridged = {"source": "aws.s3", "detail-type": "Object Created", "detail": detail}
    notice = {"Type": "Notification", "Message": json.dumps(direct(key))}
    bodies = [
        bridged,
        notice,
        direct("in/bad.gz"),
        {"Event": "s3:TestEvent"},
        direct("in/CloudTrail-Digest/d"),
    ]
    queued = [
        {"eventSource": "aws:sqs", "messageId": str(at), "body": json.dumps(body)}
        for at, body in enumerate(bodies)
    ]
    with lake.function("receiver") as receiver:
        assert receiver.invoke({"Records": queued}) == {"batchItemFailures": [{"itemIdentifier": "2"}]}
        receiver.invoke({"Records": [{"EventSource": "aws:sns", "Sns": notice}]})
        receiver.invoke(direct(f"lake/{lake.keys('raw/')[0]}"))
        assert metrics(receiver)[0]["Rows"] >= 2
    assert "already ingested" in lake.silt("ingest", "--source", "app", f"s3://{lake.name}/{key}")
    lake.silt("compact")
    assert lake.query("SELECT seq, message FROM logs ORDER BY seq") == [(1, "same"), (2, "same")]
    assert lake.s3.get_object(Bucket=lake.name, Key=key)["Body"].read() == objects[key]


def test_a_request_sent_again_gives_equal_rows_only_if_its_times_are_precise(receiver):
    bodies = {
        "precise": glued(*({"event": "precise", "time": f"1767225600.{n}"} for n in ["000", "250", "250"])),
        "seconds": glued({"event": "seconds", "time": "1767225600.000"}),
        "mixed": glued({"event": "mixed", "time": 1767225600.25}, {"event": "mixed", "time": 1767225601}),
        "untimed": glued({"event": "untimed"}),
    }
    for body in [*bodies.values()] * 2:
        assert receiver.send(body) == OK
    distinct = {json.dumps(row): row for row in receiver.rows()}.values()
    assert [messages(distinct).count(name) for name in bodies] == [3, 2, 4, 2]
