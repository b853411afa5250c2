//! State objects: JSON with a format version, gzipped if the key ends in `.gz`.

use bytes::Bytes;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use silt_gzip::{gunzip, gzip};
use silt_store::{PutMode, Version};

use crate::{LakeError, Result, SourceLake};

/// The version of everything stored. Raise it when older code could misread or damage newer state.
pub const FORMAT: u32 = 2;

#[derive(Serialize)]
struct Stamped<'a, T> {
    format: u32,
    #[serde(flatten)]
    body: &'a T,
}

#[derive(Deserialize)]
struct Stamp {
    format: u32,
}

/// How a conditional write ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Race {
    /// What this call wrote is stored.
    Won,
    /// Another write came first.
    Lost,
}

impl SourceLake {
    /// Reads the document at `key` and its version, or `None` if there is none.
    pub async fn read<T: DeserializeOwned>(&self, key: &str) -> Result<Option<(T, Version)>> {
        let Some(object) = self.store.get_if_present(key).await? else { return Ok(None) };
        Ok(Some((self.decode(key, object.bytes)?, object.version)))
    }

    /// Reads a document that can be done without. One that is damaged reads as `stand_in`.
    pub async fn read_or<T: DeserializeOwned>(&self, key: &str, stand_in: T) -> Result<Option<(T, Version)>> {
        let Some(object) = self.store.get_if_present(key).await? else { return Ok(None) };
        match self.decode(key, object.bytes) {
            Err(LakeError::Damaged { .. }) => Ok(Some((stand_in, object.version))),
            body => Ok(Some((body?, object.version))),
        }
    }

    fn decode<T: DeserializeOwned>(&self, key: &str, mut json: Bytes) -> Result<T> {
        if key.ends_with(".gz") {
            json = gunzip(&json, usize::MAX).map_err(|error| self.damaged(key, error))?.into();
        }
        // The format is read by itself first, so that a newer document is not mistaken for a damaged one.
        let Stamp { format } = serde_json::from_slice(&json).map_err(|error| self.damaged(key, error))?;
        if format > FORMAT {
            return Err(LakeError::NewerFormat { url: self.store.url(key), found: format });
        }
        serde_json::from_slice(&json).map_err(|error| self.damaged(key, error))
    }

    /// Reads a document that other state refers to.
    pub async fn read_required<T: DeserializeOwned>(&self, key: &str) -> Result<T> {
        Ok(self.read(key).await?.ok_or_else(|| self.damaged(key, "it is missing"))?.0)
    }

    /// Reads a document, or its default if there is none, and the mode that replaces just what was read.
    pub async fn read_for_update<T: DeserializeOwned + Default>(&self, key: &str) -> Result<(T, PutMode)> {
        let (body, version) = self.read(key).await?.unzip();
        Ok((body.unwrap_or_default(), PutMode::replacing(version)))
    }

    /// Writes `body` with the current [`FORMAT`]. If the condition of `mode` fails, the error [is a
    /// conflict](LakeError::is_conflict).
    pub async fn write<T: Serialize>(&self, key: &str, body: &T, mode: PutMode) -> Result<Version> {
        let json = serde_json::to_vec(&Stamped { format: FORMAT, body })
            .map_err(|error| self.damaged(key, error))?;
        let bytes = if key.ends_with(".gz") { gzip(&json) } else { json.into() };
        Ok(self.store.put(key, bytes, mode).await?)
    }

    /// Writes a document unless there is one.
    ///
    /// [`Race::Lost`] does not prove that there was a rival: a retried request can find its own first attempt.
    pub async fn write_once<T: Serialize>(&self, key: &str, body: &T) -> Result<Race> {
        match self.write(key, body, PutMode::IfAbsent).await {
            Err(error) if error.is_conflict() => Ok(Race::Lost),
            other => other.map(|_| Race::Won),
        }
    }

    /// The error that says that the object at `key` is damaged.
    pub fn damaged(&self, key: &str, cause: impl std::fmt::Display) -> LakeError {
        LakeError::Damaged { url: self.store.url(key), cause: cause.to_string() }
    }
}
