use silt_row::{Level, Row};

use super::*;

fn row() -> Row {
    let mut row = Row::default();
    row.message = Some(row.keep(
        r#"GET /api/Orders/7?x=1 from 10.0.0.15:443 via fe80::1 failed: main() said "Straße" C:\Temp\new"#,
    ));
    row.service = Some(row.keep("api-gateway"));
    row.level = Some(Level::Error);
    row.seq = Some(9);
    let fields = [
        ("status", "503"),
        ("took", "1.5e3"),
        ("id", "9007199254740993"),
        ("http.path", "/api/orders"),
        ("my key", "ΣΟΦΌΣ user_name"),
        (
            "trace",
            "3f2b8c1e-77aa-4c1d-9e0f-123456789abc https://example.com/a aa:bb:cc:dd:ee:ff arn:aws:s3:::b",
        ),
    ];
    for (name, value) in fields {
        row.push_field(name, value);
    }
    row
}

#[test]
fn queries_that_match() {
    let queries = r#"
        *
        orders
        "FAILED: main"
        fail* *rder* *teway
        10.0.0.15 10.0.0.15:443 fe80::1 aa:bb:cc:dd:ee:ff arn:aws:s3:::b https://example.com/a
        3F2B8C1E-77aa-4c1d-9e0f-123456789abc /api/orders/7 C:\Temp\new "C:\Temp\new" (main())
        "\"straße\"" σοφός error
        /Ord\w+\/\d/ message:/(?i)get /
        service:API-gateway service:api* service=api-gateway message:failed http.path:/api/orders
        "my key":*"ς user"* took:* NOT absent:* absent!=1
        status>=500 status<504 took>1499.5 status:>502 id>9007199254740992 seq<=9
        level>=warn level:ERROR level<critical
        nothing OR orders AND NOT nothing
        status:(200 OR 503) NOT(nothing OR neither)"#;
    for query in queries.lines() {
        assert!(Filter::parse(query).unwrap().matches(&row()), "{query}");
    }
}

#[test]
fn queries_that_do_not() {
    let queries = r#"order 10.0.0.1 rders* user status service:api service=API-gateway /orders\/7/ level>error
        status>503 service>1 id>9007199254740993 "main failed" absent:* status!=503 9 "or""#;
    let queries = queries.replace("main failed", "main\u{a0}failed");
    for query in queries.split_ascii_whitespace().chain([
        "orders nothing",
        "NOT orders OR nothing",
        "(orders OR x) nothing",
    ]) {
        assert!(!Filter::parse(query).unwrap().matches(&row()), "{query}");
    }
}

#[test]
fn a_syntax_error_points_at_its_place() {
    let error = Filter::parse("é AND (status>=abc)").unwrap_err().to_string();
    assert_eq!(
        error,
        "expected a number, as in `took>1.5`; to find text, put it in quotes\n  é AND (status>=abc)\n                 ^"
    );
    let deep = "(".repeat(1000);
    let faults = [
        ("a \"b", "never closed"),
        ("(a b", "never closed"),
        ("a) b", "closes nothing"),
        ("a AND", "expected something"),
        ("OR a", "expected something"),
        ("error: x", "expected a value"),
        ("/(/", "unclosed group"),
        ("a*b", "begin or end"),
        ("level>=warning", "the levels are"),
        (&deep, "nest at most"),
    ];
    for (query, problem) in faults {
        assert!(Filter::parse(query).unwrap_err().problem.contains(problem), "{query}");
    }
}

fn random_text(random: &mut fastrand::Rng, most: usize) -> String {
    let parts = [
        "a", "B", "1", "1.", "22.", ".", " ", "_", "-", "É", "ς", "\u{212a}", "İ", "\"", "\\", "(", "*", ":",
        "/",
    ];
    (0..random.usize(0..=most)).map(|_| random.choice(parts).unwrap()).collect()
}

#[test]
fn a_value_has_the_tokens_of_all_that_it_passes_and_bulk_checks_agree() {
    let mut random = fastrand::Rng::with_seed(1);
    let mut passed = 0;
    for _ in 0..2000 {
        _ = Filter::parse(&random_text(&mut random, 12));
        let values: Vec<String> = (0..20).map(|_| random_text(&mut random, 90)).collect();
        let part: String = values[0].chars().skip(random.usize(..60)).take(random.usize(1..14)).collect();
        let start = random.choice(["", "*"]).unwrap();
        let end = random.choice(["", "*"]).unwrap();
        let query = Filter::parse(&format!("message:{start}{}{end}", quote(&part))).unwrap();
        let check = &query.expr.terms()[0].check;

        let mut text = String::new();
        let mut offsets = vec![0];
        for value in &values {
            text.push_str(value);
            offsets.push(text.len() as i32);
        }
        let mut passing = Vec::new();
        check.for_each_passing(text.as_bytes(), &offsets, |index| passing.push(index));
        assert!(passing.iter().copied().eq((0..20).filter(|index| check.passes(&values[*index]))));
        for value in passing.iter().map(|index| &values[*index]) {
            let mut folded = String::new();
            let mut tokens = Vec::new();
            words::fold(value, &mut folded);
            words::for_each_token(&folded, |token| tokens.push(token));
            assert!(check.tokens().iter().all(|token| tokens.contains(token)), "{} in {value}", query.text());
            passed += check.tokens().len();
        }
    }
    assert!(passed > 500);
}

#[test]
fn a_path_leads_into_json() {
    let json = r#"{"a": {"b": "x\ny", "n": 1.50, "z": null}, "a.c": [7, {"d": true}], "ab": 1}"#;
    let cases = [
        (json, "a.b", Some("x\ny")),
        (json, "a.n", Some("1.50")),
        (json, "a.c.1", Some(r#"{"d": true}"#)),
        (json, "a.c.1.d", Some("true")),
        (json, "ab", Some("1")),
        (json, "a.z", None),
        (json, "a.b.c", None),
        (json, "a.c.2", None),
        ("[1, 2]", "1", Some("2")),
        (r#"{"a": "#, "a", None),
        ("text", "a", None),
    ];
    for (json, rest, expected) in cases {
        let path = JsonPath { field: String::new(), rest: rest.to_owned() };
        assert_eq!(path.find_in(json).as_deref(), expected, "{rest}");
    }
}

#[test]
fn a_path_or_json_that_is_too_deep_leads_nowhere() {
    for (path_depth, json_depth, expected) in
        [(64, 64, Some("1")), (65, 65, None), (100_000, 100_000, None), (1, 100_000, None)]
    {
        let json = format!("{}1{}", "[".repeat(json_depth), "]".repeat(json_depth));
        let path = JsonPath { field: String::new(), rest: vec!["0"; path_depth].join(".") };
        assert_eq!(path.find_in(&json).as_deref(), expected, "{path_depth}");
    }
}
