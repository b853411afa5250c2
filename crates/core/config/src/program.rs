//! A `vrl:` value that names a file.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use encoding_rs_io::DecodeReaderBytesBuilder;

use crate::{ConfigError, Source};

/// Replaces a path, which is one line that ends in `.vrl`, with the text of that file in `folder`.
pub(crate) fn read_file(source: &mut Source, folder: &Path) -> Result<(), ConfigError> {
    let named = source.vrl.as_deref().map(str::trim);
    let Some(name) = named.filter(|name| name.ends_with(".vrl") && !name.contains('\n')) else {
        return Ok(());
    };
    let path = folder.join(name);
    let mut text = String::new();
    let read = |file| DecodeReaderBytesBuilder::new().strip_bom(true).build(file).read_to_string(&mut text);
    File::open(&path).and_then(read).map_err(|cause| ConfigError::Unreadable { path, cause })?;
    source.vrl = Some(text.replace("\r\n", "\n"));
    Ok(())
}
