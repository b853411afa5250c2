//! Scanning in other processes, next to the bucket. Replies are pages that fit Lambda's limit.

use std::sync::Arc;

use async_trait::async_trait;
use futures::stream::BoxStream;
use futures::{StreamExt, TryStreamExt, stream};
use serde::{Deserialize, Serialize};
use silt_lake::SourceLake;
use silt_store::SharedStore;

use crate::job::{Found, Item, Job};
use crate::meter::Meter;
use crate::plan::Label;
use crate::scan::{Scanner, Unit, scan};
use crate::{Result, SearchError, Stats, hits};

/// One invocation's share. It takes a few seconds even if nothing can be skipped.
const BYTES_PER_ASSIGNMENT: u64 = 128 << 20;
const ITEMS_PER_ASSIGNMENT: usize = 256;
/// In base64 this comes to 5.6 MB, of the 6 that Lambda allows.
const MAX_PAGE_BYTES: usize = 4 << 20;
/// Results are compressed this much at a time. A piece with one very large row is larger.
const PIECE_BYTES: usize = 512 << 10;
const ATTEMPTS: usize = 3;

/// Why a worker gave no page. Whatever the cause, the assignment is tried again.
pub type WorkerError = Box<dyn std::error::Error + Send + Sync>;

/// A way to have other processes do a search's scanning.
#[async_trait]
pub trait Remote: Send + Sync {
    /// How many assignments to have out at once.
    fn capacity(&self) -> usize;

    /// Has another process call [`answer`].
    async fn run(&self, assignment: &Assignment) -> std::result::Result<Page, WorkerError>;
}

/// The items of one day, or of `raw/`, and what to scan them for.
type Part = (Label, Arc<Scanner>, Vec<Item>);

/// An item, a step of it, and a piece of that step's result.
type Cursor = (usize, usize, usize);

/// One worker's share of a search: some objects of one source, what to look for, and where to resume.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Assignment {
    job: Job,
    items: Vec<Item>,
    from: Cursor,
}

/// A worker's reply: as many results as fit, and where to resume if there are more.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Page {
    /// Each is a [`Found`] as a line of JSON and then its hits, in zstd and base64.
    pieces: Vec<String>,
    next: Option<Cursor>,
    /// The requests that this page took. A [`Remote`] adds the cost of the invocation.
    pub stats: Stats,
}

/// The worker's side: scans `assignment` until it is done or a page is full.
pub async fn answer(store: &SharedStore, assignment: Assignment) -> Result<Page> {
    let Assignment { job, items, from } = assignment;
    let (store, meter) = Meter::around(store);
    let lake = SourceLake::new(&store, &job.source);
    let is_of_source = |item: &Item| match item {
        Item::File { key, .. } => key.starts_with(&lake.table_folder()),
        Item::Raw { key, .. } => key.starts_with(&lake.raw_folder()),
    };
    if !items.iter().all(is_of_source) {
        return Err(SearchError::Other(format!("the assignment names objects outside {}", job.source)));
    }
    let scanner = Scanner::new(&store, job, lake.columns().await?, Arc::default())?;
    let units = items.into_iter().enumerate().skip(from.0).map(move |(label, item)| {
        Ok(Unit {
            label,
            scanner: scanner.clone(),
            item,
            first_step: if label == from.0 { from.1 } else { 0 },
        })
    });
    let mut results = scan(stream::iter(units));
    let (mut page, mut size) = (Page::default(), 0);
    'page: while let Some((item, found)) = results.try_next().await? {
        let step = found.step;
        let skipped = if (item, step) == (from.0, from.1) { from.2 } else { 0 };
        for (number, piece) in into_pieces(found).into_iter().enumerate().skip(skipped) {
            let piece = pack(&piece)?;
            size += piece.len() + 4;
            if size > MAX_PAGE_BYTES && !page.pieces.is_empty() {
                page.next = Some((item, step, number));
                break 'page;
            }
            page.pieces.push(base64_simd::STANDARD.encode_to_string(piece));
        }
    }
    Ok(Page { stats: meter.total(), ..page })
}

