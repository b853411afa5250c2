//! One row group of a stored file. What is fetched for one read serves the next.

use std::ops::{Range, RangeInclusive};
use std::sync::Arc;

use arrow::array::RecordBatch;
use arrow::compute::concat_batches;
use arrow::datatypes::{DataType, Field, Schema};
use futures::try_join;
use parquet::DecodeResult;
use parquet::arrow::arrow_reader::{
    ArrowReaderMetadata, ArrowReaderOptions, ParquetRecordBatchReader, RowSelection,
};
use parquet::arrow::push_decoder::ParquetPushDecoderBuilder;
use parquet::arrow::{ArrowStringType, ProjectionMask};
use parquet::basic::Encoding;
use parquet::bloom_filter::Sbbf;
use parquet::file::metadata::{
    ColumnChunkMask, ColumnChunkMetaData, PageIndexPolicy, ParquetMetaData, ParquetMetaDataPushDecoder,
    RowGroupMetaData,
};
use parquet::file::page_index::column_index::ColumnIndexMetaData;
use parquet::file::statistics::Statistics;
use silt_row::FixedColumn;

use crate::Result;
use crate::read::fetch::Fetcher;
use crate::read::file::decode_metadata;
use crate::read::rows::place_hashes;

const BATCH_ROWS: usize = 4096;
const TS_COLUMN: usize = 0;
/// Skipping pages takes a request for the page index, which only pays if more than this is to be fetched.
const MIN_BYTES_FOR_PAGE_INDEX: u64 = 256 << 10;

/// An iterator of Arrow batches, which decodes bytes that have been fetched already.
pub type Batches = ParquetRecordBatchReader;

/// How text columns are decoded.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Strings {
    /// As views, which is what [`crate::BatchRows`] takes.
    Views,
    /// For searching: as dictionaries where they were stored so, and otherwise end to end.
    AsStored,
}

/// Whether [`RowGroup::prefetch`] also gets the page index, which lets later reads skip pages.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PageIndex {
    /// Get it beside the columns.
    Fetch,
    /// Leave it until a read needs it.
    Skip,
}

/// Reads one row group, and keeps the bytes that it fetches until it is dropped.
#[derive(Clone)]
pub struct RowGroup {
    fetcher: Fetcher,
    metadata: Arc<ParquetMetaData>,
    index: usize,
}

impl RowGroup {
    pub(crate) fn new(fetcher: Fetcher, metadata: Arc<ParquetMetaData>, index: usize) -> Self {
        Self { fetcher, metadata, index }
    }

    /// Its position among the file's row groups.
    pub fn index(&self) -> usize {
        self.index
    }

    /// What the footer says of it: its row count, and each column's size and statistics.
    pub fn metadata(&self) -> &RowGroupMetaData {
        self.metadata.row_group(self.index)
    }

    /// The chunk of a column, or of the keys of `attrs`.
    pub fn chunk(&self, column: &str) -> Option<&ColumnChunkMetaData> {
        self.metadata().columns().iter().find(|chunk| chunk.column_path().parts()[0] == column)
    }

    /// The first and last `ts`, in epoch milliseconds.
    pub fn times(&self) -> RangeInclusive<i64> {
        match self.metadata().column(TS_COLUMN).statistics() {
            Some(Statistics::Int64(bounds)) => {
                *bounds.min_opt().unwrap_or(&i64::MIN)..=*bounds.max_opt().unwrap_or(&i64::MAX)
            }
            _ => i64::MIN..=i64::MAX,
        }
    }

    /// Whether any of its rows may be at one of `times`, in epoch milliseconds.
    pub fn overlaps(&self, times: &RangeInclusive<i64>) -> bool {
        let own = self.times();
        own.start() <= times.end() && times.start() <= own.end()
    }

    /// Whether all of its rows are within `times`, in epoch milliseconds.
    pub fn lies_within(&self, times: &RangeInclusive<i64>) -> bool {
        let own = self.times();
        times.contains(own.start()) && times.contains(own.end())
    }

