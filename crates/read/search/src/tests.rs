//! Holds the search against a plain scan of the rows that went in, over random lakes and queries.

use std::collections::BTreeMap;
use std::ops::ControlFlow;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use fastrand::Rng;
use jiff::{SignedDuration, Timestamp};
use silt_compact::{Compactor, Trigger, Workers};
use silt_config::{ColumnType, Config, Name, Source};
use silt_gzip::gzip;
use silt_lake::SourceLake;
use silt_query::{Query, Target, quote};
use silt_row::{Level, Row};
use silt_store::{MemoryStore, SharedStore};

use super::*;

const START: Timestamp = Timestamp::constant(1_767_225_600, 0);
const FIELDS: [&str; 6] = ["id", "ip", "status", "took", "sometimes", "peers.10.0.0.1"];

fn app() -> Name {
    "app".parse().unwrap()
}

/// Typed values are spelled as a typed column gives them back.
fn value(random: &mut Rng, field: &str) -> String {
    match field {
        "id" => format!("{:08x}-{:012x}", random.u32(..), random.u64(..) >> 16),
        "ip" => format!("10.{}.{}.{}", random.u8(..2), random.u8(..), random.u8(..20)),
        "status" => random.choice(["200", "404", "503", "-", "2.5"]).unwrap().into(),
        "took" => format!("{}.5", random.u16(..900)),
        _ => {
            let words = ["Failed", "failed:", "login", "user_7", "ÉTÉ", "a", "/api/v1", "x-ray", ""];
            (0..random.u8(..4)).map(|_| random.choice(words).unwrap()).collect::<Vec<_>>().join(" ")
        }
    }
}

fn random_row(random: &mut Rng, seq: i64, hours: i64) -> Row {
    let mut row = Row::default();
    row.ts = START + SignedDuration::from_micros(random.i64(0..hours * 3_600_000_000));
    row.service =
        random.choice([Some("api"), Some("API-2"), Some("db"), None]).unwrap().map(|name| row.keep(name));
    row.message = (random.u8(..9) > 0).then(|| row.keep(&value(random, "message")));
    (row.level, row.origin, row.seq) =
        (random.choice(Level::ALL).filter(|_| random.bool()), Some(row.keep("o")), Some(seq));
    for field in FIELDS {
        if seq < 20 || random.u8(..8) > if field.len() > 6 { 6 } else { 0 } {
            row.push_field(field, &value(random, field));
        }
    }
    row
}

struct Lake {
    store: SharedStore,
    config: Config,
    rows: Vec<Row>,
}

impl Lake {
    fn new() -> Self {
        let mut config = Config::absent();
        config.sources.insert(app(), Source::default());
        Self { store: Arc::new(MemoryStore::default()), config, rows: Vec::new() }
    }

    async fn land(&mut self, random: &mut Rng, count: usize, hours: i64) {
        let (first, mut json) = (self.rows.len(), Vec::new());
        for seq in first..first + count {
            self.rows.push_mut(random_row(random, seq as i64, hours)).write_json(&mut json);
        }
        self.store
            .put_once(&SourceLake::new(&self.store, &app()).raw_key(START, &first.to_string()), gzip(&json))
            .await
            .unwrap();
    }

    async fn compact(&self, seal: bool) {
        let mut compactor = Compactor::new(
            self.store.clone(),
            Arc::new(|| START),
            Workers::local(1),
            Trigger::Command { seal },
        );
        compactor.policy.rebuild_bytes = 60_000;
        compactor.run_source(&self.config, &app()).await.unwrap();
    }

    /// Sealed files, appended files and pending objects, with columns typed along the way.
    async fn random(random: &mut Rng) -> Self {
        let mut lake = Self::new();
        for round in 0..5 {
            let typed = [
                ("status", ColumnType::Int),
                ("status", ColumnType::Double),
                ("took", ColumnType::Double),
                ("peers.10.0.0.1", ColumnType::String),
            ];
            lake.config.sources[0].columns.extend(
                random.choice(typed).filter(|_| random.bool()).map(|(field, kind)| (field.into(), kind)),
            );
            let (count, hours) = (random.choice([30, 400, 2500]).unwrap(), random.i64(1..50));
            lake.land(random, count, hours).await;
            if round < 4 {
                lake.compact(round == 1).await;
            }
        }
        lake
    }

