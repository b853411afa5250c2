//! What one record may hold. The limits on one event are in [`silt_parse::limits`].

use silt_row::{Row, Text};

pub const MAX_GZIP_LAYERS: usize = 4;
pub const MAX_UNPACKED_BYTES: usize = 64 << 20;
/// Each row repeats its time and origin, so very short lines grow a hundredfold.
pub const MAX_ROW_BYTES_PER_RECORD: usize = 256 << 20;
/// A longer event is cut.
pub const MAX_EVENT_BYTES: usize = 1 << 20;
/// A program can make any number of rows of one event.
pub const MAX_ROW_BYTES_PER_EVENT: usize = 32 << 20;

pub(crate) const CUT: &str = "the event is over 1 MiB: it was cut, and is kept whole in quarantine";

/// The size of a row's names and values.
pub(crate) fn size(row: &Row) -> usize {
    let columns = [row.host, row.service, row.message].into_iter().flatten().map(Text::len);
    columns.chain(row.fields.iter().map(|(name, value)| name.len() + value.len())).sum()
}

/// Shortens the longest values until the row fits, so that the short ones, which people filter by, survive.
pub(crate) fn cut(row: &mut Row) {
    let mut names = 0;
    row.fields.retain(|(name, _)| {
        names += name.len();
        names <= MAX_EVENT_BYTES / 2
    });
    let columns = [row.host, row.service, row.message].into_iter().flatten();
    let mut lengths: Vec<usize> =
        columns.chain(row.fields.iter().map(|field| field.1)).map(Text::len).collect();
    lengths.sort_unstable();
    // Room is left for the row's other columns.
    let mut room = MAX_EVENT_BYTES - 1024 - names.min(MAX_EVENT_BYTES / 2);
    let mut longest = usize::MAX;
    for (index, length) in lengths.iter().enumerate() {
        let share = room / (lengths.len() - index);
        if *length > share {
            longest = share;
            break;
        }
        room -= length;
    }
    [row.host, row.service, row.message] =
        [row.host, row.service, row.message].map(|column| Some(row.shortened(column?, longest)));
    for index in 0..row.fields.len() {
        row.fields[index].1 = row.shortened(row.fields[index].1, longest);
    }
    row.parse_error = Some(row.keep(CUT));
}
