//! Where a file's bytes come from, and what makes it the same file next time.

use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use bytes::{Buf, Bytes};
use jiff::Timestamp;
use silt_row::EARLIEST_TIME;
use silt_store::{Entry, SharedStore};

use super::decompress::{Stream, as_text};

const DOWNLOAD_BYTES: u64 = 16 << 20;

/// Hears how many stored bytes were just read.
pub type OnRead = Arc<dyn Fn(u64) + Send + Sync>;

#[derive(Clone)]
pub struct Input {
    pub size: u64,
    /// The arrival time of its events, unless the caller knows better.
    pub modified: Timestamp,
    location: Location,
}

#[derive(Clone)]
enum Location {
    File(PathBuf),
    Object(SharedStore, String),
    StandardInput,
}

impl Input {
    pub fn file(path: &Path) -> io::Result<Self> {
        let metadata = path.metadata()?;
        let modified = Timestamp::try_from(metadata.modified()?).map_err(io::Error::other)?;
        Ok(Self { size: metadata.len(), modified, location: Location::File(path.to_owned()) })
    }

    pub fn object(store: &SharedStore, entry: Entry) -> Self {
        Self {
            size: entry.size,
            modified: entry.modified,
            location: Location::Object(store.clone(), entry.key),
        }
    }

    pub fn standard_input(now: Timestamp) -> Self {
        Self { size: 0, modified: now, location: Location::StandardInput }
    }

    /// Reproducible builds and some archives date every file 1970 or 1980, which says nothing of its events.
    pub fn arrival(&self, now: Timestamp) -> Timestamp {
        if self.modified < EARLIEST_TIME { now } else { self.modified }
    }

    pub fn name(&self) -> String {
        match &self.location {
            Location::File(path) => path.display().to_string(),
            Location::Object(store, key) => store.url(key),
            Location::StandardInput => "standard input".into(),
        }
    }

    /// Stays the same when the file is named by another route, rotated or compressed.
    pub(super) fn identity(&self) -> String {
        let host = gethostname::gethostname();
        let path = match &self.location {
            Location::File(path) => path,
            Location::Object(..) => return self.name(),
            // Two runs of a job may print the same, and only their times tell them apart.
            Location::StandardInput => return format!("{}:{}", host.display(), self.modified),
        };
        let path = path.canonicalize().unwrap_or_else(|_| path.clone());
        format!("{}:{}", host.display(), before_rotation(&path.to_string_lossy()))
    }

    /// The file as UTF-8, more or less. Reading blocks.
    pub(super) fn open(&self, on_read: OnRead) -> io::Result<Stream> {
        let stored: Stream = match &self.location {
            Location::File(path) => Box::new(std::fs::File::open(path)?),
            Location::StandardInput => Box::new(io::stdin()),
            Location::Object(store, key) => Box::new(Download {
                store: store.clone(),
                key: key.clone(),
                left: 0..self.size,
                held: Bytes::new(),
            }),
        };
        as_text(Box::new(Counted(stored, on_read)))
    }
}

/// `app.log` for `app.log.2.gz` and for `app.log-20260101`.
pub fn before_rotation(path: &str) -> &str {
    let path = [".gz", ".zst"].iter().find_map(|ending| path.strip_suffix(ending)).unwrap_or(path);
    let is_suffix = |suffix: &str| {
        let digits = suffix.bytes().filter(u8::is_ascii_digit).count();
        let is_count = suffix.starts_with('.') && (1..=3).contains(&digits) && suffix.len() == digits + 1;
        is_count || (suffix.starts_with(['-', '.']) && suffix[1..].starts_with("20") && digits >= 8)
    };
    let words = path.trim_end_matches(|c: char| c.is_ascii_digit() || "-._".contains(c));
    let start = (words.len()..path.len()).find(|start| is_suffix(&path[*start..]));
    &path[..start.filter(|_| words.ends_with(char::is_alphabetic)).unwrap_or(path.len())]
}

struct Counted(Stream, OnRead);

impl Read for Counted {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer).inspect(|count| self.1(*count as u64))
    }
}

struct Download {
    store: SharedStore,
    key: String,
    left: std::ops::Range<u64>,
    held: Bytes,
}

impl Read for Download {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.held.is_empty() && !self.left.is_empty() {
            let range = self.left.start..self.left.end.min(self.left.start + DOWNLOAD_BYTES);
            let request = self.store.get_range(&self.key, range.clone());
            self.held = tokio::runtime::Handle::current().block_on(request).map_err(io::Error::other)?;
            self.left.start = range.end;
        }
        (&mut self.held).reader().read(buffer)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rotation_suffixes_go_and_numbers_that_name_a_file_stay() {
        for rotated in [
            "app.log.1",
            "app.log.12.gz",
            "app.log-20260101.zst",
            "app.log.2026-01-01",
            "app.log.gz",
            "app.log.2026-01-01_10",
        ] {
            assert_eq!(before_rotation(rotated), "app.log");
        }
        assert_eq!(["web1.2", "web-1-20260101"].map(before_rotation), ["web1", "web-1"]);
        for own_name in ["web-1", "web2", "logs/10.0.0.1", "app.1.log", "logs/2026-01-01"] {
            assert_eq!(before_rotation(own_name), own_name);
        }
    }
}
