//! A store in a local directory.
//!
//! An object is written to a temporary file, called a part, and then renamed to its key, so that no reader sees
//! half of it. Two file locks let processes share the directory: see [`WRITING_LOCK`] and [`NAMING_LOCK`].

use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::path::{Component, Path, PathBuf};
use std::sync::{Arc, Once};

use async_trait::async_trait;
use bytes::Bytes;
use jiff::Timestamp;

use crate::{Entry, Listing, Object, Page, PutMode, Result, Store, StoreError, Version, off_thread};

/// Holds half-written objects and the lock files. Listings skip it.
const SCRATCH: &str = ".silt";
/// The folder in [`SCRATCH`] for objects that are being written.
const PARTS: &str = "parts";
/// Every writer holds this shared while it has a part. Whoever gets it exclusively knows that no part is in use.
const WRITING_LOCK: &str = "writing";
/// Held exclusively to add, replace or remove a key, so that checking a condition and acting on it are one step.
const NAMING_LOCK: &str = "naming";

/// A store in a local directory, which is made on the first write. Several processes may share it.
pub struct DirectoryStore(Arc<Directory>);

struct Directory {
    root: PathBuf,
    leftovers_removed: Once,
}

impl DirectoryStore {
    /// A store at `root`, which need not exist yet. A relative path is resolved now.
    pub fn new(root: &Path) -> Result<Self> {
        let root =
            std::path::absolute(root).map_err(|error| StoreError::from_io(root.to_string_lossy(), error))?;
        Ok(Self(Arc::new(Directory { root, leftovers_removed: Once::new() })))
    }

    /// Runs `work` on the path of `key`, off the async threads, and names the key in any error.
    async fn run<T: Send + 'static>(
        &self,
        key: &str,
        work: impl FnOnce(&Directory, &Path) -> io::Result<T> + Send + 'static,
    ) -> Result<T> {
        let directory = self.0.clone();
        let path = directory.path(key);
        let result = off_thread(move || work(&directory, &path?)).await;
        result.map_err(|error| StoreError::from_io(self.url(key), error))
    }
}

impl Directory {
    fn path(&self, key: &str) -> io::Result<PathBuf> {
        if Path::new(key).components().all(|part| matches!(part, Component::Normal(_))) {
            return Ok(self.root.join(key));
        }
        Err(io::Error::new(io::ErrorKind::InvalidInput, "the key leads out of the directory"))
    }

    /// The system releases a lock on one of these when its process dies, however it dies.
    fn lock_file(&self, name: &str) -> io::Result<File> {
        fs::create_dir_all(self.parts_folder())?;
        File::options().create(true).append(true).read(true).open(self.root.join(SCRATCH).join(name))
    }

    fn parts_folder(&self) -> PathBuf {
        self.root.join(SCRATCH).join(PARTS)
    }

    /// Waits for [`NAMING_LOCK`], which is held until the file is dropped.
    fn lock_names(&self) -> io::Result<File> {
        let naming = self.lock_file(NAMING_LOCK)?;
        naming.lock()?;
        Ok(naming)
    }

    /// Removes the parts that killed processes left. A failure only wastes space, so it is ignored.
    fn remove_leftover_parts(&self, writing: &File) {
        if writing.try_lock().is_err() {
            return;
        }
        let Ok(parts) = fs::read_dir(self.parts_folder()) else { return };
        for part in parts.flatten() {
            _ = fs::remove_file(part.path());
        }
    }

    fn put(&self, path: &Path, bytes: &[u8], mode: &PutMode) -> io::Result<()> {
        let writing = self.lock_file(WRITING_LOCK)?;
        self.leftovers_removed.call_once(|| self.remove_leftover_parts(&writing));
        writing.lock_shared()?;
        let mut part =
            tempfile::Builder::new().make_in(self.parts_folder(), |path| File::create_new(path))?;
        part.as_file_mut().write_all(bytes)?;
        part.as_file().sync_data()?;

        let naming = self.lock_names()?;
        let allowed = match mode {
            PutMode::Overwrite => true,
            PutMode::IfAbsent => !path.try_exists()?,
            PutMode::IfVersion(expected) => path.try_exists()? && Version::of(&fs::read(path)?) == *expected,
        };
        if !allowed {
            return Err(io::Error::new(io::ErrorKind::AlreadyExists, "changed by someone else"));
        }
        self.create_durably(path, naming, || part.persist(path).map(drop).map_err(|failure| failure.error))
    }

    /// Copies by a hard link. That is safe because objects are replaced, and never changed in place.
    fn link(&self, from: &Path, to: &Path) -> io::Result<()> {
        let naming = self.lock_names()?;
        if to.try_exists()? {
            return Ok(());
        }
        self.create_durably(to, naming, || fs::hard_link(from, to))
    }

