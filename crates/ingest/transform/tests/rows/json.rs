use crate::{expect, expect_pairs};

#[test]
fn common_loggers_need_no_settings() {
    let found = r#""ts":"2026-01-01T00:00:00.500Z","level":"warn","message":"m""#;
    for (logger, line, rest) in [
        ("zap", r#"{"level":"warn","ts":1767225600.5,"msg":"m"}"#, ""),
        ("logrus", r#"{"level":"warning","msg":"m","time":"2026-01-01T01:00:00.5+01:00"}"#, ""),
        ("slog", r#"{"time":"2026-01-01T00:00:00.5Z","level":"WARN","msg":"m"}"#, ""),
        ("pino", r#"{"level":40,"time":1767225600500,"hostname":"h","msg":"m"}"#, r#","host":"h""#),
        (
            "bunyan",
            r#"{"name":"s","pid":1,"level":40,"msg":"m","time":"2026-01-01T00:00:00.5Z","v":0}"#,
            r#","service":"s","fields":{"pid":"1","v":"0"}"#,
        ),
        ("Serilog compact", r#"{"@t":"2026-01-01T00:00:00.5000000Z","@mt":"m","@l":"Warning"}"#, ""),
        (
            "Serilog",
            r#"{"Timestamp":"2026-01-01T00:00:00.5+00:00","Level":"Warning","MessageTemplate":"t","RenderedMessage":"m"}"#,
            r#","fields":{"MessageTemplate":"t"}"#,
        ),
        (
            "Python",
            r#"{"asctime":"2026-01-01 00:00:00,500","name":"root","levelname":"WARNING","message":"m"}"#,
            r#","fields":{"name":"root"}"#,
        ),
        ("Python's record", r#"{"created":1767225600.5,"levelno":30,"msg":"m"}"#, ""),
        ("structlog", r#"{"event":"m","level":"warning","timestamp":"2026-01-01T00:00:00.5Z"}"#, ""),
        (
            "ECS",
            r#"{"@timestamp":"2026-01-01T00:00:00.5Z","log.level":"warn","message":"m","host":{"name":"h"},"service":{"name":"s"}}"#,
            r#","host":"h","service":"s""#,
        ),
        (
            "OpenTelemetry",
            r#"{"timeUnixNano":"1767225600500000000","severityNumber":14,"body":{"stringValue":"m"}}"#,
            "",
        ),
        (
            "journald",
            r#"{"__REALTIME_TIMESTAMP":"1767225600500000","PRIORITY":"4","_HOSTNAME":"h","SYSLOG_IDENTIFIER":"s","MESSAGE":[109]}"#,
            r#","host":"h","service":"s""#,
        ),
        (
            "MongoDB",
            r#"{"t":{"$date":"2025-12-31T20:00:00.500-04:00"},"s":"W", "c":"NET","msg":"m"}"#,
            r#","fields":{"c":"NET"}"#,
        ),
        (
            "Google Cloud",
            r#"{"timestamp":"2026-01-01T00:00:00.5Z","severity":"WARNING","jsonPayload":{"message":"m"}}"#,
            "",
        ),
        (
            "Google's agent",
            r#"{"timestamp":{"seconds":1767225600,"nanos":500000000},"severity":"WARNING","message":"m"}"#,
            "",
        ),
        (
            "Log4j 2",
            r#"{"instant":{"epochSecond":1767225600,"nanoOfSecond":500000000},"level":"WARN","message":"m"}"#,
            "",
        ),
        ("GELF", r#"{"host":"h","short_message":"m","timestamp":1767225600.5,"level":4}"#, r#","host":"h""#),
    ] {
        expect(&format!("format: json # {logger}"), line, &format!("{{{found}{rest}}}"));
    }
}

#[test]
fn nothing_in_an_object_is_discarded() {
    expect_pairs(
        "json",
        r#"
        {"a":1,"a":2,"a":{"b":3},"a.b":4,"Env":"x","env":"y"}
        {"fields":{"a":"1","a_2":"2","a.b":"3","a.b_2":"4","Env":"x","env":"y"}}
        {"msg":"first","msg":"second","message":{"not":"text"},"level":"loud","host":7,"s":"I","name":"n"}
        {"message":"first","fields":{"msg":"second","message.not":"text","level":"loud","host":"7","s":"I","name":"n"}}
        {"big":123456789012345678901234567890,"exact":0.10,"e":1E400,"nan":NaN,"t":true,"none":null,"list":[1, {"a":"]"}],"empty":{},"":""}
        {"fields":{"big":"123456789012345678901234567890","exact":"0.10","e":"1E400","nan":"NaN","t":"true","list":"[1, {\"a\":\"]\"}]","empty":"{}","":""}}
        {"half":"x\ud83d","low":"\ude00y","whole":"\ud83d\ude00","nginx":"\x22","tab":"a⇥b"}
        {"fields":{"half":"x\ufffd","low":"\ufffdy","whole":"😀","nginx":"\\x22","tab":"a\tb"}}
    "#,
    );
}

#[test]
fn chosen_objects_stay_json_and_constants_are_added() {
    expect(
        "keep_as_json: [a.b]\nfields: {env: live, shard: 07, service: s}",
        r#"{"a":{"b":{"c":1},"d":{"e":2}},"env":"own"}"#,
        r#"{"service":"s","fields":{"a.b":"{\"c\":1}","a.d.e":"2","env":"live","env_2":"own","shard":"07"}}"#,
    );
}

#[test]
fn cloudtrail_gives_a_row_for_each_record() {
    expect_pairs(
        "cloudtrail",
        r#"
        {"Records":[{"eventVersion":"1.09","eventTime":"2026-01-01T00:00:00Z","eventSource":"s3.amazonaws.com","userIdentity":{"type":"Root"},"requestParameters":{"a":{"b":1}},"responseElements":null},{"eventVersion":"1.09"}]}
        {"ts":"2026-01-01T00:00:00.000Z","service":"s3.amazonaws.com","fields":{"eventVersion":"1.09","userIdentity.type":"Root","requestParameters":"{\"a\":{\"b\":1}}"}} {"fields":{"eventVersion":"1.09"}}
    "#,
    );
    expect("format: cloudtrail", r#"{"Records":[]}"#, "");
    expect(
        "",
        r#"{"Records":[{"a":1}],"requestParameters":{"b":2}}"#,
        r#"{"fields":{"Records":"[{\"a\":1}]","requestParameters.b":"2"}}"#,
    );
}

#[test]
fn an_opentelemetry_export_gives_a_row_for_each_record() {
    expect_pairs(
        "json",
        r#"
        {"resourceLogs":[{"resource":{"attributes":[{"key":"service.name","value":{"stringValue":"s"}}]},"scopeLogs":[{"scope":{},"logRecords":[{"timeUnixNano":"1767225600000000001","severityText":"WARN","body":{"stringValue":"m"},"attributes":[{"key":"n","value":{"intValue":"3"}},{"key":"l","value":{"arrayValue":{"values":[{"boolValue":true}]}}}],"traceId":""},{"body":{"stringValue":"n"}}]}]}]}
        {"ts":"2026-01-01T00:00:00.000Z","ts_ns":1,"service":"s","level":"warn","message":"m","fields":{"attributes.n":"3","attributes.l":"[true]"}} {"service":"s","message":"n"}
    "#,
    );
}

#[test]
fn the_line_inside_an_agents_object_is_parsed() {
    expect_pairs(
        "json",
        r#"
        {"time":"1767225600.5","event":{"line":"hi","source":"stdout"}}{"event":"bye"}
        {"ts":"2026-01-01T00:00:00.500Z","message":"hi","fields":{"event.source":"stdout"}} {"message":"bye"}
        {"container_name":"/a","log":"{\"level\":\"warn\",\"msg\":\"FireLens\"}"}
        {"level":"warn","message":"FireLens","fields":{"container_name":"/a"}}
    "#,
    );
}