    async fn search(
        &self,
        query: &str,
        since: Option<Timestamp>,
        until: Option<Timestamp>,
    ) -> Result<Search> {
        let request = Request { query: Query::parse(query)?, sources: vec![app()], since, until };
        Search::plan(&self.store, &self.config, request, START).await
    }

    fn random_query(&self, random: &mut Rng, depth: u8) -> String {
        let mut part = || self.random_query(&mut random.fork(), depth - 1);
        if depth > 0 {
            let (a, b) = (part(), part());
            return random
                .choice([format!("({a} {b})"), format!("({a} OR {b})"), format!("({a} NOT {b})"), a])
                .unwrap();
        }
        let (row, name) = (
            random.choice(&self.rows).unwrap(),
            random.choice([&FIELDS[..], &["message", "service", "seq"]].concat()).unwrap(),
        );
        let mut text = "absent".to_owned();
        Target::named(name).any_value(row, |value| {
            value.clone_into(&mut text);
            true
        });
        let piece =
            quote(&text.chars().skip(random.usize(..4)).take(random.usize(1..12)).collect::<String>());
        let (whole, shouted) = (quote(&text), quote(&text.to_uppercase()));
        let compare = format!(
            "{name}{}{}",
            random.choice(["<", "<=", ">", ">="]).unwrap(),
            random.choice([2, 200, 503, 899]).unwrap()
        );
        let forms = [
            format!("{name}:{shouted}"),
            format!("{name}={whole}"),
            format!("{name}:{piece}*"),
            format!("{name}:*"),
            format!("*{piece}*"),
            format!("*{piece}"),
            format!("{name}:/^[2F].+[0-5d]$/"),
            "level>=warn".into(),
            compare,
            piece,
            shouted,
            whole,
        ];
        random.choice(forms).unwrap()
    }
}

/// Workers in this process, every third of which fails. Their replies must fit Lambda's.
struct Flaky(SharedStore, AtomicUsize);

#[async_trait::async_trait]
impl Remote for Flaky {
    fn capacity(&self) -> usize {
        1
    }

    async fn run(&self, assignment: &Assignment) -> std::result::Result<Page, crate::WorkerError> {
        if self.1.fetch_add(1, Relaxed).is_multiple_of(3) {
            return Err("it died".into());
        }
        let assignment = serde_json::from_value(serde_json::json!(assignment)).unwrap();
        let reply = serde_json::to_vec(&answer(&self.0, assignment).await?).unwrap();
        assert!(reply.len() < 6 << 20);
        Ok(serde_json::from_slice(&reply).unwrap())
    }
}

async fn found(search: &Search, order: Order, limit: Option<usize>) -> Vec<i64> {
    let mut seqs = Vec::new();
    let collect = |hit: Hit| {
        seqs.extend(hit.row().seq);
        ControlFlow::Continue(())
    };
    search.rows(order, limit, collect).await.unwrap();
    seqs
}

#[tokio::test]
async fn a_search_finds_what_a_plain_scan_finds() {
    let (mut skipped, mut answered) = (0, 0);
    for seed in 0..8 {
        let mut random = Rng::with_seed(seed);
        let lake = Lake::random(&mut random).await;
        for _ in 0..60 {
            let depth = random.u8(..3);
            let text = lake.random_query(&mut random, depth);
            let [since, until] = [(); 2].map(|()| {
                (random.u8(..3) == 0).then(|| START + SignedDuration::from_mins(random.i64(0..3000)))
            });
            let mut search = lake.search(&text, since, until).await.unwrap();
            if random.u8(..4) == 0 {
                search = search.with_remote(Arc::new(Flaky(lake.store.clone(), 0.into())));
            }
            let query = Query::parse(&text).unwrap();
            let in_range = |row: &&Row| {
                since.is_none_or(|since| row.ts >= since) && until.is_none_or(|until| row.ts < until)
            };
            let mut expected: Vec<&Row> =
                lake.rows.iter().filter(in_range).filter(|row| query.matches(row)).collect();
            expected.sort_by_key(|row| std::cmp::Reverse((row.ts, row.seq)));

            assert_eq!(search.count().await.unwrap(), expected.len() as u64, "seed {seed}: {text}");
            skipped += search.stats().row_groups - search.stats().row_groups_read;
            answered += usize::from(!expected.is_empty());
            let seqs = expected.iter().flat_map(|row| row.seq);
            match random.u8(..5) {
                0 => assert!(
                    found(&search, Order::OldestFirst, None).await.into_iter().eq(seqs.rev()),
                    "seed {seed}: {text}"
                ),
                1 => assert_eq!(
                    search.histogram(20).await.unwrap().bars.iter().map(|bar| bar.1).sum::<u64>(),
                    seqs.count() as u64
                ),
                2 => {
                    let (field, mut counts) = (random.choice(FIELDS).unwrap(), BTreeMap::new());
                    expected
                        .iter()
                        .for_each(|row| *counts.entry(row.field(field).map(String::from)).or_default() += 1);
                    assert_eq!(
                        BTreeMap::from_iter(search.count_by(field).await.unwrap()),
                        counts,
                        "seed {seed}: {text}"
                    );
                }
                _ => {
                    let limit = random.usize(1..40);
                    assert!(
                        found(&search, Order::NewestFirst, Some(limit))
                            .await
                            .into_iter()
                            .eq(seqs.take(limit)),
                        "seed {seed}: {text}"
                    );
                }
            }
        }
    }
    assert!(
        skipped > 300 && answered > 200,
        "{skipped} row groups were skipped, and {answered} searches found something"
    );
}

