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
use crate::{Result, TableError, share_out};

/// The number is the version of the filter, and of what a word is.
pub(crate) const FOOTER_KEY: &str = "silt.words.1";
/// Of a row group's own size. With the filter added, that makes it under 15% of the file.
const BUDGET: f64 = 0.17;
/// Fuse filters waste room when they are much smaller.
const TOKENS_PER_SHARD: usize = 8000;
const MAX_SHARDS: usize = 128;
/// Stands for the shortest length of a row group that has no filter.
const UNFILTERED: u8 = MAX_LENGTH_CLASS + 1;

#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Directory {
    /// Where each shard begins in the file, and where the last one ends.
    shards: Vec<u64>,
    /// Per row group, the shortest words that its filter holds. Short ones are left out when all would not fit.
    shortest: Vec<u8>,
}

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
        let mut dealt = vec![Vec::new(); self.shards.len()];
        dealt.iter_mut().for_each(|shard| shard.reserve(count / self.shards.len() * 9 / 8));
        columns.iter().flatten().for_each(|token| dealt[shard_of(*token, self.shards.len())].push(token.0));
        let mut seen = HashSet::default();
        let mut by_length = [0; UNFILTERED as usize];
        for shard in &mut dealt {
            seen.clear();
            shard.retain(|token| seen.insert(*token));
            shard.iter().for_each(|token| by_length[usize::from(Token(*token).length_class())] += 1);
        }

        let may_fit =
            |shortest: &u8| by_length[usize::from(*shortest)..].iter().sum::<usize>() * 5 / 4 <= budget;
        let built = (1..UNFILTERED).filter(may_fit).find_map(|shortest| {
            let filters: Option<Vec<_>> =
                share_out(rows, dealt.iter().collect(), |shard| build(shard, shortest));
            let fits = |filters: &Vec<Vec<u8>>| {
                filters.iter().map(|filter| 4 + filter.len()).sum::<usize>() <= budget
            };
            Some((shortest, filters.filter(fits)?))
        });
        let (shortest, filters) = built.unwrap_or((UNFILTERED, vec![Vec::new(); dealt.len()]));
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
        let split = |mut shard: Bytes| {
            let next = |_| {
                let length = shard.try_get_u32_le().ok().map(|length| length as usize);
                let is_whole = |length: &usize| {
                    *length <= shard.len() && !(1..=BinaryFuse8::DESCRIPTOR_LEN).contains(length)
                };
                length.filter(is_whole).map(|length| shard.split_to(length))
            };
            directory.shortest.iter().map(next).collect::<Option<Vec<Bytes>>>()
        };
        let filters: Option<Vec<_>> = fetcher.fetch(&ranges).await?.into_iter().map(split).collect();
        let filters = filters.ok_or_else(|| TableError::Foreign("its word filter is damaged".into()))?;
        Ok(Self { filters: shards.into_iter().zip(filters).collect(), directory })
    }

    /// Whether the row group probably holds `token`, or certainly does not. Nothing if the filter cannot say.
    pub fn holds(&self, group: usize, token: Token) -> Option<bool> {
        self.directory.shortest.get(group).filter(|shortest| token.length_class() >= **shortest)?;
        let filter =
            &self.filters.get(&shard_of(token, self.directory.shards.len().saturating_sub(1)))?[group];
        let parts = filter.split_at_checked(BinaryFuse8::DESCRIPTOR_LEN);
        Some(parts.is_some_and(|(descriptor, fingerprints)| {
            BinaryFuse8Ref::from_dma(descriptor, fingerprints).contains(&token.0)
        }))
    }
}
