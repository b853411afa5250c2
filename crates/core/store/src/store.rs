use std::ops::Range;
use std::sync::Arc;

use async_trait::async_trait;
use bytes::Bytes;
use futures::stream::{self, BoxStream};
use futures::{StreamExt, TryStreamExt};
use jiff::Timestamp;

use crate::{ErrorKind, Result};

pub type SharedStore = Arc<dyn Store>;

/// Stands for an object's content in a later conditional write.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Version(pub String);

impl Version {
    pub(crate) fn of(content: &[u8]) -> Self {
        Self(format!("{:x}", xxhash_rust::xxh3::xxh3_128(content)))
    }
}

#[derive(Clone, Debug)]
pub struct Object {
    pub bytes: Bytes,
    pub version: Version,
}

#[derive(Clone, Debug)]
pub enum PutMode {
    Overwrite,
    /// Fails with [`ErrorKind::Precondition`] if the key exists.
    IfAbsent,
    /// Fails with [`ErrorKind::Precondition`] if the object has changed or is gone.
    IfVersion(Version),
}

impl PutMode {
    /// Replaces exactly what an earlier read found, which may have been nothing.
    pub fn replacing(found: Option<Version>) -> Self {
        found.map_or(Self::IfAbsent, Self::IfVersion)
    }
}

/// A listed object.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Entry {
    pub key: String,
    pub size: u64,
    pub modified: Timestamp,
}

#[derive(Clone, Debug, Default)]
pub struct Listing {
    pub prefix: String,
    /// Only keys that sort after this.
    pub after: String,
    /// Report the folders just below the prefix in place of what they hold.
    pub shallow: bool,
}

impl Listing {
    pub fn of(prefix: impl Into<String>) -> Self {
        Self { prefix: prefix.into(), ..Self::default() }
    }
}

/// Part of a listing, in key order. It may be short, or empty, and still have a successor.
#[derive(Debug, Default)]
pub struct Page {
    pub entries: Vec<Entry>,
    /// Whole prefixes, each ending in `/`.
    pub folders: Vec<String>,
    pub next: Option<String>,
}

/// Keys are relative to the store's root. A write is atomic, and is seen by every later call.
#[async_trait]
pub trait Store: Send + Sync {
    /// Where another program finds `key`: a path or an `s3://` URL.
    fn url(&self, key: &str) -> String;

    async fn get(&self, key: &str) -> Result<Object>;

    /// `range` must be inside the object and not empty.
    async fn get_range(&self, key: &str, range: Range<u64>) -> Result<Bytes>;

    async fn put(&self, key: &str, bytes: Bytes, mode: PutMode) -> Result<Version>;

    /// Copies without downloading. If `to` exists it is left alone, and that is no error.
    async fn copy(&self, from: &str, to: &str) -> Result<()>;

    /// The first page of `listing`, or the one that an earlier page's `next` names.
    async fn list_page(&self, listing: &Listing, next: Option<String>) -> Result<Page>;

    /// An absent key counts as deleted. After an error, any of the keys may be left.
    async fn delete(&self, keys: &[String]) -> Result<()>;
}

impl dyn Store {
    pub async fn get_if_present(&self, key: &str) -> Result<Option<Object>> {
        match self.get(key).await {
            Err(error) if error.kind == ErrorKind::NotFound => Ok(None),
            other => other.map(Some),
        }
    }

    /// Writes an object whose key decides its content, so that an earlier write is as good as this one.
    pub async fn put_once(&self, key: &str, bytes: Bytes) -> Result<()> {
        match self.put(key, bytes, PutMode::IfAbsent).await {
            Err(error) if error.kind != ErrorKind::Precondition => Err(error),
            _ => Ok(()),
        }
    }

    pub fn pages(&self, listing: Listing) -> BoxStream<'_, Result<Page>> {
        let pages = stream::try_unfold((listing, Some(None)), move |(listing, next)| async move {
            let Some(next) = next else { return Ok(None) };
            let page = self.list_page(&listing, next).await?;
            let next = page.next.clone().map(Some);
            Ok(Some((page, (listing, next))))
        });
        pages.boxed()
    }

    /// Every object whose key starts with `prefix`.
    pub async fn list(&self, prefix: &str) -> Result<Vec<Entry>> {
        self.pages(Listing::of(prefix)).map_ok(|page| page.entries).try_concat().await
    }

    /// The names of the folders directly in `prefix`.
    pub async fn folders(&self, prefix: &str) -> Result<Vec<String>> {
        let pages = self.pages(Listing { shallow: true, ..Listing::of(prefix) });
        let folders: Vec<String> = pages.map_ok(|page| page.folders).try_concat().await?;
        Ok(folders.iter().map(|folder| folder[prefix.len()..folder.len() - 1].to_owned()).collect())
    }

    /// Deletes the objects under `prefix` that `doomed` picks, given the rest of their key.
    pub async fn delete_under(&self, prefix: &str, doomed: impl Fn(&str) -> bool) -> Result<usize> {
        let keys = self.list(prefix).await?.into_iter().map(|entry| entry.key);
        let keys: Vec<String> = keys.filter(|key| doomed(&key[prefix.len()..])).collect();
        if !keys.is_empty() {
            self.delete(&keys).await?;
        }
        Ok(keys.len())
    }
}
