//! Lakes in memory, and ways to look at what a search gives and at what it asks of the store.

mod engine;
mod pages;
mod plain_scan;
mod tallies;
mod workers;

use std::ops::ControlFlow;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use arrow::array::RecordBatch;
use fastrand::Rng;
use futures::TryStreamExt;
use jiff::{SignedDuration, Timestamp};
use silt_compact::{Compactor, Trigger, Workers};
use silt_config::{ColumnType, Config, Name, Source};
use silt_gzip::gzip;
use silt_lake::SourceLake;
use silt_query::Query;
use silt_row::{Level, Row};
use silt_store::{MemoryStore, SharedStore};

use crate::{Assignment, Engine, Hit, Order, Page, Remote, Request, Result, Search, WorkerError, as_text};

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
    row.level = random.choice(Level::ALL).filter(|_| random.bool());
    row.origin = Some(row.keep("o"));
    row.seq = Some(seq);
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
        let first = self.rows.len() as i64;
        let rows = (first..).take(count).map(|seq| random_row(random, seq, hours)).collect();
        self.land_in(&app(), rows).await;
    }

    async fn land_in(&mut self, source: &Name, rows: Vec<Row>) {
        let mut json = Vec::new();
        for row in &rows {
            row.write_json(&mut json);
        }
        let key = SourceLake::new(&self.store, source).raw_key(START, &self.rows.len().to_string());
        self.store.put_once(&key, gzip(&json)).await.unwrap();
        self.rows.extend(rows);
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
            let count = random.choice([30, 400, 2500]).unwrap();
            let hours = random.i64(1..50);
            lake.land(random, count, hours).await;
            if round < 4 {
                lake.compact(round == 1).await;
            }
        }
        lake
    }

    fn engine(&self) -> Engine {
        Engine::new(&self.store, &self.config)
    }

    fn flaky_workers(&self) -> Arc<Flaky> {
        Arc::new(Flaky { engine: self.engine(), calls: 0.into(), replies: Mutex::default() })
    }
}

/// Workers in this process, every third of which fails. Their replies must fit Lambda's.
struct Flaky {
    engine: Engine,
    calls: AtomicUsize,
    /// The size of each reply so far.
    replies: Mutex<Vec<usize>>,
}

#[async_trait::async_trait]
impl Remote for Flaky {
    fn capacity(&self) -> usize {
        1
    }

    async fn run(&self, assignment: &Assignment) -> std::result::Result<Page, WorkerError> {
        if self.calls.fetch_add(1, Relaxed).is_multiple_of(3) {
            return Err("it died".into());
        }
        let assignment = serde_json::from_value(serde_json::json!(assignment)).unwrap();
        let reply = serde_json::to_vec(&self.engine.answer(assignment).await?).unwrap();
        assert!(reply.len() < 6 << 20);
        self.replies.lock().unwrap().push(reply.len());
        Ok(serde_json::from_slice(&reply).unwrap())
    }
}

fn request(query: &str) -> Request {
    Request { query: Query::parse(query).unwrap(), since: None, until: None }
}

async fn search(engine: &Engine, query: &str) -> Search {
    search_between(engine, query, None, None).await
}

async fn search_between(
    engine: &Engine,
    query: &str,
    since: Option<Timestamp>,
    until: Option<Timestamp>,
) -> Search {
    let search = engine.search(&[app()], Request { since, until, ..request(query) }, START).await;
    search.unwrap_or_else(|error| panic!("{query}: {error}"))
}

/// The `seq` of each event.
async fn found(search: &Search, order: Order, limit: Option<usize>) -> Vec<i64> {
    let mut seqs = Vec::new();
    let collect = |hit: Hit| {
        seqs.extend(hit.row().seq);
        ControlFlow::Continue(())
    };
    search.rows(order, limit, collect).await.unwrap();
    seqs
}

/// Rows of values as text.
type Table = Vec<Vec<Option<String>>>;

fn table_of(batches: &[RecordBatch]) -> Table {
    let mut table = Table::new();
    for batch in batches {
        let mut rows = vec![Vec::new(); batch.num_rows()];
        for column in batch.columns() {
            for (row, text) in rows.iter_mut().zip(&as_text(column).unwrap()) {
                row.push(text.map(String::from));
            }
        }
        table.extend(rows);
    }
    table
}

async fn batches(search: &Search) -> Result<Vec<RecordBatch>> {
    search.batches(Order::NewestFirst, None)?.try_collect().await
}

async fn table(search: &Search) -> Table {
    table_of(&batches(search).await.unwrap())
}

/// The result of a query that gives a single number.
async fn number(search: &Search) -> usize {
    let cells = table(search).await.concat();
    let [Some(text)] = &cells[..] else { panic!("not one value: {cells:?}") };
    text.parse().unwrap()
}