/// Cuts a result the same way every time. Each piece adds up correctly by itself.
fn into_pieces(mut found: Found) -> Vec<Found> {
    let (mut pieces, mut size) = (Vec::new(), usize::MAX);
    let mut with_room = |pieces: &mut Vec<Found>, bytes: usize| {
        if size >= PIECE_BYTES {
            pieces.push(Found::default());
            size = 0;
        }
        size += bytes;
        pieces.len() - 1
    };
    for hit in hits::each(&mut std::mem::take(&mut found.hits)) {
        let last = with_room(&mut pieces, hit.len());
        pieces[last].hits.extend_from_slice(hit);
    }
    for (value, count) in std::mem::take(&mut found.values) {
        let last = with_room(&mut pieces, value.len() + 16);
        pieces[last].values.insert(value, count);
        pieces[last].matches += count;
        found.matches -= count;
    }
    pieces.push(found);
    pieces
}

fn pack(piece: &Found) -> std::io::Result<Vec<u8>> {
    zstd::bulk::compress(&[&serde_json::to_vec(piece)?, &b"\n"[..], &piece.hits].concat(), 1)
}

fn unpack(piece: &str) -> Option<Found> {
    let bytes = zstd::decode_all(&base64_simd::STANDARD.decode_to_vec(piece).ok()?[..]).ok()?;
    let end = bytes.iter().position(|byte| *byte == b'\n')?;
    Some(Found { hits: bytes[end + 1..].to_vec(), ..serde_json::from_slice(&bytes[..end]).ok()? })
}

/// The coordinator's side: spreads `parts` over workers, and yields their results in order.
pub(crate) fn scatter<'a>(
    remote: Arc<dyn Remote>,
    parts: BoxStream<'a, Result<Part>>,
) -> BoxStream<'a, Result<(Label, Found)>> {
    let capacity = remote.capacity();
    let assignments = parts.map_ok(|(label, scanner, items)| {
        let mut shares: Vec<(u64, Vec<Item>)> = Vec::new();
        for item in items {
            match shares.last_mut() {
                Some((bytes, share))
                    if *bytes < BYTES_PER_ASSIGNMENT && share.len() < ITEMS_PER_ASSIGNMENT =>
                {
                    *bytes += item.size();
                    share.push(item);
                }
                _ => shares.push((item.size(), vec![item])),
            }
        }
        stream::iter(shares).map(move |(_, items)| {
            // The range is fixed here, so that every page of an assignment cuts the same results.
            let job = Job { times: scanner.times().into_inner(), ..scanner.job.clone() };
            Result::Ok((label, Assignment { job, items, from: Cursor::default() }))
        })
    });
    let started = assignments.try_flatten().map_ok(move |(label, assignment)| {
        let remote = remote.clone();
        async move {
            let first = fetch_page(&*remote, &assignment).await?;
            Ok(pages(remote, assignment, first).map_ok(move |found| (label, found)))
        }
    });
    started.try_buffered(capacity).try_flatten().boxed()
}

fn pages(remote: Arc<dyn Remote>, assignment: Assignment, first: Page) -> BoxStream<'static, Result<Found>> {
    let later = stream::try_unfold((first.next, assignment), move |(next, assignment)| {
        let remote = remote.clone();
        async move {
            let Some(from) = next else { return Result::Ok(None) };
            let assignment = Assignment { from, ..assignment };
            let page = fetch_page(&*remote, &assignment).await?;
            let next = page.next;
            Ok(Some((page, (next, assignment))))
        }
    });
    let results = stream::iter([Ok(first)]).chain(later).map_ok(|page| {
        let not_understood = || {
            SearchError::Other("a worker's reply is not understood: is it the same version of Silt?".into())
        };
        let pieces = page.pieces.into_iter().map(move |piece| unpack(&piece).ok_or_else(not_understood));
        stream::iter(pieces.chain([Ok(Found { stats: page.stats, ..Found::default() })]))
    });
    results.try_flatten().boxed()
}

async fn fetch_page(remote: &dyn Remote, assignment: &Assignment) -> Result<Page> {
    let mut reply = remote.run(assignment).await;
    for _ in 1..ATTEMPTS {
        if reply.is_err() {
            reply = remote.run(assignment).await;
        }
    }
    reply.map_err(|why| {
        SearchError::Other(format!("the search is incomplete, as a worker failed {ATTEMPTS} times: {why}"))
    })
}