    /// Makes the folders of `path`, calls `create`, and sees that the new names outlive a power cut.
    fn create_durably(
        &self,
        path: &Path,
        naming: File,
        create: impl FnOnce() -> io::Result<()>,
    ) -> io::Result<()> {
        let new_folders = path.ancestors().skip(1).take_while(|folder| !folder.exists()).count();
        fs::create_dir_all(path.parent().unwrap_or(&self.root))?;
        create()?;
        let changed: Vec<File> =
            path.ancestors().skip(1).take(new_folders + 1).map(File::open).collect::<io::Result<_>>()?;
        // Syncing is slow, and other writers need not wait for it.
        drop(naming);
        changed.iter().try_for_each(File::sync_all)
    }

    fn delete(&self, keys: &[String]) -> io::Result<()> {
        let _naming = self.lock_names()?;
        for key in keys {
            let path = self.path(key)?;
            unless_gone(fs::remove_file(&path))?;
            // As in S3, a folder exists only while it holds something.
            for folder in path.ancestors().skip(1) {
                if folder == self.root || fs::remove_dir(folder).is_err() {
                    break;
                }
            }
        }
        Ok(())
    }

    /// Lists everything as one page. `folder` is the deepest one that holds all of the listing's prefix.
    fn list(&self, folder: &Path, listing: &Listing) -> io::Result<Page> {
        let folder_key = listing.prefix.rfind('/').map_or("", |slash| &listing.prefix[..=slash]);
        let mut page = Page::default();
        add_folder(folder, folder_key, listing, &mut page)?;
        page.entries.sort_unstable_by(|a, b| a.key.cmp(&b.key));
        page.folders.sort_unstable();
        Ok(page)
    }
}

/// Adds to `page` what `listing` wants from `folder`, whose keys all begin with `folder_key`.
fn add_folder(folder: &Path, folder_key: &str, listing: &Listing, page: &mut Page) -> io::Result<()> {
    let children = match fs::read_dir(folder) {
        Err(error) if matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory) => {
            return Ok(());
        }
        children => children?,
    };
    for child in children {
        let Some(child) = unless_gone(child)? else { continue };
        let Some(kind) = unless_gone(child.file_type())? else { continue };
        let name = child.file_name();
        let key = [folder_key, &name.to_string_lossy(), if kind.is_dir() { "/" } else { "" }].concat();
        let is_after = key > listing.after || (kind.is_dir() && listing.after.starts_with(&key));
        let is_before = listing.before.is_empty() || key < listing.before;
        if !(key.starts_with(&listing.prefix) && is_after && is_before) || name == SCRATCH {
            continue;
        }
        if kind.is_dir() && listing.shallow {
            page.folders.push(key);
        } else if kind.is_dir() {
            add_folder(&child.path(), &key, listing, page)?;
        } else if listing.keys_only {
            page.entries.push(Entry::bare(key));
        } else if let Some(metadata) = unless_gone(fs::metadata(child.path()))? {
            let modified = Timestamp::try_from(metadata.modified()?).map_err(io::Error::other)?;
            page.entries.push(Entry { key, size: metadata.len(), modified });
        }
    }
    Ok(())
}

/// Turns "not found" into `None`, since another process may delete a file at any moment.
fn unless_gone<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        other => other.map(Some),
    }
}

#[async_trait]
impl Store for DirectoryStore {
    fn url(&self, key: &str) -> String {
        self.0.root.join(key).to_string_lossy().into_owned()
    }

    async fn get(&self, key: &str) -> Result<Object> {
        self.run(key, |_, path| {
            let bytes = Bytes::from(fs::read(path)?);
            Ok(Object { version: Version::of(&bytes), bytes })
        })
        .await
    }

    async fn get_range(&self, key: &str, range: Range<u64>) -> Result<Bytes> {
        self.run(key, move |_, path| {
            let mut file = File::open(path)?;
            file.seek(SeekFrom::Start(range.start))?;
            let mut bytes = vec![0; (range.end - range.start) as usize];
            file.read_exact(&mut bytes)?;
            Ok(bytes.into())
        })
        .await
    }

    async fn put(&self, key: &str, bytes: Bytes, mode: PutMode) -> Result<Version> {
        self.run(key, move |directory, path| directory.put(path, &bytes, &mode).map(|()| Version::of(&bytes)))
            .await
    }

    async fn copy(&self, from: &str, to: &str) -> Result<()> {
        let to = to.to_owned();
        self.run(from, move |directory, from| directory.link(from, &directory.path(&to)?)).await
    }

    async fn list_page(&self, listing: &Listing, _next: Option<String>) -> Result<Page> {
        let folder = listing.prefix.rsplit_once('/').map_or("", |(folder, _)| folder);
        let listing = listing.clone();
        self.run(folder, move |directory, folder| directory.list(folder, &listing)).await
    }

    async fn delete(&self, keys: &[String]) -> Result<()> {
        let keys = keys.to_vec();
        self.run("", move |directory, _| directory.delete(&keys)).await
    }
}
