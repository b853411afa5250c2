use silt_transform::{Output, Place, Seq};

use crate::{expect, output, place, rows_of, source, try_source};

#[test]
fn a_missing_year_or_zone_is_settled_by_arrival() {
    for (zone, written, arrival, expected) in [
        ("UTC", "Dec 31 23:59:58", "2026-01-01T00:00:03Z", "2025-12-31T23:59:58"),
        ("UTC", "Jan  1 00:00:02", "2025-12-31T23:59:57Z", "2026-01-01T00:00:02"),
        ("UTC", "Mar 10 10:00:00", "2026-01-02T00:00:00Z", "2025-03-10T10:00:00"),
        ("UTC", "Feb 29 10:00:00", "2026-03-01T00:00:00Z", "2024-02-29T10:00:00"),
        ("Pacific/Auckland", "Jan  1 00:30:00", "2025-12-31T11:30:01Z", "2025-12-31T11:30:00"),
        ("Europe/Berlin", "Oct 26 02:30:00", "2025-10-26T01:30:02Z", "2025-10-26T01:30:00"),
        ("Europe/Berlin", "Oct 26 02:30:00", "2025-10-26T00:30:02Z", "2025-10-26T00:30:00"),
        ("Europe/Berlin", "Mar 30 02:30:00", "2025-03-30T01:30:02Z", "2025-03-30T01:30:00"),
        ("Europe/Berlin", "2025-07-01T10:00:00-04:00", "2025-07-02T00:00:00Z", "2025-07-01T14:00:00"),
    ] {
        let mut out = Output::default();
        let place =
            Place { arrival: arrival.parse().unwrap(), now: Default::default(), ..place(Seq::Lines(0)) };
        source(&format!("timezone: {zone}")).record(
            format!("{written} h p[1]: m").as_bytes(),
            &place,
            &mut out,
        );
        assert_eq!(rows_of(&out)[0]["ts"], format!("{expected}.000Z"), "{written} in {zone}");
    }
}

#[test]
fn every_notation_of_one_instant_agrees() {
    let numbers = "1767225600 1767225600000 1767225600000000 1767225600000000000 1.7672256e9 17672256E+2";
    let texts = [
        "1767225600.000",
        "2026-01-01T00:00:00Z",
        "2026-01-01t00:00z",
        "2026-01-01 05:30:00+05:30",
        "2025-12-31 19:00:00,000 EST",
        "2026/01/01 01:00:00 +01",
        "20260101T000000Z",
        "01/Jan/2026:00:00:00 +0000",
        "01-Jan-2026 00:00:00.000",
        "Thu, 01 Jan 2026 00:00:00 GMT",
        "Thu Jan  1 01:00:00 CET 2026",
        "Jan 1, 2026 12:00:00 AM",
        "1/1/2026 12:00:00 AM",
        "2026-01-01 00:00:00 +0000 UTC m=+0.1",
        "2026-01-01T01:00:00+01:00[Europe/Berlin]",
    ];
    for value in numbers.split(' ').map(str::to_owned).chain(texts.map(|text| format!("{text:?}"))) {
        expect("", format!(r#"{{"time":{value}}}"#), r#"{"ts":"2026-01-01T00:00:00.000Z"}"#);
    }
}

#[test]
fn no_digit_is_rounded() {
    for value in
        ["1767225600.123456789", "1767225600123.456789", "1767225600123456789", "1.767225600123456789e9"]
    {
        expect("", format!(r#"{{"ts":{value}}}"#), r#"{"ts":"2026-01-01T00:00:00.123Z","ts_ns":456789}"#);
    }
}

#[test]
fn a_time_that_cannot_be_right_stays_a_field() {
    for text in [
        "1999-12-31T23:59:59Z",
        "2026-01-03T12:00:01Z",
        "2025-02-30T00:00:00Z",
        "01/02/2025 10:00:00",
        "0.25",
    ] {
        expect("", format!(r#"{{"time":"{text}"}}"#), &format!(r#"{{"fields":{{"time":"{text}"}}}}"#));
    }
    expect(
        "",
        "1970-01-01 00:00:07 booting",
        r#"{"message":"booting","fields":{"time":"1970-01-01 00:00:07"}}"#,
    );
    expect(
        "",
        r#"{"time":0.25,"date":"2026-01-01 00:00"}"#,
        r#"{"ts":"2026-01-01T00:00:00.000Z","fields":{"time":"0.25"}}"#,
    );
}

#[test]
fn a_source_can_say_where_and_how() {
    let german = "timezone: Europe/Berlin\ntimestamp: {field: at.when, format: '%d.%m.%Y %H:%M'}";
    expect(
        german,
        r#"{"time":1767225600,"at":{"when":"02.01.2026 01:00"}}"#,
        r#"{"ts":"2026-01-02T00:00:00.000Z","fields":{"time":"1767225600"}}"#,
    );
    expect(german, r#"{"at":{"when":"never"}}"#, r#"{"fields":{"at.when":"never"}}"#);
    expect(
        "timestamp: {field: n, format: epoch_ms}",
        "n=1767225600001 a=1",
        r#"{"ts":"2026-01-01T00:00:00.001Z","fields":{"a":"1"}}"#,
    );
    expect(
        "timestamp: {format: '%d/%m/%y %H:%M:%S'}",
        "02/01/26 00:00:00 WARN low",
        r#"{"ts":"2026-01-02T00:00:00.000Z","level":"warn","message":"low"}"#,
    );
    let out = output("timestamp: {field: day, format: '%Y%m%d'}", r#"{"day":20260101}"#);
    assert_eq!(rows_of(&out)[0]["ts"], "2026-01-01T00:00:00.000Z");
}

#[test]
fn an_unusable_setting_is_refused_by_name() {
    for (setting, key) in
        [("timestamp: {format: yyyy-MM-dd}", "timestamp.format: "), ("multiline: '('", "multiline: ")]
    {
        assert!(try_source(setting).err().unwrap().to_string().starts_with(key));
    }
}

#[test]
fn a_file_with_an_old_modification_time_keeps_its_events_own_times() {
    let mut out = Output::default();
    let place = Place { arrival: "2020-01-01T00:00:00Z".parse().unwrap(), ..place(Seq::Lines(0)) };
    source("").text(b"2026-01-01T08:00:00Z INFO believed\n2031-01-01T08:00:00Z INFO not\n", &place, &mut out);
    let times: Vec<_> = rows_of(&out).iter().map(|row| row["ts"].clone()).collect();
    assert_eq!(times, ["2026-01-01T08:00:00.000Z", "2020-01-01T00:00:00.000Z"]);
}
