//! A file as a listing shows it.

use std::fs::Metadata;
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

/// What a file keeps when it is renamed. Inodes are reused at once, but not with the same time of birth.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct FileId {
    device: u64,
    inode: u64,
    /// When the file was created, if its file system records that.
    pub born: Option<Timestamp>,
}

/// A file's name, identity, size and time at one moment.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Found {
    /// The name that it was found under.
    #[serde(serialize_with = "lossy")]
    pub path: PathBuf,
    /// Which file it is, under any name.
    pub id: FileId,
    /// Its stored size in bytes.
    pub size: u64,
    /// When it was last written.
    pub modified: Timestamp,
}

/// A name that is not UTF-8 must not stop the state from being saved. The id finds the file again.
fn lossy<S: serde::Serializer>(path: &Path, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(&path.to_string_lossy())
}

impl Found {
    /// The file at `path`, if that is a regular file or a link to one.
    pub fn at(path: PathBuf) -> Option<Self> {
        Self::of(path.metadata().ok().filter(Metadata::is_file)?, path)
    }

    /// The file that `metadata` describes, unless that gives no usable time.
    pub fn of(metadata: Metadata, path: PathBuf) -> Option<Self> {
        #[cfg(unix)]
        let (device, inode) = {
            use std::os::unix::fs::MetadataExt;
            (metadata.dev(), metadata.ino())
        };
        #[cfg(not(unix))]
        let (device, inode) = (0, 0);
        let id =
            FileId { device, inode, born: metadata.created().ok().and_then(|born| born.try_into().ok()) };
        Some(Self { path, id, size: metadata.len(), modified: metadata.modified().ok()?.try_into().ok()? })
    }

    /// Whether this is the same file as `earlier` and has not been written since. It may have been renamed.
    pub fn is_unchanged(&self, earlier: &Self) -> bool {
        (self.id, self.size, self.modified) == (earlier.id, earlier.size, earlier.modified)
    }

    /// When it was created, if that is known and is not just when it was copied here with its old times.
    pub(crate) fn born(&self) -> Option<Timestamp> {
        self.id.born.filter(|born| *born <= self.modified)
    }
}
