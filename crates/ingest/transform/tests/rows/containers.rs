use serde_json::json;

use crate::text::TRACES;
use crate::{expect, expect_pairs, messages};

pub(crate) fn docker(stream: &str, log: &str) -> String {
    format!(r#"{{"log":{},"stream":"{stream}","time":"2026-01-01T00:00:00Z"}}"#, json!(log)) + "\n"
}

#[test]
fn the_line_inside_is_parsed() {
    expect_pairs(
        "docker",
        r#"
        {"log":"plain\n","stream":"stderr","attrs":{"tag":"web"},"time":"2026-01-01T00:00:00.123456789Z"}
        {"ts":"2026-01-01T00:00:00.123Z","ts_ns":456789,"message":"plain","fields":{"stream":"stderr","tag":"web"}}
        {"log":"{\"level\":\"warn\",\"ts\":1767225600,\"msg\":\"m\"}\n","stream":"stdout","time":"2026-01-01T00:00:01Z"}
        {"ts":"2026-01-01T00:00:00.000Z","level":"warn","message":"m","fields":{"stream":"stdout","container_time":"2026-01-01T00:00:01Z"}}
        2026-01-01T00:00:00.5Z stdout F 2026-01-01 09:00:00,500 INFO in the container's own zone
        {"ts":"2026-01-01T00:00:00.500Z","level":"info","message":"in the container's own zone","fields":{"stream":"stdout"}}
        {"stream":"stdout","time":"2026-01-01T00:00:00Z","log":"keys in another order\n"}
        {"ts":"2026-01-01T00:00:00.000Z","message":"keys in another order","fields":{"stream":"stdout"}}
    "#,
    );
    expect(
        "",
        r#"2026-01-01T00:00:00Z {"msg":"with --timestamps"}"#,
        r#"{"ts":"2026-01-01T00:00:00.000Z","message":"with --timestamps"}"#,
    );
    expect("", r#"web-1  | {"msg":"m"}"#, r#"{"service":"web-1","message":"m"}"#);
}

#[test]
fn pieces_are_rejoined_for_each_stream() {
    let pieces = [docker("stdout", "ab"), docker("stderr", "E\n"), docker("stdout", "cd\n")];
    assert_eq!(messages("", pieces.concat()), ["abcd", "E"]);
    let spaced = r#"{"log": "ab", "stream": "stdout"}{"stream": "stdout", "log": "cd\n"}"#;
    assert_eq!(messages("", spaced), ["abcd"]);
    let cri = "2026-01-01T00:00:00Z stdout P ab \n2026-01-01T00:00:00Z stderr F E\n2026-01-01T00:00:00Z stdout F cd";
    assert_eq!(messages("format: docker", cri), ["ab cd", "E"]);

    let long = json!({"msg": "é".repeat(20_000)}).to_string() + "\n";
    let chars: Vec<char> = long.chars().collect();
    let pieces: String =
        chars.chunks(8192).map(|piece| docker("stdout", &String::from_iter(piece))).collect();
    assert_eq!(messages("", pieces), ["é".repeat(20_000)]);
}

#[test]
fn a_character_cut_between_pieces_is_whole_again() {
    let cri = b"2026-01-01T00:00:00Z stdout P a\xF0\x9F\n2026-01-01T00:00:00Z stdout F \x98\x80b\n";
    assert_eq!(messages("", cri), ["a😀b"]);
}

#[test]
fn lines_whose_newline_an_agent_stripped_stay_apart() {
    assert_eq!(messages("", docker("stdout", "a") + &docker("stdout", "b")), ["a", "b"]);
}

#[test]
fn a_stack_trace_is_joined_across_the_other_streams_lines() {
    for trace in [TRACES[0], TRACES[2], TRACES[4]] {
        let lines =
            trace.lines().map(|line| docker("stderr", &format!("{line}\n")) + &docker("stdout", "tick\n"));
        let found = messages("", lines.collect::<String>());
        assert_eq!((found[0].as_str(), found.len()), (trace, 1 + trace.lines().count()));
    }
}
