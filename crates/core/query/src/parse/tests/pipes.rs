use super::{assert_refused, cases};
use crate::{Expr, FieldName, GroupKey, Named, Pipe, Query};

/// The targets of the terms.
fn describe_filter(expr: &Expr) -> String {
    join(&expr.terms(), |term| term.target.name().unwrap_or("*").to_owned())
}

fn join<T>(items: &[T], describe: impl Fn(&T) -> String) -> String {
    items.iter().map(describe).collect::<Vec<_>>().join("; ")
}

fn join_named<T>(items: &[Named<T>], describe: impl Fn(&T) -> String) -> String {
    join(items, |item| format!("{}←{}", item.name, describe(&item.value)))
}

fn describe(pipe: &Pipe) -> String {
    let text = |field: &FieldName| field.value.clone();
    match pipe {
        Pipe::Where(expr) => format!("where {}", describe_filter(expr)),
        Pipe::Fields(fields) => format!("fields {}", join_named(fields, text)),
        Pipe::Parse { field, regex } => format!("parse {} {regex}", field.value),
        Pipe::Eval(fields) => format!("eval {}", join_named(fields, text)),
        Pipe::Stats { aggregates, by } => {
            let aggregates = join_named(aggregates, |aggregate| {
                let field = aggregate.field.as_ref().map(text).unwrap_or_default();
                let condition = aggregate.condition.as_ref().map(describe_filter).unwrap_or_default();
                format!("{}/{field}/{condition}", aggregate.function.value)
            });
            let by = join_named(by, |key| match key {
                GroupKey::Field(field) => text(field),
                GroupKey::Bin(width) => format!("{:?}", width.value),
            });
            format!("stats {aggregates} [{by}]")
        }
        Pipe::Top { limit, by } => format!("top {limit} {}", join(by, text)),
        Pipe::Sort(keys) => format!("sort {}", join(keys, |(field, way)| format!("{} {way:?}", field.value))),
        Pipe::Limit(count) => format!("limit {count}"),
        Pipe::Dedup(fields) => format!("dedup {}", join(fields, text)),
        Pipe::Patterns(field) => format!("patterns {}", field.value),
        Pipe::Compare(offset) => format!("compare {offset:?}"),
    }
}

#[test]
fn pipes_parse() {
    let table = r#"
        error|stats count()|limit 5 ⇒ stats count←count// [] | limit 5
        "a"|STATS Count BY host AS h ⇒ stats count←count// [h←host]
        | stats count(*), P99.9( x ), count(user) by bin(1h30m), "a b" ⇒ stats count←count//; p99.9(x)←p99.9/x/; count(user)←count/user/ [ts←5400s; a b←a b]
        | stats count() if (status>=500 || a) as bad by bin(500ms) as t, bin ⇒ stats bad←count//status; * [t←500ms; bin←bin]
        | stats max(avg(x)) ⇒ stats max(avg(x))←max/avg(x)/ []
        | sort P95(took) DESC, count() desc, -a, b asc, c ⇒ sort p95(took) Descending; count Descending; a Descending; b Ascending; c Ascending
        | where p95(took) > 100 and count()>=2 main()|limit 0 ⇒ where p95(took); count; * | limit 0
        | fields avg(x) as a, @t, 'b c', k8s.io/a-b ⇒ fields a←avg(x); @t←@t; b c←b c; k8s.io/a-b←k8s.io/a-b
        | eval a = f(x, y | 1) || 'it''s, |', b="c|"|top a ⇒ eval a←f(x, y | 1) || 'it''s, |'; b←"c|" | top 10 a
        /cart | eval s = ms / 1000 ⇒ eval s←ms / 1000
        | top 5 a, b | where a:1 | sort a | compare 1w ⇒ top 5 a; b | where a | sort a Ascending | compare 604800s
        | dedup a,b | patterns | patterns error ⇒ dedup a; b | patterns message | patterns error
        | parse path /(?<a>x|y)\//|limit 1 ⇒ parse path (?<a>x|y)\/ | limit 1
        | parse "a b" "x<y>" ⇒ parse a b (?s)x(?<y>.*)"#;
    for (text, expected) in cases(table) {
        let query = Query::parse(text).expect(text);
        let pipes: Vec<String> = query.pipes.iter().map(|pipe| describe(&pipe.value)).collect();
        assert_eq!(pipes.join(" | "), expected);
        assert_eq!(query.text(), text);
    }
}