    /// False only if the column's Bloom filter rules `value` out.
    pub async fn may_hold(&mut self, column: &str, value: &str) -> Result<bool> {
        let place =
            self.chunk(column).and_then(|chunk| chunk.bloom_filter_offset().zip(chunk.bloom_filter_length()));
        let Some((start, length)) = place else { return Ok(true) };
        let filter = self.fetcher.fetch_one(start as u64..start as u64 + length as u64).await?;
        Ok(Sbbf::from_bytes(&filter)?.check(value))
    }

    async fn load_page_index(&mut self) -> Result<()> {
        if self.metadata.page_index().is_none() {
            let decoder = ParquetMetaDataPushDecoder::try_new_with_metadata(
                self.fetcher.size,
                (*self.metadata).clone(),
            )?
            .with_page_index_policy(PageIndexPolicy::Optional)
            .with_page_index_mask(ColumnChunkMask::row_groups([self.index]));
            self.metadata = decode_metadata(decoder, &mut self.fetcher).await?.into();
        }
        Ok(())
    }

    /// The index and the place in the file of each chunk of the columns that are `wanted`.
    fn leaves(&self, wanted: impl Fn(&str) -> bool) -> (Vec<usize>, Vec<Range<u64>>) {
        let chunks = self.metadata().columns().iter().enumerate();
        let chunks = chunks.filter(|(_, chunk)| wanted(&chunk.column_path().parts()[0]));
        let place = |(start, length)| start..start + length;
        chunks.map(|(leaf, chunk)| (leaf, place(chunk.byte_range()))).unzip()
    }

    /// How many bytes it would take to fetch all of the columns that are `wanted`.
    pub fn bytes_to_fetch(&self, wanted: impl Fn(&str) -> bool) -> u64 {
        let (_, ranges) = self.leaves(wanted);
        ranges.iter().filter(|range| !self.fetcher.holds(range)).map(|range| range.end - range.start).sum()
    }

    /// Fetches the columns that are `wanted` in one round of requests, so that reading them need not wait.
    pub async fn prefetch(&mut self, wanted: impl Fn(&str) -> bool, page_index: PageIndex) -> Result<()> {
        let (_, ranges) = self.leaves(wanted);
        if page_index == PageIndex::Skip {
            return self.fetcher.prefetch(&ranges).await;
        }
        let mut indexed = self.clone();
        try_join!(indexed.load_page_index(), self.fetcher.prefetch(&ranges))?;
        self.metadata = indexed.metadata;
        Ok(())
    }

    /// The rows in the pages that may hold one of `times`.
    pub async fn rows_around(&mut self, times: &RangeInclusive<i64>) -> Result<RowSelection> {
        if self.overlaps(times) && !self.lies_within(times) {
            self.load_page_index().await?;
        }
        Ok(self.rows_known_around(times))
    }

    /// The same without a request, so pages are left out only if the page index has been fetched.
    pub fn rows_known_around(&self, times: &RangeInclusive<i64>) -> RowSelection {
        let rows = self.metadata().num_rows() as usize;
        let index = self.metadata.page_index_for_row_group(self.index);
        let (Some(ColumnIndexMetaData::INT64(bounds)), Some(pages)) =
            (index.column_index(TS_COLUMN), index.page_locations(TS_COLUMN))
        else {
            return RowSelection::from_consecutive_ranges(
                self.overlaps(times).then_some(0..rows).into_iter(),
                rows,
            );
        };
        let first_row = |page: usize| pages.get(page).map_or(rows, |page| page.first_row_index as usize);
        let overlaps = |page: &usize| {
            bounds.min_value(*page).is_none_or(|min| min <= times.end())
                && bounds.max_value(*page).is_none_or(|max| max >= times.start())
        };
        let ranges = (0..pages.len()).filter(overlaps).map(|page| first_row(page)..first_row(page + 1));
        RowSelection::from_consecutive_ranges(ranges, rows)
    }

