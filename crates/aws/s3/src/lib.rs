//! The S3 back end, and the settings that all of Silt's AWS clients share.
//!
//! [`open_store`] turns a location that a user gave into a store, on S3 or in a directory. The other AWS crates
//! build their clients from [`sdk_config`], and report failed calls as an [`AwsError`].

mod error;
mod s3;
mod settings;

use std::path::Path;
use std::sync::Arc;

use silt_store::{DirectoryStore, ErrorKind, Result, SharedStore, StoreError};

pub use error::{AwsError, describe, describe_chain};
pub use settings::sdk_config;

use crate::s3::S3Store;

/// The bucket and the key of an `s3://` URL.
pub fn split_url(url: &str) -> Option<(&str, &str)> {
    let rest = url.strip_prefix("s3://")?;
    Some(rest.split_once('/').unwrap_or((rest, "")))
}

/// The store at a directory or at `s3://bucket/prefix`. Nothing is contacted until it is used.
pub fn open_store(location: &str) -> Result<SharedStore> {
    match split_url(location) {
        Some((bucket, prefix)) if !bucket.is_empty() => Ok(Arc::new(S3Store::new(bucket, prefix))),
        _ if location.contains(":/") => Err(StoreError::new(
            ErrorKind::Unavailable,
            location,
            "expected a directory or s3://bucket/prefix",
        )),
        _ => Ok(Arc::new(DirectoryStore::new(Path::new(location))?)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_mistyped_url_is_not_taken_for_a_directory() {
        assert!(
            ["s3:/bucket", "S3://bucket", "gs://bucket", "s3://"].iter().all(|url| open_store(url).is_err())
        );
        assert_eq!(open_store("s3://bucket/a/b/").unwrap().url("k"), "s3://bucket/a/b/k");
        assert_eq!(open_store("s3://bucket").unwrap().url("k"), "s3://bucket/k");
    }
}
