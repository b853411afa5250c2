//! Orders strings of bytes, spilling to temporary files when they outgrow a memory budget.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::collections::binary_heap::PeekMut;
use std::fs::File;
use std::hint::black_box;
use std::io::{self, BufRead, BufReader, BufWriter, Read, Result, Seek, Write};

/// Each open run costs a file descriptor and a decoder, so this many are merged into one.
const MAX_RUNS: usize = 100;
const BUFFER_BYTES: usize = 1 << 17;

/// What items are ordered by. Items with one key are ordered by their bytes, so equal items are neighbours.
pub type SortKey = [u64; 4];
/// A temporary file of sorted items, open for reading.
type Run = BufReader<zstd::Decoder<'static, BufReader<File>>>;

/// An item's key, and where its bytes are in [`Held::bytes`].
struct Entry {
    key: SortKey,
    start: u32,
    end: u32,
}

/// The items that are in memory.
#[derive(Default)]
struct Held {
    bytes: Vec<u8>,
    entries: Vec<Entry>,
}

impl Held {
    fn sort(&mut self) {
        let item = |entry: &Entry| &self.bytes[entry.start as usize..entry.end as usize];
        self.entries.sort_unstable_by(|a, b| a.key.cmp(&b.key).then_with(|| item(a).cmp(item(b))));
    }

    /// Items are scattered in memory. Touching many in one go lets the processor wait for them together.
    #[inline]
    fn fetch_ahead(&self, index: usize) {
        const AHEAD: usize = 32;
        if index.is_multiple_of(AHEAD) {
            let byte = |at: u32| self.bytes.get(at as usize).copied().unwrap_or_default();
            let coming = self.entries.iter().skip(index).take(AHEAD);
            black_box(coming.fold(0, |sum, entry| sum ^ byte(entry.start) ^ byte(entry.end)));
        }
    }

    #[inline]
    fn get(&self, index: usize) -> Option<(&SortKey, &[u8])> {
        self.entries
            .get(index)
            .map(|entry| (&entry.key, &self.bytes[entry.start as usize..entry.end as usize]))
    }
}

/// An external merge sort of strings of bytes.
pub struct ExternalSort {
    budget: usize,
    held: Held,
    runs: Vec<File>,
}

impl ExternalSort {
    /// An empty sort that holds about `budget` bytes in memory, and spills the rest.
    pub fn new(budget: usize) -> Self {
        Self { budget, held: Held::default(), runs: Vec::new() }
    }

    /// Adds a copy of `item`.
    #[inline]
    pub fn push(&mut self, key: SortKey, item: &[u8]) -> Result<()> {
        if self.held.bytes.len() + item.len() + self.held.entries.len() * size_of::<Entry>() > self.budget {
            self.spill()?;
        }
        let Held { bytes, entries } = &mut self.held;
        if bytes.len() > self.budget / 256 && bytes.capacity() < self.budget {
            // Pages cost nothing until touched, whereas doubling would copy and hold two buffers.
            let rest = self.budget.saturating_sub(bytes.len());
            entries.reserve_exact(rest / (size_of::<Entry>() + bytes.len() / entries.len()));
            bytes.reserve_exact(rest);
        }
        let start = bytes.len() as u32;
        bytes.extend_from_slice(item);
        entries.push(Entry { key, start, end: bytes.len() as u32 });
        Ok(())
    }

    /// Gives all the items in order.
    pub fn finish(mut self) -> Result<Sorted> {
        if self.runs.is_empty() {
            self.held.sort();
            return Ok(Sorted(Items::Held(self.held, 0)));
        }
        self.spill()?;
        Sorted::merging(self.runs)
    }

    /// Moves the items in memory to a new run, and keeps their buffers for the next items.
    fn spill(&mut self) -> Result<()> {
        if self.runs.len() == MAX_RUNS {
            let mut merged = Sorted::merging(std::mem::take(&mut self.runs))?;
            self.runs.push(merged.write_run()?);
        }
        self.held.sort();
        let mut sorted = Sorted(Items::Held(std::mem::take(&mut self.held), 0));
        self.runs.push(sorted.write_run()?);
        if let Items::Held(mut held, _) = sorted.0 {
            held.bytes.clear();
            held.entries.clear();
            self.held = held;
        }
        Ok(())
    }
}

/// A cursor over sorted items: [`Self::peek`] shows one, and [`Self::advance`] moves on.
pub struct Sorted(Items);

enum Items {
    /// Nothing was spilled. The number is the index of the next item.
    Held(Held, usize),
    /// `heads` has the least item that is left in each run, with its key and the index of the run.
    Merged { runs: Vec<Run>, heads: BinaryHeap<Reverse<(SortKey, Vec<u8>, usize)>> },
}

impl Sorted {
    fn merging(runs: Vec<File>) -> Result<Self> {
        let open = |run| Ok(BufReader::with_capacity(BUFFER_BYTES, zstd::Decoder::new(run)?));
        let mut runs = runs.into_iter().map(open).collect::<Result<Vec<_>>>()?;
        let mut heads = BinaryHeap::new();
        for (index, run) in runs.iter_mut().enumerate() {
            let mut item = Vec::new();
            if let Some(key) = read_item(run, &mut item)? {
                heads.push(Reverse((key, item, index)));
            }
        }
        Ok(Self(Items::Merged { runs, heads }))
    }

    /// The least item that is left, and its key.
    #[inline]
    pub fn peek(&self) -> Option<(&SortKey, &[u8])> {
        match &self.0 {
            Items::Held(held, next) => held.get(*next),
            Items::Merged { heads, .. } => heads.peek().map(|Reverse((key, item, _))| (key, &item[..])),
        }
    }

    /// Moves past the item that [`Self::peek`] shows.
    #[inline]
    pub fn advance(&mut self) -> Result<()> {
        match &mut self.0 {
            Items::Held(held, next) => {
                *next += 1;
                held.fetch_ahead(*next);
            }
            Items::Merged { runs, heads } => {
                let Some(mut head) = heads.peek_mut() else { return Ok(()) };
                let Reverse((key, item, index)) = &mut *head;
                match read_item(&mut runs[*index], item)? {
                    Some(next) => *key = next,
                    None => _ = PeekMut::pop(head),
                }
            }
        }
        Ok(())
    }

    fn write_run(&mut self) -> Result<File> {
        let mut out = BufWriter::with_capacity(BUFFER_BYTES, zstd::Encoder::new(tempfile::tempfile()?, -1)?);
        while let Some((key, item)) = self.peek() {
            out.write_all(key.map(u64::to_le_bytes).as_flattened())?;
            out.write_all(&(item.len() as u32).to_le_bytes())?;
            out.write_all(item)?;
            self.advance()?;
        }
        let mut file = out.into_inner().map_err(io::IntoInnerError::into_error)?.finish()?;
        file.rewind()?;
        Ok(file)
    }
}

/// Returns the key of the item, if the run had another.
fn read_item(run: &mut Run, item: &mut Vec<u8>) -> Result<Option<SortKey>> {
    if run.fill_buf()?.is_empty() {
        return Ok(None);
    }
    let mut key = [[0; 8]; 4];
    let mut length = [0; 4];
    run.read_exact(key.as_flattened_mut())?;
    run.read_exact(&mut length)?;
    item.resize(u32::from_le_bytes(length) as usize, 0);
    run.read_exact(item)?;
    Ok(Some(key.map(u64::from_le_bytes)))
}
