use silt_transform::{Output, Place, Seq};

use crate::{expect, identities, messages, output, place, rows_of, source};

#[test]
fn objects_are_found_glued_pretty_or_listed() {
    let rows = r#"{"fields":{"m":"a}{b"}} {"fields":{"m":"[1,\"c d\"]"}}"#;
    for input in [
        r#"{"m":"a}{b"}{"m":[1,"c d"]}"#,
        "{\n \"m\": \"a}{b\"\n}\n{\r\n\"m\": [\r\n1,\r\n\"c d\"\r\n]\r\n}",
        "[\n  {\"m\": \"a}{b\"},\n  {\"m\": [1,\"c d\"]}\n]\n",
        "\x1e{\"m\":\"a}{b\"}\n\x1e{\"m\":[1,\"c d\"]}\n",
    ] {
        expect("format: json", input, rows);
        expect("", input, rows);
    }
}

#[test]
fn a_broken_object_is_a_row_and_spoils_no_neighbour() {
    for (broken, separator) in
        [(r#"{"m":"cu"#, "\n"), (r#"{"m":"#, "\n"), (r#"{"m":01}"#, ""), ("{\n  \"m\": oops\n}", "\n")]
    {
        let rows = rows_of(&output("", [r#"{"msg":"a"}"#, broken, r#"{"msg":"b"}"#, broken].join(separator)));
        assert_eq!(rows.iter().map(|row| &row["message"]).collect::<Vec<_>>(), ["a", broken, "b", broken]);
        assert_eq!(
            rows.iter().map(|row| row["parse_error"].is_string()).collect::<Vec<_>>(),
            [false, true, false, true]
        );
    }
    expect(
        "format: json",
        "{\"a\":1} tail\n[1]",
        r#"{"fields":{"a":"1"}} {"message":"tail","parse_error":"not a JSON object"} {"message":"[1]","parse_error":"not a JSON object"}"#,
    );
}

#[test]
fn marks_padding_and_bad_bytes_spoil_no_neighbour() {
    let input = b"\xEF\xBB\xBF{\"msg\":\"a\"}\r\n\r\n \t\n\0\0\0caf\xE9 ok\0\0\n\xEF\xBB\xBF<14>b\r\n\xFF\xFE\n{\"msg\":\"\xC3\"}\x1a";
    assert_eq!(messages("", input), ["a", "caf\u{fffd} ok", "b", "\u{fffd}\u{fffd}", "\u{fffd}"]);
    assert_eq!(messages("", "a\rb\r"), ["a", "b"]);
    assert_eq!(messages("", "10%\r20%\n"), ["10%\r20%"]);
}

#[test]
fn events_are_numbered_by_line_and_never_alike() {
    let numbers = |out: &Output| identities(out).into_iter().map(|(_, seq)| seq).collect::<Vec<_>>();
    let mut out = Output::default();
    assert_eq!(source("").text(b"a\n\nb\n\tc\n{}{}{}\nd\n\n\n\n\n", &place(Seq::Lines(10)), &mut out), 20);
    assert_eq!(numbers(&out), [10, 12, 14, 15, 16, 17]);
    assert_eq!(source("").text(b"{}{}", &place(Seq::Lines(0)), &mut out), 2);

    let mut out = Output::default();
    source("").record(b"a\na\na", &place(Seq::Fixed(7)), &mut out);
    assert_eq!(identities(&out), [("o".into(), 7), ("o#1".into(), 7), ("o#2".into(), 7)]);
}

#[test]
fn the_senders_host_is_a_default_and_its_fields_are_added() {
    let mut out = Output::default();
    let fields = [("role".to_owned(), "ecs".to_owned())];
    source("").record(
        b"a\n{\"host\":\"own\"}",
        &Place { host: Some("h"), fields: &fields, ..place(Seq::Lines(0)) },
        &mut out,
    );
    let rows = rows_of(&out);
    assert_eq!([&rows[0]["host"], &rows[1]["host"], &rows[1]["fields"]["role"]], ["h", "own", "ecs"]);
}

#[test]
fn a_cut_is_near_the_end_or_absent() {
    let cut = |text: &str| source("").safe_cut(text.as_bytes());
    for event in [
        "one line\n",
        "{\"glued\":\"}{\"}",
        "{\n\"a\":\n{\"b\":1}\n}\n",
        "e\n\tat f\n",
        "a\r",
        "  {\"listed\":1},\n",
    ] {
        let text = event.repeat(20_000);
        assert!(text.len() - cut(&text).unwrap() <= 2 * event.len(), "{event}");
    }
    for unfinished in ["", "no newline", "a\n\tb\n", "{\n\"a\":1,\n\"b\":2,\n", "<Event>\n<System>\nx\n"] {
        assert_eq!(cut(unfinished), None, "{unfinished}");
    }
}
