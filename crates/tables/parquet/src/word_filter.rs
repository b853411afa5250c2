//! Which words each row group holds, stored between a file's last row group and its footer.
//!
//! Tokens are dealt into shards by their hash, and a shard holds one binary fuse filter per row group.
//! So one small request answers for one word across the whole file.

use std::collections::BTreeMap;
use std::io;

use bytes::{Buf, Bytes};
use foldhash::HashSet;
use serde::{Deserialize, Serialize};
use silt_query::words::{MAX_LENGTH_CLASS, Token};
use xorf::{BinaryFuse8, BinaryFuse8Ref, DmaSerializable, Filter, FilterRef};

use crate::read::fetch::Fetcher;
use crate::{Result, TableError, par_map};

/// The number is the version of the filter, and of what a word is.
pub(crate) const FOOTER_KEY: &str = "silt.words.1";
/// The most that a row group's filters may take, as a share of its size. That is under 15% of the file.
const BUDGET: f64 = 0.17;
/// Fuse filters waste room when they are much smaller.
const TOKENS_PER_SHARD: usize = 8000;
const MAX_SHARDS: usize = 128;
/// Each filter in a shard is preceded by its length.
const LENGTH_BYTES: usize = size_of::<u32>();
/// Stands for the shortest length of a row group that has no filter.
const UNFILTERED: u8 = MAX_LENGTH_CLASS + 1;

#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Directory {
    /// Where each shard begins in the file, and where the last one ends.
    shards: Vec<u64>,
    /// Per row group, the shortest words that its filter holds. Short ones are left out when all would not fit.
    shortest: Vec<u8>,
}

/// Scales the high half of the token's hash to `0..shards`. The low bits hold its length.
fn shard_of(token: Token, shards: usize) -> usize {
    (((token.0 >> 32) * shards as u64) >> 32) as usize
}

#[derive(Default)]
pub(crate) struct FilterBuilder {
    /// In each, per row group: a length, and that many bytes of filter.
    shards: Vec<Vec<u8>>,
    shortest: Vec<u8>,
}

impl FilterBuilder {
    pub(crate) fn add_group(&mut self, columns: &[Vec<Token>], group_bytes: usize, rows: usize) {
        let budget = (group_bytes as f64 * BUDGET) as usize;
        let count: usize = columns.iter().map(Vec::len).sum();
        if self.shards.is_empty() {
            self.shards.resize((count.min(budget) / TOKENS_PER_SHARD).clamp(1, MAX_SHARDS), Vec::new());
        }
        let dealt = DealtTokens::new(columns, count, self.shards.len());
        let unfiltered = (UNFILTERED, vec![Vec::new(); self.shards.len()]);
        let (shortest, filters) = dealt.filters_within(budget, rows).unwrap_or(unfiltered);
        self.shortest.push(shortest);
        for (shard, filter) in self.shards.iter_mut().zip(filters) {
            shard.extend((filter.len() as u32).to_le_bytes());
            shard.extend(filter);
        }
    }

    /// Writes the shards, the first of them at `offset` in the file.
    pub(crate) fn write(
        self,
        offset: u64,
        mut write: impl FnMut(&[u8]) -> io::Result<()>,
    ) -> io::Result<Directory> {
        let mut shards = vec![offset];
        for shard in &self.shards {
            write(shard)?;
            shards.push(shards[shards.len() - 1] + shard.len() as u64);
        }
        Ok(Directory { shards, shortest: self.shortest })
    }
}

/// The distinct tokens of one row group.
struct DealtTokens {
    by_shard: Vec<Vec<u64>>,
    /// How many there are in each class of length.
    by_length: [usize; UNFILTERED as usize],
}

impl DealtTokens {
    /// Deals the `count` tokens of `columns` into `shards`, and drops the repeats.
    fn new(columns: &[Vec<Token>], count: usize, shards: usize) -> Self {
        let mut by_shard = vec![Vec::new(); shards];
        for shard in &mut by_shard {
            // An eighth more than an even share, so that few have to grow.
            shard.reserve(count / shards * 9 / 8);
        }
        for column in columns {
            for token in column {
                by_shard[shard_of(*token, shards)].push(token.0);
            }
        }
        let mut seen = HashSet::default();
        let mut by_length = [0; UNFILTERED as usize];
        for shard in &mut by_shard {
            seen.clear();
            shard.retain(|token| seen.insert(*token));
            for token in shard {
                by_length[usize::from(Token(*token).length_class())] += 1;
            }
        }
        Self { by_shard, by_length }
    }

