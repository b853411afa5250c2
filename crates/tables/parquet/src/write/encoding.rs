//! How each column is encoded, judged from a file's first row group.

use arrow::array::{ArrayRef, RecordBatch};
use arrow::datatypes::DataType;
use foldhash::HashMap;
use parquet::arrow::ArrowWriter;
use parquet::basic::Encoding::{self, *};
use parquet::basic::{Compression, ZstdLevel};
use parquet::file::properties::{
    DEFAULT_DATA_PAGE_ROW_COUNT_LIMIT, EnabledStatistics, WriterProperties, WriterPropertiesBuilder,
};
use silt_config::ColumnType;

use crate::sort::packed::FIRST_FIELD;
use crate::write::cells::TextCells;
use crate::write::group::Group;
use crate::write::schema::{Content, FileColumn};
use crate::{Result, par_map};

const SAMPLE_SIZE: usize = 2048;
/// Below this, reading the column costs less than asking for its filter.
const MIN_VALUES_FOR_BLOOM_FILTER: usize = 2000;

/// How much CPU to spend on a file's size.
#[derive(Clone, Copy, Debug)]
pub enum Effort {
    /// For a file that will be rewritten within a day.
    Quick,
    /// For a file that stays.
    Thorough,
}

pub(crate) fn properties(columns: &[FileColumn], first: &Group, effort: Effort) -> Result<WriterProperties> {
    let choices: Result<Vec<_>> = par_map(first.rows(), columns.iter().collect(), |column| match effort {
        Effort::Quick => Ok(likely_best(column, first)),
        Effort::Thorough => smallest(column, first),
    });
    let mut builder = at_level(match effort {
        Effort::Quick => 1,
        // Above this, Lambda's time costs more than the bytes saved.
        Effort::Thorough => 12,
    })?;
    if first.rows() <= DEFAULT_DATA_PAGE_ROW_COUNT_LIMIT && !first.is_full() {
        // A column is then about one page, so an index of pages would repeat the footer.
        builder = builder.set_statistics_enabled(EnabledStatistics::Chunk).set_offset_index_disabled(true);
    }
    for (column, encoding) in columns.iter().zip(choices?) {
        builder = with_encoding(builder, column.field.name(), encoding);
        if holds_ids(column, first) {
            builder = builder
                .set_column_bloom_filter_max_ndv(column.field.name().as_str().into(), first.rows() as u64);
        }
    }
    Ok(builder.build())
}

fn at_level(zstd: i32) -> Result<WriterPropertiesBuilder> {
    Ok(WriterProperties::builder()
        .set_compression(Compression::ZSTD(ZstdLevel::try_new(zstd)?))
        .set_write_batch_size(4096)
        .set_statistics_truncate_length(Some(48))
        .set_column_index_truncate_length(Some(32)))
}

fn with_encoding(
    builder: WriterPropertiesBuilder,
    column: &str,
    encoding: Encoding,
) -> WriterPropertiesBuilder {
    match encoding {
        RLE_DICTIONARY => builder,
        _ => builder
            .set_column_dictionary_enabled(column.into(), false)
            .set_column_encoding(column.into(), encoding),
    }
}

fn likely_best(column: &FileColumn, group: &Group) -> Encoding {
    match column.content {
        Content::Millis | Content::Nanos | Content::Seq => DELTA_BINARY_PACKED,
        Content::Cells(number, _) => {
            let cells = group.cells(number);
            // A sample of a long column misses repeats that a dictionary would find.
            let most_seen_once = if cells.len() > 16 * SAMPLE_SIZE { 0.8 } else { 0.4 };
            if Sample::of(cells).seen_once < most_seen_once { RLE_DICTIONARY } else { PLAIN }
        }
        Content::Guessed | Content::Attributes => RLE_DICTIONARY,
    }
}

/// Tries each encoding that Trino reads. Which is best turns on how zstd likes it, and no rule foresees that.
fn smallest(column: &FileColumn, group: &Group) -> Result<Encoding> {
    let others: &[Encoding] = match column.field.data_type() {
        DataType::Utf8 => &[PLAIN, DELTA_LENGTH_BYTE_ARRAY, DELTA_BYTE_ARRAY],
        DataType::Int32 | DataType::Int64 | DataType::Timestamp(..) => &[PLAIN, DELTA_BINARY_PACKED],
        DataType::Float64 => &[PLAIN],
        _ => return Ok(RLE_DICTIONARY),
    };
    let values = group.column(column.content)?.by_row;
    // Queries are quicker on a dictionary, so it wins a near tie.
    let mut best = (size_with(RLE_DICTIONARY, &values)? * 97 / 100, RLE_DICTIONARY);
    for encoding in others {
        best = best.min((size_with(*encoding, &values)?, *encoding));
    }
    Ok(best.1)
}

fn size_with(encoding: Encoding, values: &ArrayRef) -> Result<i64> {
    let batch = RecordBatch::try_from_iter_with_nullable([("trial", values.clone(), true)])?;
    let properties =
        with_encoding(at_level(1)?, "trial", encoding).set_statistics_enabled(EnabledStatistics::None);
    let mut writer = ArrowWriter::try_new(std::io::sink(), batch.schema(), Some(properties.build()))?;
    writer.write(&batch)?;
    Ok(writer.close()?.row_group(0).compressed_size())
}

fn holds_ids(column: &FileColumn, group: &Group) -> bool {
    let Content::Cells(number @ FIRST_FIELD.., ColumnType::String) = column.content else { return false };
    let cells = group.cells(number);
    cells.len() >= MIN_VALUES_FOR_BLOOM_FILTER && {
        let sample = Sample::of(cells);
        sample.seen_once > 0.3 && sample.ids > 0.9
    }
}

/// Shares of an even sample of a column's values.
struct Sample {
    seen_once: f64,
    ids: f64,
}

impl Sample {
    fn of(cells: &TextCells) -> Self {
        let step = cells.len().div_ceil(SAMPLE_SIZE).max(1);
        let values: Vec<&[u8]> = (0..cells.len()).step_by(step).map(|index| cells.value(index)).collect();
        let mut counts: HashMap<&[u8], u32> = HashMap::default();
        for value in &values {
            *counts.entry(value).or_default() += 1;
        }
        let share = |count: usize| count as f64 / values.len().max(1) as f64;
        Self {
            seen_once: share(counts.values().filter(|count| **count == 1).count()),
            ids: share(values.iter().filter(|value| looks_like_id(value)).count()),
        }
    }
}

/// A token that people look up whole: not a sentence, a path, a measurement or a time.
fn looks_like_id(value: &[u8]) -> bool {
    let count = |wanted: u8| value.iter().filter(|byte| **byte == wanted).count();
    let is_decimal = count(b'.') == 1 && value.iter().all(|byte| matches!(byte, b'0'..=b'9' | b'.' | b'-'));
    (7..=128).contains(&value.len())
        && value.iter().all(|byte| byte.is_ascii_alphanumeric() || b"-_.=@".contains(byte))
        && !is_decimal
}
