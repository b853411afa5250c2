//! The files near a log, which is where rotation puts it.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use crate::{FileId, Found};

/// Deep enough for `archive/2027-01/`.
const DEPTH_BELOW: usize = 3;
/// Bounds the time that one search takes when a log lies near a very large tree.
const MAX_ENTRIES: usize = 200_000;

/// Listings of folders, each made once.
#[derive(Default)]
pub struct Neighbours {
    /// The folders that have been listed, each with the depth.
    listed: HashSet<(PathBuf, usize)>,
    files: HashMap<FileId, Found>,
}

impl Neighbours {
    /// The file that `found` was, under whatever name it has now. This lists the files near it if it has moved.
    pub fn find_again(&mut self, found: &Found) -> Option<Found> {
        if let Some(file) = Found::at(found.path.clone())
            && file.id == found.id
        {
            return Some(file);
        }
        self.list_around(&found.path);
        self.files.get(&found.id).cloned()
    }

    /// Lists the folder of `path`, those below it, the one above it and those beside it.
    pub fn list_around(&mut self, path: &Path) {
        let mut folders = path.ancestors().skip(1);
        self.list(folders.next(), DEPTH_BELOW);
        self.list(folders.next(), 2);
    }

    /// Lists only the folder of `path`.
    pub fn list_beside(&mut self, path: &Path) {
        self.list(path.parent(), 1);
    }

    fn list(&mut self, folder: Option<&Path>, depth: usize) {
        let Some(folder) = folder else { return };
        if !self.listed.insert((folder.to_path_buf(), depth)) {
            return;
        }
        // Staying on one file system keeps the search out of /proc and off the network.
        let entries = WalkDir::new(folder).max_depth(depth).same_file_system(true).into_iter().flatten();
        for entry in entries.take(MAX_ENTRIES) {
            if !entry.file_type().is_dir()
                && let Some(file) = Found::at(entry.into_path())
            {
                self.files.insert(file.id, file);
            }
        }
    }

    /// All that has been listed.
    pub fn files(&self) -> impl Iterator<Item = &Found> {
        self.files.values()
    }
}
