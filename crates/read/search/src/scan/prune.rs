//! Rules out row groups without reading their rows: by statistics, the word filter and Bloom filters.

use parquet::file::statistics::Statistics;
use silt_parquet::{Result, RowGroup, TableFile};
use silt_query::words::Token;
use silt_query::{Check, Number, Target, Term};
use silt_row::FixedColumn;

use super::Scanner;
use super::layout::{ATTRS, Layout};

/// Each costs a request, and the longest words of a term are nearly always its rarest.
const TOKENS_PER_TERM: usize = 2;

pub(super) async fn row_groups(
    scanner: &Scanner,
    file: &TableFile,
    layout: &Layout,
) -> Result<Vec<RowGroup>> {
    let (expr, times) = (&scanner.query.expr, scanner.times());
    let mut groups: Vec<RowGroup> =
        (0..file.footer().num_row_groups()).map(|index| file.row_group(index)).collect();
    groups.retain(|group| {
        group.overlaps(&times) && expr.may_match(&|term| statistics_allow(term, layout, group))
    });
    if groups.is_empty() {
        return Ok(groups);
    }

    let terms: Vec<(&Term, Vec<Token>)> =
        expr.wanted_terms().into_iter().map(|term| (term, telling_tokens(term))).collect();
    let words =
        file.look_up(&terms.iter().flat_map(|(_, tokens)| tokens).copied().collect::<Vec<_>>()).await?;
    let mut kept = Vec::new();
    for mut group in groups {
        let mut absent: Vec<&Term> = Vec::new();
        for (term, tokens) in &terms {
            let answers: Vec<bool> =
                tokens.iter().filter_map(|token| words.holds(group.index(), *token)).collect();
            let is_absent = match (&term.check, &layout.columns(&term.target, &group)[..]) {
                // A Bloom filter is far larger to fetch, so it is asked only where the words cannot say.
                (Check::Exact(value), [only]) if answers.is_empty() => !group.may_hold(only, value).await?,
                _ => answers.contains(&false),
            };
            absent.extend(is_absent.then_some(term));
        }
        let is_absent = |term: &Term| absent.iter().any(|other| std::ptr::eq(*other, term));
        if expr.may_match(&|term| !is_absent(term) && statistics_allow(term, layout, &group)) {
            kept.push(group);
        }
    }
    Ok(kept)
}

fn telling_tokens(term: &Term) -> Vec<Token> {
    let mut tokens = if term.target.is(FixedColumn::Seq) { Vec::new() } else { term.check.tokens() };
    tokens.sort_by_key(|token| std::cmp::Reverse((token.length_class(), *token)));
    tokens.dedup();
    tokens.truncate(TOKENS_PER_TERM);
    tokens
}

fn statistics_allow(term: &Term, layout: &Layout, group: &RowGroup) -> bool {
    let allows = |column: &&str| {
        let statistics =
            group.chunk(column).filter(|_| *column != ATTRS).and_then(|chunk| chunk.statistics());
        let ends = match (&term.check, statistics) {
            (Check::Exact(value), Some(bounds @ Statistics::ByteArray(_))) => {
                let value = value.as_bytes();
                return bounds.min_bytes_opt().is_none_or(|min| min <= value)
                    && bounds.max_bytes_opt().is_none_or(|max| value <= max);
            }
            (Check::Compare(..), Some(Statistics::Int32(bounds))) => {
                [bounds.min_opt(), bounds.max_opt()].map(|end| end.map(|end| Number::Whole((*end).into())))
            }
            (Check::Compare(..), Some(Statistics::Int64(bounds))) => {
                [bounds.min_opt(), bounds.max_opt()].map(|end| end.map(|end| Number::Whole((*end).into())))
            }
            (Check::Compare(..), Some(Statistics::Double(bounds))) => [bounds.min_opt(), bounds.max_opt()]
                .map(|end| end.and_then(|end| Number::parse(&end.to_string()))),
            _ => return true,
        };
        ends.into_iter().any(|end| end.is_none_or(|end| term.check.passes_number(end)))
    };
    term.target == Target::Anywhere || layout.columns(&term.target, group).iter().any(allows)
}
