mod print;
mod remote;
mod summaries;

use std::ops::ControlFlow;
use std::process::ExitCode;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, ensure};
use clap::{ArgGroup, ColorChoice};
use jiff::Timestamp;
use silt_config::Name;
use silt_cost::Prices;
use silt_lake::system_clock;
use silt_query::Query;
use silt_search::{Follower, Hit, Order, Request};

use self::print::Printer;
use self::remote::Searcher;
use super::parse_time_or_age;
use crate::context::Context;
use crate::terminal::{complain, counted, dollars, is_closed_pipe, size};

const POLL_EVERY: Duration = Duration::from_secs(2);
/// As `tail -f` shows.
const ROWS_BEFORE_FOLLOWING: usize = 10;
/// Each match's surroundings take a search of their own.
const MAX_ROWS_WITH_CONTEXT: usize = 1000;

/// Find events, newest first. Exits with 0 if any match, 1 if none does, and 2 on an error
///
/// Terms: word  "a phrase"  prefix*  *substring*  /regex/  field:value  field=Exact  status>=500  level>=warn.
/// Join them with a space or AND, OR, NOT and parentheses.
#[derive(clap::Args)]
#[command(group = ArgGroup::new("summary").conflicts_with_all(["context", "follow"]))]
pub(crate) struct Search {
    /// Only this source; may be repeated
    #[arg(long = "source", value_name = "SOURCE", value_delimiter = ',')]
    sources: Vec<Name>,
    /// From a time, a date, or an age such as 15m, 2h or 7d [default: all that is not cold]
    #[arg(long, value_name = "TIME", value_parser = parse_time_or_age)]
    since: Option<Timestamp>,
    /// Up to, but not including, a time, a date or an age
    #[arg(long, value_name = "TIME", value_parser = parse_time_or_age)]
    until: Option<Timestamp>,
    /// Stop after this many rows, or values of --count-by
    #[arg(long, short = 'n', value_name = "N", conflicts_with_all = ["count", "histogram"])]
    limit: Option<usize>,
    /// Also show N events before and after each match, from the same file or stream
    #[arg(long, short = 'C', value_name = "N", conflicts_with = "follow")]
    context: Option<usize>,
    /// Print oldest first, and go on printing as logs arrive
    #[arg(long, short, conflicts_with = "until")]
    follow: bool,
    /// Print only how many match
    #[arg(long, short, group = "summary")]
    count: bool,
    /// Print how many match for each value of a field
    #[arg(long, value_name = "FIELD", group = "summary")]
    count_by: Option<String>,
    /// Draw how many match over time
    #[arg(long, group = "summary")]
    histogram: bool,
    /// Print JSON lines
    #[arg(long)]
    json: bool,
    /// Say on standard error what was read, and its cost in AWS
    #[arg(long)]
    stats: bool,
    /// Scan in the stack's searcher function, next to the bucket
    #[arg(long)]
    remote: bool,
    /// How many invocations --remote runs at once
    #[arg(long, value_name = "N", default_value = "64", requires = "remote")]
    workers: std::num::NonZeroUsize,
    #[arg(long, value_name = "WHEN", default_value = "auto")]
    color: ColorChoice,
    /// Several arguments are joined with spaces. With none, everything matches
    query: Vec<String>,
}

/// How a search ended, which decides the exit code as it does for `grep`.
enum Outcome {
    Matched,
    NoMatch,
}

impl Outcome {
    fn matched_if(any_matched: bool) -> Self {
        if any_matched { Self::Matched } else { Self::NoMatch }
    }
}

impl Search {
    pub(crate) async fn run(self, context: &Context) -> Result<ExitCode> {
        Ok(match self.search(context).await {
            Ok(Outcome::Matched) => ExitCode::SUCCESS,
            Ok(Outcome::NoMatch) => ExitCode::from(1),
            Err(error) if is_closed_pipe(&error) => ExitCode::SUCCESS,
            Err(error) => {
                complain(format_args!("{error:#}"));
                ExitCode::from(2)
            }
        })
    }

