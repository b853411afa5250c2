//! What one record may hold. The limits on one event are in [`silt_parse::limits`].

use silt_row::{Row, Text};

/// How many times over a record may be gzipped.
pub const MAX_GZIP_LAYERS: usize = 4;
/// The size of a record once a layer of gzip is removed.
pub const MAX_UNPACKED_BYTES: usize = 64 << 20;
/// The size of one record's rows as JSON. Each row repeats its time and origin, so very short lines grow a hundredfold.
pub const MAX_ROW_BYTES_PER_RECORD: usize = 256 << 20;
/// The size of one row's names and values. A larger row is cut to fit, and kept whole in quarantine.
pub const MAX_EVENT_BYTES: usize = 1 << 20;
/// The size as JSON of the rows that a program makes of one event, which can be any number.
pub const MAX_ROW_BYTES_PER_EVENT: usize = 32 << 20;

pub(crate) const CUT: &str = "the event is over 1 MiB: it was cut, and is kept whole in quarantine";

/// The size of a row's names and values.
pub(crate) fn size(row: &Row) -> usize {
    let columns = [row.host, row.service, row.message].into_iter().flatten().map(Text::len);
    columns.chain(row.fields.iter().map(|(name, value)| name.len() + value.len())).sum()
}

/// Shortens the longest values until the row fits, so that the short ones, which people filter by, survive.
pub(crate) fn cut(row: &mut Row) {
    /// Fields whose names do not fit in this are dropped.
    const MAX_NAME_BYTES: usize = MAX_EVENT_BYTES / 2;
    /// Left free for the time, the origin and the row's other columns.
    const RESERVED_BYTES: usize = 1024;

    let mut name_bytes = 0;
    row.fields.retain(|(name, _)| {
        name_bytes += name.len();
        name_bytes <= MAX_NAME_BYTES
    });
    let room = MAX_EVENT_BYTES - RESERVED_BYTES - name_bytes.min(MAX_NAME_BYTES);
    let max_length = max_value_length(row, room);
    row.host = row.host.map(|host| row.shortened(host, max_length));
    row.service = row.service.map(|service| row.shortened(service, max_length));
    row.message = row.message.map(|message| row.shortened(message, max_length));
    for index in 0..row.fields.len() {
        row.fields[index].1 = row.shortened(row.fields[index].1, max_length);
    }
    row.parse_error = Some(row.keep(CUT));
}

/// The length to which the row's values must be cut for all of them to fit in `room`.
/// Short values stay whole, and the others share what is left equally.
fn max_value_length(row: &Row, mut room: usize) -> usize {
    let columns = [row.host, row.service, row.message].into_iter().flatten();
    let mut lengths: Vec<usize> =
        columns.chain(row.fields.iter().map(|field| field.1)).map(Text::len).collect();
    lengths.sort_unstable();
    for (index, length) in lengths.iter().enumerate() {
        let share = room / (lengths.len() - index);
        if *length > share {
            return share;
        }
        room -= length;
    }
    usize::MAX
}
