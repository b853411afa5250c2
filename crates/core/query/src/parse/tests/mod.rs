mod filters;
mod pipes;

use std::time::{Duration, Instant};

use crate::{Check, Filter, Pipe, Query, Target, quote};

/// Each line of `table` is a query, ` ⇒ ` and what is expected of it.
fn cases(table: &str) -> impl Iterator<Item = (&str, &str)> {
    table.trim().lines().map(|line| line.trim().split_once(" ⇒ ").unwrap())
}

/// Each query of `table` has a `‸` where its error must point, and is followed by a part of the message.
fn assert_refused(table: &str) {
    let mut faults = Vec::new();
    for (marked, problem) in cases(table) {
        match Query::parse(&marked.replace('‸', "")) {
            Err(error) if error.problem.contains(problem) && Some(error.at) == marked.find('‸') => {}
            Err(error) => faults.push(format!("{marked}: {error}")),
            Ok(_) => faults.push(format!("{marked}: accepted")),
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

fn numbered(count: usize, separator: &str) -> String {
    (0..count).map(|number| format!("f{number}")).collect::<Vec<_>>().join(separator)
}

#[test]
fn each_limit_is_allowed_and_one_more_is_not() {
    type Build = fn(usize) -> String;
    let limits: [(usize, Build); 10] = [
        (64 << 10, |count| "a".repeat(count)),
        (64, |count| format!("{}a{}", "(".repeat(count), ")".repeat(count))),
        (64, |count| format!("{}a", "NOT ".repeat(count))),
        (64, |count| format!("| eval a = {}1{}", "(".repeat(count), ")".repeat(count))),
        (2000, |count| format!("a | where {}", numbered(count - 1, " "))),
        (32, |count| "| limit 1".repeat(count)),
        (256, |count| format!("| sort {}", numbered(count, ","))),
        (256, |count| format!("| stats count() by {}", numbered(count - 1, ","))),
        (256, |count| format!("| parse \"<{}>\"", numbered(count, "> <"))),
        (64, |count| "/a/ ".repeat(count)),
    ];
    for (index, (limit, build)) in limits.into_iter().enumerate() {
        assert!(Query::parse(&build(limit)).is_ok(), "{index}");
        assert!(Query::parse(&build(limit + 1)).unwrap_err().problem.contains("at most"), "{index}");
    }
    assert_refused(r"a ‸/\w{999}{99}/ ⇒ at most 4 MiB");
}

#[test]
fn long_repetitive_queries_are_answered_quickly() {
    for unit in ["a:(b)", "f(“ ", "/a ", "(", "f(", "-(", "[a ", "not ", "(a=<1)", "<a", "a|"] {
        for start in ["", "| where ", "| fields ", "| parse \""] {
            let text = format!("{start}{}\"", unit.repeat(60_000 / unit.len()));
            let began = Instant::now();
            _ = Query::parse(&text);
            assert!(began.elapsed() < Duration::from_secs(2), "{start}{unit}");
        }
    }
}

fn random_text(random: &mut fastrand::Rng) -> String {
    let symbols = " \n\u{a0}|&!-+*?~^:=<>()[]{},./\\\"'“”‘’`%éİa1";
    let words = "and OR not TO in is null like by as if desc count( bin( 5m <a> ::1/8 ts level top";
    let mut parts: Vec<String> = symbols.chars().map(String::from).collect();
    parts.extend(words.split(' ').map(|word| format!(" {word}")));
    parts.extend(super::pipes::PIPES.iter().map(|syntax| format!("| {} ", syntax.name)));
    (0..random.usize(..10)).map(|_| random.choice(&parts).unwrap().as_str()).collect()
}

#[test]
fn random_text_is_parsed_or_refused_at_a_place_in_it() {
    let mut random = fastrand::Rng::with_seed(1);
    let mut parsed = 0;
    for _ in 0..200_000 {
        let text = random_text(&mut random);
        match Query::parse(&text) {
            Ok(query) => {
                assert_eq!(Filter::parse(&text).is_ok(), query.pipes.is_empty(), "{text}");
                parsed += 1;
            }
            Err(error) => assert!(text.is_char_boundary(error.at), "{text}"),
        }
    }
    assert!(parsed > 20_000, "{parsed}");
}

#[test]
fn quoted_text_reads_back_as_itself() {
    let mut random = fastrand::Rng::with_seed(2);
    for _ in 0..20_000 {
        let text = random_text(&mut random);
        let quoted = quote(&text);
        let query = Query::parse(&format!("{quoted} {quoted}={quoted} | fields {quoted}")).unwrap();
        let terms = query.filter.expr.terms();
        assert!(matches!(terms[0].check, Check::Text(_)) && terms[0].check.passes(&text), "{text}");
        assert_eq!(terms[1].target, Target::named(&text));
        assert!(matches!(&terms[1].check, Check::Exact(value) if *value == text), "{text}");
        assert!(matches!(&query.pipes[0].value, Pipe::Fields(fields) if fields[0].value.value == text));
    }
}