    async fn search(&self, context: &Context) -> Result<Outcome> {
        let query = Query::parse(&self.query.join(" "))?;
        ensure!(
            self.since.zip(self.until).is_none_or(|(since, until)| since < until),
            "--since must be before --until"
        );
        let store = context.store()?;
        let config = context.config()?;
        let clock = system_clock();
        let sources = context.sources(&store, &config, &self.sources).await?;
        ensure!(!sources.is_empty(), "the lake at {} has no sources", context.lake);
        let request = Request { query, sources: sources.clone(), since: self.since, until: self.until };
        let mut search = silt_search::Search::plan(&store, &config, request, clock()).await?;
        let queries = sources.iter().map(|source| (source.clone(), search.query_for(source))).collect();
        let mut printer = Printer::new(queries, self.json, self.color);
        if self.remote {
            ensure!(config.path.is_some(), "--remote needs silt.yaml, whose `name` names the function");
            search = search.with_remote(Arc::new(Searcher::new(&config.name, self.workers.get())));
        }
        warn_of_cold_days(&search);

        let outcome = if self.count {
            summaries::count(&search, self.json).await?
        } else if let Some(field) = &self.count_by {
            summaries::count_by(&mut search, field, self.limit, self.json).await?
        } else if self.histogram {
            summaries::histogram(&search, self.json).await?
        } else if self.follow {
            self.follow(&search, &mut printer).await?
        } else if let Some(count) = self.context {
            self.with_context(&search, &mut printer, count).await?
        } else {
            let printed = search.rows(Order::NewestFirst, self.limit, |hit| printer.hit(hit)).await?;
            Outcome::matched_if(printed > 0)
        };
        printer.flush()?;
        if self.stats {
            summaries::stats(&search, self.json);
        }
        let unreadable = search.unreadable();
        ensure!(
            unreadable.is_empty(),
            "the search is incomplete, as it could not read {}",
            unreadable.join(", and ")
        );
        Ok(outcome)
    }

    async fn with_context(
        &self,
        search: &silt_search::Search,
        printer: &mut Printer,
        count: usize,
    ) -> Result<Outcome> {
        let hits = newest(search, self.limit.unwrap_or(MAX_ROWS_WITH_CONTEXT + 1)).await?;
        ensure!(
            self.limit.is_some() || hits.len() <= MAX_ROWS_WITH_CONTEXT,
            "over {MAX_ROWS_WITH_CONTEXT} events match: give --context a --limit"
        );
        // Oldest first, so that passages which overlap read on from each other.
        for (source, json) in hits.iter().rev() {
            let row = Hit { source, json }.row();
            let [before, after] = search.around(source, &row, count).await?;
            printer.passage(source, before.into_iter().chain([row]).chain(after));
            printer.flush()?;
        }
        Ok(Outcome::matched_if(!hits.is_empty()))
    }

    /// Ends only with an error, or when the reader goes away.
    async fn follow(&self, search: &silt_search::Search, printer: &mut Printer) -> Result<Outcome> {
        match self.limit.or(self.since.is_none().then_some(ROWS_BEFORE_FOLLOWING)) {
            Some(limit) => {
                for (source, json) in newest(search, limit).await?.iter().rev() {
                    _ = printer.hit(Hit { source, json });
                }
            }
            None => _ = search.rows(Order::OldestFirst, None, |hit| printer.hit(hit)).await?,
        }
        let mut follower = Follower::new(search);
        let mut reported = Vec::new();
        loop {
            printer.flush()?;
            let unreadable = search.unreadable();
            for why in &unreadable {
                if !reported.contains(why) {
                    complain(format_args!("cannot read {why}"));
                }
            }
            reported = unreadable;
            tokio::time::sleep(POLL_EVERY).await;
            follower.poll(system_clock()(), |hit| printer.hit(hit)).await?;
        }
    }
}

/// Says what reading the cold days will cost, or that they are left out.
fn warn_of_cold_days(search: &silt_search::Search) {
    let (cold_days, cold_bytes, reads_cold) = search.cold();
    let cold = format!("{} ({})", counted(cold_days, "cold day"), size(cold_bytes));
    if cold_days > 0 && reads_cold {
        let cost = dollars(Prices::list().cold_retrieval(cold_bytes));
        complain(format_args!("this range reaches {cold}, which will cost at most {cost} to read"));
    } else if cold_days > 0 {
        complain(format_args!("left out {cold}: reach them with --since or --until"));
    }
}

/// The source and JSON of the newest matches, newest first.
async fn newest(search: &silt_search::Search, limit: usize) -> Result<Vec<(Name, Vec<u8>)>> {
    let mut hits = Vec::new();
    let keep = |hit: Hit| {
        hits.push((hit.source.clone(), hit.json.to_vec()));
        ControlFlow::Continue(())
    };
    search.rows(Order::NewestFirst, Some(limit), keep).await?;
    Ok(hits)
}
