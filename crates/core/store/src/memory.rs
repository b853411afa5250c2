use std::collections::BTreeMap;
use std::ops::{Bound, Range};
use std::sync::{Mutex, MutexGuard, PoisonError};

use async_trait::async_trait;
use bytes::Bytes;
use jiff::Timestamp;

use crate::{Entry, ErrorKind, Listing, Object, Page, PutMode, Result, Store, StoreError, Version};

/// A store for tests and simulations.
pub struct MemoryStore {
    objects: Mutex<BTreeMap<String, (Object, Timestamp)>>,
    page_size: usize,
    clock: Box<dyn Fn() -> Timestamp + Send + Sync>,
}

impl Default for MemoryStore {
    fn default() -> Self {
        Self::new(1000, Timestamp::default)
    }
}

impl MemoryStore {
    /// An empty store that lists `page_size` keys at a time, and dates its objects by `clock`.
    pub fn new(page_size: usize, clock: impl Fn() -> Timestamp + Send + Sync + 'static) -> Self {
        Self { objects: Mutex::default(), page_size, clock: Box::new(clock) }
    }

    fn objects(&self) -> MutexGuard<'_, BTreeMap<String, (Object, Timestamp)>> {
        self.objects.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[async_trait]
impl Store for MemoryStore {
    fn url(&self, key: &str) -> String {
        format!("memory://lake/{key}")
    }

    async fn get(&self, key: &str) -> Result<Object> {
        let found = self.objects().get(key).map(|(object, _)| object.clone());
        found.ok_or_else(|| StoreError::new(ErrorKind::NotFound, self.url(key), "no such object"))
    }

    async fn get_range(&self, key: &str, range: Range<u64>) -> Result<Bytes> {
        Ok(self.get(key).await?.bytes.slice(range.start as usize..range.end as usize))
    }

    async fn put(&self, key: &str, bytes: Bytes, mode: PutMode) -> Result<Version> {
        let mut objects = self.objects();
        let allowed = match (mode, objects.get(key)) {
            (PutMode::Overwrite, _) | (PutMode::IfAbsent, None) => true,
            (PutMode::IfVersion(expected), Some((object, _))) => object.version == expected,
            _ => false,
        };
        if !allowed {
            return Err(StoreError::new(ErrorKind::Precondition, self.url(key), "changed by someone else"));
        }
        let version = Version::of(&bytes);
        objects.insert(key.to_owned(), (Object { bytes, version: version.clone() }, (self.clock)()));
        Ok(version)
    }

    async fn copy(&self, from: &str, to: &str) -> Result<()> {
        let object = self.get(from).await?;
        self.objects().entry(to.to_owned()).or_insert((object, (self.clock)()));
        Ok(())
    }

    async fn list_page(&self, listing: &Listing, next: Option<String>) -> Result<Page> {
        let after = next.as_ref().unwrap_or(&listing.after);
        let start =
            if *after < listing.prefix { Bound::Included(&listing.prefix) } else { Bound::Excluded(after) };
        let mut page = Page::default();
        let mut last_key: Option<&String> = None;
        let objects = self.objects();
        for (key, (object, modified)) in objects.range::<String, _>((start, Bound::Unbounded)) {
            let Some(rest) = key.strip_prefix(&listing.prefix) else { break };
            // A shallow listing reports a key that lies in a folder as that folder, and each folder once.
            let folder = match rest.find('/') {
                Some(slash) if listing.shallow => Some(&key[..=listing.prefix.len() + slash]),
                _ => None,
            };
            let is_reported = folder.is_some() && folder == page.folders.last().map(String::as_str);
            if !is_reported {
                if page.entries.len() + page.folders.len() == self.page_size {
                    page.next = last_key.cloned();
                    break;
                }
                let size = object.bytes.len() as u64;
                match folder {
                    Some(folder) => page.folders.push(folder.to_owned()),
                    None => page.entries.push(Entry { key: key.clone(), size, modified: *modified }),
                }
            }
            last_key = Some(key);
        }
        Ok(page)
    }

    async fn delete(&self, keys: &[String]) -> Result<()> {
        let mut objects = self.objects();
        for key in keys {
            objects.remove(key);
        }
        Ok(())
    }
}