    /// Those of `rows` whose place in their stream has a hash that is `wanted`. It reads only `origin` and `seq`.
    pub async fn rows_placed(
        &mut self,
        rows: RowSelection,
        block_bits: u32,
        wanted: impl Fn(u64) -> bool,
    ) -> Result<RowSelection> {
        let is_place = |name: &str| name == FixedColumn::Origin.name() || name == FixedColumn::Seq.name();
        let Some(batches) = self.read(rows.clone(), is_place, Strings::Views).await? else { return Ok(rows) };
        let mut filters = Vec::new();
        for batch in batches {
            let is_wanted: Vec<bool> = place_hashes(&batch?, block_bits)?.map(&wanted).collect();
            filters.push(is_wanted.into());
        }
        Ok(rows.and_then(&RowSelection::from_filters(&filters)))
    }

    /// Fetches `rows` of the columns that are `wanted`. Decoding happens as the batches are taken.
    pub async fn read(
        &mut self,
        rows: RowSelection,
        wanted: impl Fn(&str) -> bool,
        strings: Strings,
    ) -> Result<Option<Batches>> {
        self.read_in_batches_of(BATCH_ROWS, rows, wanted, strings).await
    }

    /// The same as one batch, in which a column's dictionary serves every row. Calling the result decodes it.
    pub async fn read_as_one<F: Fn(&str) -> bool>(
        &mut self,
        rows: RowSelection,
        wanted: F,
    ) -> Result<impl FnOnce() -> Result<Option<RecordBatch>> + use<F>> {
        let batch_rows = rows.total_row_count();
        let batches = self.read_in_batches_of(batch_rows, rows, wanted, Strings::AsStored).await?;
        Ok(move || {
            let batches: Vec<RecordBatch> =
                batches.into_iter().flatten().collect::<std::result::Result<_, _>>()?;
            match &batches[..] {
                [] => Ok(None),
                [only] => Ok(Some(only.clone())),
                [first, ..] => Ok(Some(concat_batches(first.schema_ref(), &batches)?)),
            }
        })
    }

    async fn read_in_batches_of(
        &mut self,
        batch_rows: usize,
        rows: RowSelection,
        wanted: impl Fn(&str) -> bool,
        strings: Strings,
    ) -> Result<Option<Batches>> {
        if !rows.selects_any() {
            return Ok(None);
        }
        let (leaves, _) = self.leaves(&wanted);
        if rows.skipped_row_count() > 0 && self.bytes_to_fetch(&wanted) > MIN_BYTES_FOR_PAGE_INDEX {
            self.load_page_index().await?;
        }
        let mut decoder = ParquetPushDecoderBuilder::new_with_metadata(self.decoding(strings)?)
            .with_row_groups(vec![self.index])
            .with_row_selection(rows)
            .with_projection(ProjectionMask::leaves(self.metadata().schema_descr(), leaves))
            .with_batch_size(batch_rows)
            .build()?;
        loop {
            match decoder.try_next_reader()? {
                DecodeResult::NeedsData(ranges) => {
                    decoder.push_ranges(ranges.clone(), self.fetcher.fetch(&ranges).await?)?
                }
                DecodeResult::Data(reader) => return Ok(Some(reader)),
                DecodeResult::Finished => return Ok(None),
            }
        }
    }

    fn decoding(&self, strings: Strings) -> Result<ArrowReaderMetadata> {
        let with = |options| ArrowReaderMetadata::try_new(self.metadata.clone(), options);
        if strings == Strings::Views {
            return Ok(with(
                ArrowReaderOptions::new().with_arrow_string_type(Some(ArrowStringType::Utf8View)),
            )?);
        }
        let as_stored = |field: &Arc<Field>| {
            let encodings = self.chunk(field.name()).and_then(ColumnChunkMetaData::page_encoding_stats_mask);
            if *field.data_type() != DataType::Utf8
                || !encodings.is_some_and(|used| used.is_only(Encoding::RLE_DICTIONARY))
            {
                return field.clone();
            }
            Arc::new(Field::new_dictionary(field.name(), DataType::Int32, DataType::Utf8, true))
        };
        let fields: Vec<_> =
            with(ArrowReaderOptions::new())?.schema().fields().iter().map(as_stored).collect();
        Ok(with(ArrowReaderOptions::new().with_schema(Schema::new(fields).into()))?)
    }
}