#[test]
fn a_template_takes_fields_out_of_a_value() {
    let table = [
        ("from <ip> port", "Failed from 10.0.0.1 port 22 port", "ip=10.0.0.1"),
        ("from <ip> port", "FROM a port", "no match"),
        ("<a.b> (<_>) <c>", "x\ny (1) z (2)\nw", "a.b=x\ny; c=z (2)\nw"),
        ("<13> a.* <<to>>", "<13> a.* <ann> <bob>", "to=ann"),
        ("a.<b>", "axb", "no match"),
    ];
    for (template, value, expected) in table {
        let query = Query::parse(&format!("| parse \"{template}\"")).unwrap();
        let Pipe::Parse { regex, .. } = &query.pipes[0].value else { panic!("{template}") };
        let names: Vec<&str> = regex.capture_names().flatten().collect();
        let found =
            regex.captures(value).map(|found| join(&names, |name| format!("{name}={}", &found[*name])));
        assert_eq!(found.as_deref().unwrap_or("no match"), expected);
    }
}

#[test]
fn wrong_pipes_are_refused() {
    assert_refused(
        r#"
        ‸stats count() by host ⇒ `| stats count() by host`
        ‸stats count by host ⇒ begins with `|`
        error ‸stats count() by host ⇒ `| stats`
        ‸top 5 host ⇒ `| top 5 host`
        ‸fields @timestamp, @message | limit 5 ⇒ begins with `|`
        a |‸ ⇒ expected a pipe
        a | ‸b ⇒ `a OR b`
        a|‸stast count() ⇒ did you mean `stats`?
        a|‸head 5 ⇒ `limit 20`
        a | ‸timechart count ⇒ bin(5m)
        a | ‸status >= 500 ⇒ `where`
        | where‸ ⇒ expected something
        | where level>=‸warning ⇒ the levels are
        | stats ‸by host ⇒ expected a function
        | stats ‸count(distinct a) ⇒ `distinct(field)`
        | stats sum(‸a * 2) ⇒ `eval`
        | stats count() if ‸a ⇒ in brackets
        | stats count() ‸avg(a) ⇒ write it as in
        | stats count(), ‸count() if (a) ⇒ `as`
        | stats count() by bin(1m), ‸ts ⇒ `as`
        | stats count() by bin(‸0s) ⇒ above zero
        | stats count() by bin(‸523w) ⇒ 10 years
        | stats count() by bin(‸99999999999999999999999d) ⇒ 10 years
        | stats count() by bin(‸5) ⇒ expected a duration
        | stats count() by bin(‸5min) ⇒ expected a duration
        | fields a, b as ‸a ⇒ `as`
        | fields ‸- a ⇒ does not remove
        | fields a,‸ ⇒ expected a field
        | top ‸0 a ⇒ at least one
        | top ‸count ⇒ its own `count`
        | limit ‸-1 ⇒ whole number
        | eval a ‸1 ⇒ one `=`
        | eval a = ‸| limit 1 ⇒ expected a SQL expression
        | eval a = f‸(1 ⇒ never closed
        | eval a = ‸'b ⇒ never closed
        | eval a = 1‸) ⇒ closes nothing
        | parse ‸"from * port" as ip ⇒ makes no field
        | parse ‸"a <_>" ⇒ makes no field
        | parse ‸"<a> <a>" ⇒ already has
        | parse ‸"<a><b>" ⇒ put text before
        | parse ‸"<a-b>" ⇒ only letters
        | parse ‸/(a)/ ⇒ name a group
        | parse message‸ ⇒ expected a template
        | ‸compare 1h ⇒ must follow
        | top a | dedup a | ‸compare 1h ⇒ must follow
        | top a | compare 1h | top a | ‸compare 1h ⇒ only one"#,
    );
}
