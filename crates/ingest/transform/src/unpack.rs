//! Gzip layers around a record, known by their magic bytes.

use std::borrow::Cow;

use silt_gzip::{GunzipError, gunzip};

use crate::limits::{MAX_GZIP_LAYERS, MAX_UNPACKED_BYTES};

#[derive(Debug, thiserror::Error)]
pub(crate) enum UnpackError {
    #[error("the record has more than {MAX_GZIP_LAYERS} layers of gzip")]
    Layers,
    #[error("the record unpacks to more than {} MiB", MAX_UNPACKED_BYTES >> 20)]
    Size,
    #[error("the record's gzip is damaged: {0}")]
    Damaged(#[from] std::io::Error),
}

#[inline]
pub(crate) fn unpack(record: &[u8]) -> Result<Cow<'_, [u8]>, UnpackError> {
    let mut data = Cow::Borrowed(record);
    let mut layers = 0;
    while data.starts_with(&silt_gzip::MAGIC) {
        layers += 1;
        if layers > MAX_GZIP_LAYERS {
            return Err(UnpackError::Layers);
        }
        data = match gunzip(&data, MAX_UNPACKED_BYTES) {
            Ok(unpacked) => Cow::Owned(unpacked),
            Err(GunzipError::TooLarge) => return Err(UnpackError::Size),
            Err(GunzipError::Damaged(cause)) => return Err(UnpackError::Damaged(cause)),
        };
    }
    Ok(data)
}
