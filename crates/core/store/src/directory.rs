use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::path::{Component, Path, PathBuf};
use std::sync::{Arc, Once};

use async_trait::async_trait;
use bytes::Bytes;
use jiff::Timestamp;
use walkdir::WalkDir;

use crate::{Entry, Listing, Object, Page, PutMode, Result, Store, StoreError, Version, off_thread};

/// Holds half-written objects and the lock files. Listings skip it.
const SCRATCH: &str = ".silt";

/// A store in a local directory, which is made on the first write. Several processes may share it.
pub struct DirectoryStore(Arc<Directory>);

struct Directory {
    root: PathBuf,
    leftovers_removed: Once,
}

impl DirectoryStore {
    pub fn new(root: &Path) -> Result<Self> {
        let root =
            std::path::absolute(root).map_err(|error| StoreError::from_io(root.to_string_lossy(), error))?;
        Ok(Self(Arc::new(Directory { root, leftovers_removed: Once::new() })))
    }

    async fn run<T: Send + 'static>(
        &self,
        key: &str,
        work: impl FnOnce(&Directory, &Path) -> io::Result<T> + Send + 'static,
    ) -> Result<T> {
        let (directory, path) = (self.0.clone(), self.0.path(key));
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
        fs::create_dir_all(self.root.join(SCRATCH).join("parts"))?;
        File::options().create(true).append(true).read(true).open(self.root.join(SCRATCH).join(name))
    }

    fn put(&self, path: &Path, bytes: &[u8], mode: &PutMode) -> io::Result<()> {
        let parts = self.root.join(SCRATCH).join("parts");
        let writing = self.lock_file("writing")?;
        self.leftovers_removed.call_once(|| {
            // With no writer at work, every part was left by a killed process.
            if writing.try_lock().is_ok() {
                fs::read_dir(&parts)
                    .into_iter()
                    .flatten()
                    .flatten()
                    .for_each(|part| _ = fs::remove_file(part.path()));
            }
        });
        writing.lock_shared()?;
        let mut part = tempfile::Builder::new().make_in(&parts, |path| File::create_new(path))?;
        part.as_file_mut().write_all(bytes)?;
        part.as_file().sync_data()?;

        let naming = self.lock_file("naming")?;
        naming.lock()?;
        let allowed = match mode {
            PutMode::Overwrite => true,
            PutMode::IfAbsent => !path.try_exists()?,
            PutMode::IfVersion(expected) => path.try_exists()? && Version::of(&fs::read(path)?) == *expected,
        };
        if !allowed {
            return Err(io::Error::new(io::ErrorKind::AlreadyExists, "changed by someone else"));
        }
        self.name(path, naming, || part.persist(path).map(drop).map_err(|failure| failure.error))
    }

    fn link(&self, from: &Path, to: &Path) -> io::Result<()> {
        let naming = self.lock_file("naming")?;
        naming.lock()?;
        if to.try_exists()? {
            return Ok(());
        }
        self.name(to, naming, || fs::hard_link(from, to))
    }

    /// Makes the folders of `path`, calls `create`, and sees that the new names outlive a power cut.
    fn name(&self, path: &Path, naming: File, create: impl FnOnce() -> io::Result<()>) -> io::Result<()> {
        let new_folders = path.ancestors().skip(1).take_while(|folder| !folder.exists()).count();
        fs::create_dir_all(path.parent().unwrap_or(&self.root))?;
        create()?;
        let changed: Vec<File> =
            path.ancestors().skip(1).take(new_folders + 1).map(File::open).collect::<io::Result<_>>()?;
        drop(naming);
        changed.iter().try_for_each(File::sync_all)
    }

    fn delete(&self, keys: &[String]) -> io::Result<()> {
        let naming = self.lock_file("naming")?;
        naming.lock()?;
        for key in keys {
            let path = self.path(key)?;
            unless_gone(fs::remove_file(&path))?;
            // As in S3, a folder exists only while it holds something.
            path.ancestors().skip(1).find(|folder| *folder == self.root || fs::remove_dir(folder).is_err());
        }
        Ok(())
    }

    fn list(&self, folder: &Path, listing: &Listing) -> io::Result<Page> {
        let key_of = |found: &walkdir::DirEntry| {
            let key = found.path().strip_prefix(&self.root).unwrap_or(found.path()).to_string_lossy();
            key.replace(std::path::MAIN_SEPARATOR, "/") + if found.file_type().is_dir() { "/" } else { "" }
        };
        let wanted = |found: &walkdir::DirEntry| {
            let key = key_of(found);
            let in_range = key > listing.after || (key.ends_with('/') && listing.after.starts_with(&key));
            key.starts_with(&listing.prefix) && in_range && found.file_name() != SCRATCH
        };
        let walk = WalkDir::new(folder).min_depth(1).max_depth(if listing.shallow { 1 } else { usize::MAX });
        let mut page = Page::default();
        for found in walk.into_iter().filter_entry(wanted) {
            let Some(found) = unless_gone(found.map_err(io::Error::from))? else { continue };
            if found.file_type().is_dir() {
                page.folders.extend(listing.shallow.then(|| key_of(&found)));
            } else if let Some(metadata) = unless_gone(fs::metadata(found.path()))? {
                let modified = Timestamp::try_from(metadata.modified()?).map_err(io::Error::other)?;
                page.entries.push(Entry { key: key_of(&found), size: metadata.len(), modified });
            }
        }
        page.entries.sort_unstable_by(|a, b| a.key.cmp(&b.key));
        page.folders.sort_unstable();
        Ok(page)
    }
}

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
