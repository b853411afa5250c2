//! The state file: a line of JSON, and then the records that are on their way.

use std::fs::{File, TryLockError};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use bytes::Bytes;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use silt_config::Name;
use silt_envelope::{Segment, segments};

use crate::ShipError;
use crate::progress::Progress;

const FORMAT: u32 = 2;

#[derive(Serialize, Deserialize)]
pub struct State {
    format: u32,
    source: Name,
    pub(crate) files: Vec<Progress>,
    /// The origins of the last files that went away, which new files must not take.
    pub(crate) retired: Vec<String>,
    /// When the outbox was filled.
    pub packed_at: Timestamp,
    /// Read, and not yet known to be delivered.
    #[serde(skip)]
    pub outbox: Vec<Bytes>,
}

/// Held by one process at a time.
pub struct StateFile {
    path: PathBuf,
    _lock: File,
}

impl StateFile {
    pub fn open(path: &Path, source: &Name) -> Result<(Self, State), ShipError> {
        let error = |problem: String| ShipError::State { path: path.to_owned(), problem };
        let file = Self::lock(path).map_err(|cause| error(cause.to_string()))?;
        let bytes = match std::fs::read(path) {
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => Vec::new(),
            read => read.map_err(|cause| error(cause.to_string()))?,
        };
        let state = if bytes.is_empty() { Some(State::new(source)) } else { State::parse(&bytes) };
        let state = state.ok_or_else(|| error("it is damaged, or was not written by `silt ship`".into()))?;
        if state.format > FORMAT {
            return Err(error("it was written by a newer Silt".into()));
        }
        if state.source != *source {
            return Err(error(format!(
                "it belongs to the source `{}`: give each source its own",
                state.source
            )));
        }
        Ok((file, State { format: FORMAT, ..state }))
    }

    fn lock(path: &Path) -> io::Result<Self> {
        let path = std::path::absolute(path)?;
        let folder = path.parent().unwrap_or(&path);
        std::fs::create_dir_all(folder)?;
        let path = folder.canonicalize()?.join(path.file_name().unwrap_or_default());
        let lock = File::create(path.with_added_extension("lock"))?;
        match lock.try_lock() {
            Ok(()) => Ok(Self { path, _lock: lock }),
            Err(TryLockError::WouldBlock) => Err(io::Error::other("another `silt ship` is using it")),
            Err(TryLockError::Error(cause)) => Err(cause),
        }
    }

    /// The files that this writes, which a pattern must not pick up.
    pub fn paths(&self) -> [PathBuf; 3] {
        [self.path.clone(), self.path.with_added_extension("lock"), self.path.with_added_extension("new")]
    }

    /// Replaces the file in one step. Only its owner may read it, as the outbox holds logs.
    pub fn save(&self, state: &State) -> Result<(), ShipError> {
        let write = || {
            let [path, _, new] = self.paths();
            let mut options = File::options();
            #[cfg(unix)]
            std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
            let mut file = options.write(true).create(true).truncate(true).open(&new)?;
            let mut line = serde_json::to_vec(state)?;
            line.push(b'\n');
            file.write_all(&line)?;
            state.outbox.iter().try_for_each(|record| file.write_all(record))?;
            file.sync_all()?;
            std::fs::rename(new, &path)?;
            File::open(path.parent().unwrap_or(&path))?.sync_all()
        };
        write().map_err(|cause| ShipError::State { path: self.path.clone(), problem: cause.to_string() })
    }
}

impl State {
    fn new(source: &Name) -> Self {
        let (files, retired, packed_at, outbox) = Default::default();
        Self { format: FORMAT, source: source.clone(), files, retired, packed_at, outbox }
    }

    fn parse(bytes: &[u8]) -> Option<Self> {
        let (line, records) = bytes.split_at(memchr::memchr(b'\n', bytes)? + 1);
        let outbox = segments(records).map(|segment| match segment {
            Segment::Envelope(record) => Some(Bytes::copy_from_slice(record)),
            _ => None,
        });
        Some(Self { outbox: outbox.collect::<Option<_>>()?, ..serde_json::from_slice(line).ok()? })
    }
}
