//! Keeps what never changes, so that a process reads it once: footers, word filters, tallies, lists of committed
//! inputs, and objects of `raw/`.

use std::ops::Range;
use std::sync::Arc;

use async_trait::async_trait;
use bytes::Bytes;
use quick_cache::Weighter;
use quick_cache::sync::Cache;
use silt_parquet::TableFile;
use silt_store::{Listing, Object, Page, PutMode, SharedStore, Store, Version};

const FOOTER_BUDGET: u64 = 128 << 20;
const BYTES_BUDGET: u64 = 128 << 20;
/// The caches size their tables by this. They hold more items if those are small.
const EXPECTED_ITEMS: usize = 256;
/// What a key and its bookkeeping take, roughly.
const ENTRY_BYTES: u64 = 256;
/// A file up to this size comes whole with its footer, since a second request would take longer.
const SMALL_FILE_BYTES: u64 = 256 << 10;
/// A footer grows with its file's row groups, and is seldom more than this share of it.
const FILE_BYTES_PER_FOOTER_BYTE: u64 = 1000;
const MIN_READ_AHEAD: u64 = 64 << 10;

/// An object's key, and the part of it if it was not read whole.
type Part = (String, Option<Range<u64>>);

#[derive(Clone)]
struct ByMemory;

impl Weighter<(String, u64), Arc<TableFile>> for ByMemory {
    fn weight(&self, _: &(String, u64), file: &Arc<TableFile>) -> u64 {
        ENTRY_BYTES + file.memory_size() as u64
    }
}

impl Weighter<Part, Object> for ByMemory {
    fn weight(&self, _: &Part, object: &Object) -> u64 {
        ENTRY_BYTES + object.bytes.len() as u64
    }
}

/// What all the queries of one [`crate::Engine`] share. Readers that want the same item wait for one request.
pub(crate) struct Caches {
    /// By key and size.
    files: Cache<(String, u64), Arc<TableFile>, ByMemory>,
    bytes: Cache<Part, Object, ByMemory>,
}

impl Default for Caches {
    fn default() -> Self {
        Self {
            files: Cache::with_weighter(EXPECTED_ITEMS, FOOTER_BUDGET, ByMemory),
            bytes: Cache::with_weighter(EXPECTED_ITEMS, BYTES_BUDGET, ByMemory),
        }
    }
}

/// One query's ways to the lake.
#[derive(Clone)]
pub(crate) struct Stores {
    /// For what changes, and for columns, which are too large to keep.
    pub direct: SharedStore,
    /// Remembers each read, so it must be used only for objects that are written once. Listings pass through.
    pub cached: SharedStore,
    caches: Arc<Caches>,
}

impl Stores {
    pub(crate) fn new(direct: SharedStore, caches: Arc<Caches>) -> Self {
        let cached = Arc::new(CachedStore { store: direct.clone(), caches: caches.clone() });
        Self { direct, cached, caches }
    }

    /// Reads a file's footer. Say which store its further reads go to with [`TableFile::using`].
    pub(crate) async fn open(&self, key: &str, size: u64) -> silt_parquet::Result<Arc<TableFile>> {
        let read_ahead =
            if size <= SMALL_FILE_BYTES { size } else { MIN_READ_AHEAD + size / FILE_BYTES_PER_FOOTER_BYTE };
        let open = async { TableFile::open(&self.direct, key, size, read_ahead).await.map(Arc::new) };
        self.caches.files.get_or_insert_async(&(key.to_owned(), size), open).await
    }
}

struct CachedStore {
    store: SharedStore,
    caches: Arc<Caches>,
}

#[async_trait]
impl Store for CachedStore {
    fn url(&self, key: &str) -> String {
        self.store.url(key)
    }

    async fn get(&self, key: &str) -> silt_store::Result<Object> {
        self.caches.bytes.get_or_insert_async(&(key.to_owned(), None), self.store.get(key)).await
    }

    async fn get_range(&self, key: &str, range: Range<u64>) -> silt_store::Result<Bytes> {
        let part = (key.to_owned(), Some(range.clone()));
        let read = async {
            let bytes = self.store.get_range(key, range).await?;
            Ok(Object { bytes, version: Version(String::new()) })
        };
        self.caches.bytes.get_or_insert_async(&part, read).await.map(|object| object.bytes)
    }

    async fn put(&self, key: &str, bytes: Bytes, mode: PutMode) -> silt_store::Result<Version> {
        self.store.put(key, bytes, mode).await
    }

    async fn copy(&self, from: &str, to: &str) -> silt_store::Result<()> {
        self.store.copy(from, to).await
    }

    async fn list_page(&self, listing: &Listing, next: Option<String>) -> silt_store::Result<Page> {
        self.store.list_page(listing, next).await
    }

    async fn delete(&self, keys: &[String]) -> silt_store::Result<()> {
        self.store.delete(keys).await
    }
}