#[tokio::test]
async fn a_large_file_is_pruned_by_its_words_and_paged_to_a_remote_caller() {
    let (mut lake, mut random) = (Lake::new(), Rng::with_seed(1));
    lake.land(&mut random, 300_000, 20).await;
    lake.compact(false).await;
    let needle = lake.search(lake.rows[7].field("id").unwrap(), None, None).await.unwrap();
    assert_eq!(found(&needle, Order::NewestFirst, None).await, [7]);
    assert_eq!((needle.stats().row_groups, needle.stats().row_groups_read), (2, 1));

    let hour = [5, 6].map(|hour| Some(START + SignedDuration::from_hours(hour)));
    let narrow = lake.search("service:db", hour[0], hour[1]).await.unwrap();
    let is_wanted = |row: &&Row| {
        (hour[0]..hour[1]).contains(&Some(row.ts)) && row.service.is_some_and(|name| row.text(name) == "db")
    };
    assert_eq!(
        found(&narrow, Order::NewestFirst, None).await.len(),
        lake.rows.iter().filter(is_wanted).count()
    );
    assert!(narrow.stats().bytes_read < narrow.stats().bytes_stored / 3);

    let workers = Arc::new(Flaky(lake.store.clone(), 0.into()));
    let mut all = found(
        &lake.search("", None, None).await.unwrap().with_remote(workers.clone()),
        Order::NewestFirst,
        None,
    )
    .await;
    all.sort_unstable();
    assert!(all.into_iter().eq(0..300_000) && workers.1.load(Relaxed) > 4);
}

#[tokio::test]
async fn a_follower_sees_each_later_row_once_even_if_it_is_compacted_first() {
    let (mut lake, mut random) = (Lake::new(), Rng::with_seed(1));
    for compacts in [true, false] {
        lake.land(&mut random, 5, 1).await;
        if compacts {
            lake.compact(false).await;
        }
    }
    let search = lake.search("", None, None).await.unwrap();
    let (mut follower, mut seqs) = (Follower::new(&search), found(&search, Order::OldestFirst, None).await);
    for _ in 0..20 {
        lake.land(&mut random, 2, 1).await;
        lake.compact(false).await;
        let collect = |hit: Hit| {
            seqs.extend(hit.row().seq);
            ControlFlow::Continue(())
        };
        follower.poll(START, collect).await.unwrap();
    }
    seqs.sort_unstable();
    assert!(seqs.into_iter().eq(0..50));
}

#[tokio::test]
async fn cold_days_are_read_only_when_a_time_range_reaches_them() {
    let mut lake = Lake::new();
    lake.config.sources[0].retention.cold_after_days = 30.try_into().ok();
    lake.land(&mut Rng::with_seed(1), 5, 1).await;
    lake.compact(true).await;
    for (since, expected) in [(None, 0), (Some(START), 5)] {
        let request = Request { query: Query::parse("").unwrap(), sources: vec![app()], since, until: None };
        let search =
            Search::plan(&lake.store, &lake.config, request, START + silt_lake::days(30)).await.unwrap();
        assert_eq!(
            (search.count().await.unwrap(), search.cold().0, search.cold().2),
            (expected, 1, since.is_some())
        );
    }
}
