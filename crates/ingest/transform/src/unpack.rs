//! Gzip layers around a record, known by their magic bytes.

use std::borrow::Cow;
use std::io::Read;

use flate2::bufread::GzDecoder;

use crate::limits::{MAX_GZIP_LAYERS, MAX_UNPACKED_BYTES};

const GZIP_MAGIC: [u8; 2] = [0x1f, 0x8b];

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
    while data.starts_with(&GZIP_MAGIC) {
        layers += 1;
        if layers > MAX_GZIP_LAYERS {
            return Err(UnpackError::Layers);
        }
        data = Cow::Owned(gunzip(&data)?);
    }
    Ok(data)
}

/// Reads every member. Agents put a newline or padding between them.
fn gunzip(mut packed: &[u8]) -> Result<Vec<u8>, UnpackError> {
    let mut unpacked = Vec::with_capacity(packed.len().saturating_mul(8).min(MAX_UNPACKED_BYTES));
    while !packed.is_empty() {
        let room = MAX_UNPACKED_BYTES + 1 - unpacked.len();
        GzDecoder::new(&mut packed).take(room as u64).read_to_end(&mut unpacked)?;
        if unpacked.len() > MAX_UNPACKED_BYTES {
            return Err(UnpackError::Size);
        }
        packed = &packed[packed.iter().take_while(|byte| matches!(byte, b'\n' | b'\r' | 0)).count()..];
    }
    Ok(unpacked)
}
