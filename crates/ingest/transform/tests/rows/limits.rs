use silt_transform::limits::{MAX_EVENT_BYTES, MAX_UNPACKED_BYTES};
use silt_transform::{Output, Seq};

use crate::{batch, gzip, messages, output, place, rows_of, source};

#[test]
fn a_record_past_a_limit_is_quarantined_with_the_cause() {
    let layers = |count| (0..count).fold(b"x".to_vec(), |data, _| gzip(data));
    assert_eq!(messages("", layers(4)), ["x"]);
    let bomb = gzip(vec![b' '; 1 << 20]).repeat((MAX_UNPACKED_BYTES >> 20) + 1);
    let wide = format!("fields: {{pad: {}}}", "x".repeat(100_000));
    for (settings, record, cause) in
        [("", layers(5), "4 layers"), ("", bomb, "64 MiB"), (&wide, b"a\n".repeat(3000), "256 MiB")]
    {
        let out = output(settings, &record);
        assert_eq!((out.counts.rows, out.json.len(), out.rejected.len()), (0, 0, 1));
        assert!(out.rejected[0].reason.contains(cause) && out.rejected[0].data == record);
    }
}

#[test]
fn an_event_past_a_limit_is_quarantined_and_its_neighbours_are_not() {
    let nested = |depth| format!("{}1{}", r#"{"a":"#.repeat(depth), "}".repeat(depth));
    assert_eq!(output("", nested(200)).counts.rows, 1);
    for (event, cause) in [
        (nested(100_000), "nested"),
        (format!(r#"{{"a":{}{}}}"#, "[".repeat(100_000), "]".repeat(100_000)), "nested"),
        (format!("<Event>{}</Event>", "<a>".repeat(100_000)), "nested"),
        (format!("{{{}\"z\":1}}", r#""a":1,"#.repeat(10_000)), "10000 fields"),
        ("a=1 ".repeat(10_001), "10000 fields"),
        (format!(r#"{{"{}":{{{}"z":1}}}}"#, "n".repeat(100_000), r#""a":1,"#.repeat(100)), "field names"),
    ] {
        let out = output("", format!("before\n{event}\nafter\n"));
        let [rejected] = &out.rejected[..] else { panic!("{cause}: {} rejected", out.rejected.len()) };
        assert!(rejected.reason.contains(cause), "{}", rejected.reason);
        assert!(
            rejected.data == event.as_bytes()
                && rejected.seq == 1
                && !rejected.has_row
                && out.counts.rows == 2
        );
    }
}

#[test]
fn a_huge_event_is_cut_and_kept_whole() {
    let event = format!(r#"{{"time":1767225600,"msg":"{}","user":"ana"}}"#, "é".repeat(MAX_EVENT_BYTES));
    let out = output("", &event);
    let row = &rows_of(&out)[0];
    assert!((MAX_EVENT_BYTES - 2000..MAX_EVENT_BYTES).contains(&out.json.len()));
    assert_eq!([&row["ts"], &row["fields"]["user"]], ["2026-01-01T00:00:00.000Z", "ana"]);
    assert!(
        row["parse_error"].is_string() && out.rejected[0].has_row && out.rejected[0].data == event.as_bytes()
    );
}

#[test]
fn a_quarantined_cloudwatch_event_is_a_batch_of_its_own() {
    let out = output("", batch(&["fine", &"a=1 ".repeat(10_001)]));
    let again = rows_of(&output("format: text", &out.rejected[0].data));
    assert_eq!((again.len(), &again[0]["origin"]), (1, &rows_of(&out)[0]["origin"]));
    assert!(again[0]["seq"] == 11 && again[0]["fields"]["log_group"] == "g");
}

#[test]
fn a_batch_in_a_file_cannot_multiply_its_header_without_bound() {
    let header = "x".repeat(1 << 20);
    let events = [r#"{"message":""}"#; 1000].join(",");
    for batch in [
        format!(r#"{{"logGroup":"{header}","logEvents":[{events}]}}"#),
        format!(
            r#"{{"resourceLogs":[{{"schemaUrl":"{header}","scopeLogs":[{{"logRecords":[{events}]}}]}}]}}"#
        ),
    ] {
        let mut out = Output::default();
        source("").text(batch.as_bytes(), &place(Seq::Lines(0)), &mut out);
        assert!(out.counts.rows == 1 && out.rejected[0].data == batch.as_bytes());
    }
}

#[test]
fn a_compressing_output_can_take_back_rows_that_it_has_compressed() {
    let transformer = crate::source("");
    let place = crate::place(silt_transform::Seq::Lines(0));
    let mut out = silt_transform::Output::compressing();
    transformer.text(b"kept\n", &place, &mut out);
    let kept = out.json.clone();
    let mark = out.mark();
    transformer.text(&b"a\n".repeat(500_000), &place, &mut out);
    assert!(out.json_bytes() > 40 << 20 && out.json.len() < 32 << 20);
    out.rewind(mark);
    assert_eq!((out.take_compressed().len(), out.counts.rows, out.json), (0, 1, kept));
}