    /// A filter for each shard, and the shortest length that they hold. Ever longer words are left out until
    /// the filters fit in `budget` bytes. Returns `None` if they never do.
    fn filters_within(&self, budget: usize, rows: usize) -> Option<(u8, Vec<Vec<u8>>)> {
        for shortest in 1..UNFILTERED {
            let tokens: usize = self.by_length[usize::from(shortest)..].iter().sum();
            let estimated_bytes = tokens * 5 / 4;
            if estimated_bytes > budget {
                continue;
            }
            let filters: Option<Vec<_>> =
                par_map(rows, self.by_shard.iter().collect(), |shard| build(shard, shortest));
            let Some(filters) = filters else { continue };
            let bytes: usize = filters.iter().map(|filter| LENGTH_BYTES + filter.len()).sum();
            if bytes <= budget {
                return Some((shortest, filters));
            }
        }
        None
    }
}

/// The filter of those `tokens` that are at least as long as `shortest`.
/// Empty for no tokens. Nothing if, as very rarely happens, no filter can be found for them.
fn build(tokens: &[u64], shortest: u8) -> Option<Vec<u8>> {
    let kept: Vec<u64> =
        tokens.iter().copied().filter(|token| Token(*token).length_class() >= shortest).collect();
    if kept.is_empty() {
        return Some(Vec::new());
    }
    let filter = BinaryFuse8::try_from(kept).ok()?;
    let mut bytes = vec![0; BinaryFuse8::DESCRIPTOR_LEN];
    filter.dma_copy_descriptor_to(&mut bytes);
    bytes.extend_from_slice(filter.dma_fingerprints());
    Some(bytes)
}

/// The filter of each of a shard's row `groups`, or `None` if the shard is malformed.
fn split_shard(mut shard: Bytes, groups: usize) -> Option<Vec<Bytes>> {
    let mut filters = Vec::with_capacity(groups);
    for _ in 0..groups {
        let length = shard.try_get_u32_le().ok()? as usize;
        let lacks_fingerprints = (1..=BinaryFuse8::DESCRIPTOR_LEN).contains(&length);
        if length > shard.len() || lacks_fingerprints {
            return None;
        }
        filters.push(shard.split_to(length));
    }
    Some(filters)
}

/// The part of a file's word filter that was fetched for some tokens.
pub struct WordLookup {
    directory: Directory,
    /// By shard, and then by row group.
    filters: BTreeMap<usize, Vec<Bytes>>,
}

impl WordLookup {
    pub(crate) async fn fetch(directory: Directory, tokens: &[Token], fetcher: &mut Fetcher) -> Result<Self> {
        let count = directory.shards.len().saturating_sub(1);
        let useful = tokens.iter().filter(|token| {
            count > 0 && directory.shortest.iter().any(|shortest| token.length_class() >= *shortest)
        });
        let shards: Vec<usize> = useful.map(|token| shard_of(*token, count)).collect();
        let ranges: Vec<_> =
            shards.iter().map(|shard| directory.shards[*shard]..directory.shards[shard + 1]).collect();
        let split = |shard| split_shard(shard, directory.shortest.len());
        let filters: Option<Vec<_>> = fetcher.fetch(&ranges).await?.into_iter().map(split).collect();
        let filters = filters.ok_or_else(|| TableError::Foreign("its word filter is damaged".into()))?;
        Ok(Self { filters: shards.into_iter().zip(filters).collect(), directory })
    }

    /// Whether the row group probably holds `token`, or certainly does not. Nothing if the filter cannot say.
    pub fn holds(&self, group: usize, token: Token) -> Option<bool> {
        if token.length_class() < *self.directory.shortest.get(group)? {
            return None;
        }
        let filter =
            &self.filters.get(&shard_of(token, self.directory.shards.len().saturating_sub(1)))?[group];
        let parts = filter.split_at_checked(BinaryFuse8::DESCRIPTOR_LEN);
        Some(parts.is_some_and(|(descriptor, fingerprints)| {
            BinaryFuse8Ref::from_dma(descriptor, fingerprints).contains(&token.0)
        }))
    }
}
