use std::collections::BTreeMap;
use std::sync::Arc;

use silt_config::{ColumnType, Source};
use silt_lake::Columns;
use silt_row::{Level, Row};
use silt_store::{MemoryStore, SharedStore};

use super::*;

fn columns() -> Columns {
    let mut columns = Columns::default();
    columns.admit(&["id", "code", "rare"].map(String::from));
    let mut source = Source::default();
    source.columns.extend([("code".into(), ColumnType::Int), ("took".into(), ColumnType::Double)]);
    columns.declare(&source);
    columns
}

fn random_row(random: &mut fastrand::Rng, seq: i64) -> Row {
    let mut row = Row::default();
    row.ts = Timestamp::new(1_767_225_600 + random.i64(0..2 * 86_400), random.i32(0..1_000_000_000)).unwrap();
    row.service = random
        .choice(["", "api", "api-é", "a-long-service-name-1", "a-long-service-name-2"])
        .map(|s| row.keep(s));
    row.message = random.bool().then(|| row.keep(&"x".repeat(random.usize(0..40))));
    row.level = random.choice(Level::ALL).filter(|_| random.bool());
    row.origin = Some(row.keep("file"));
    row.seq = Some(seq);
    row.push_field("id", &format!("{:016x}", random.u64(..)));
    for name in ["code", "took", "peers.10.0.0.1"] {
        if random.bool() {
            row.push_field(name, random.choice(["7", "-", "2.5", ""]).unwrap());
        }
    }
    row
}

/// The order of fields is not kept, so rows are compared as parsed JSON.
fn as_value(row: &Row) -> serde_json::Value {
    let mut line = Vec::new();
    row.write_json(&mut line);
    serde_json::from_slice(&line).unwrap()
}

fn by_seq(rows: &[Row]) -> BTreeMap<Option<i64>, serde_json::Value> {
    rows.iter().map(|row| (row.seq, as_value(row))).collect()
}

fn write(rows: &[Row], budget: usize, duplicates: Duplicates) -> Vec<WrittenFile> {
    let effort = if duplicates == Duplicates::Drop { Effort::Thorough } else { Effort::Quick };
    let mut sorter = Sorter::with_budget(columns(), effort, budget);
    for row in rows {
        sorter.push(&mut row.clone()).unwrap();
    }
    write_files(sorter, duplicates).unwrap()
}

async fn open(written: &WrittenFile) -> TableFile {
    let store: SharedStore = Arc::new(MemoryStore::default());
    store.put_once("file", written.bytes.clone()).await.unwrap();
    TableFile::open(&store, "file", written.bytes.len() as u64, 100).await.unwrap()
}

async fn read(files: &[WrittenFile]) -> Vec<Row> {
    let columns = columns();
    let mut rows = Vec::new();
    for written in files {
        let file = open(written).await;
        let day = midnight(written.date)..=midnight(written.date) + DAY_MILLIS - 1;
        let mut group = file.row_group(0);
        let all = group.rows_around(&day).await.unwrap();
        for batch in group.read(all, |_| true, Strings::Views).await.unwrap().unwrap() {
            let batch = batch.unwrap();
            let view = BatchRows::new(&batch, &columns).unwrap();
            for index in 0..batch.num_rows() {
                assert!(day.contains(&view.millis(index)));
                view.fill(index, rows.push_mut(Row::default())).unwrap();
            }
        }
    }
    rows
}

#[tokio::test]
async fn rows_come_back_whole_and_in_one_order_however_often_the_sorter_spills() {
    let mut random = fastrand::Rng::with_seed(7);
    let rows: Vec<Row> = (0..6000).map(|seq| random_row(&mut random, seq)).collect();
    let in_memory = write(&rows, 1 << 28, Duplicates::Keep);
    let spilled = write(&rows, 5000, Duplicates::Keep);
    assert!(in_memory.iter().map(|file| &file.bytes).eq(spilled.iter().map(|file| &file.bytes)));

    let back = read(&spilled).await;
    assert_eq!((back.len(), by_seq(&back)), (rows.len(), by_seq(&rows)));
    let run = |row: &Row| (row.ts.as_second() / 3600, row.text(row.service.unwrap()).to_owned());
    let runs: Vec<&[Row]> = back.chunk_by(|a, b| run(a) == run(b)).collect();
    assert_eq!(runs.len(), 48 * 5, "each service is one run in each hour");
    assert!(runs.iter().all(|rows| rows.is_sorted_by_key(|row| row.split_time().0)));
}

#[tokio::test]
async fn only_rows_with_one_place_and_equal_content_are_duplicates() {
    let original = random_row(&mut fastrand::Rng::with_seed(1), 1);
    let mut next_line = original.clone();
    let mut edited = original.clone();
    let mut placeless = original.clone();
    next_line.seq = Some(2);
    edited.push_field("rare", "x");
    placeless.origin = None;
    let rows = [original.clone(), next_line, placeless.clone(), edited, original, placeless];
    assert_eq!(read(&write(&rows, 300, Duplicates::Drop)).await.len(), 5);
    assert_eq!(read(&write(&rows, 300, Duplicates::Keep)).await.len(), 6);
}

#[tokio::test]
async fn ids_get_a_bloom_filter_and_repeating_values_a_dictionary() {
    let mut random = fastrand::Rng::with_seed(2);
    let rows: Vec<Row> = (0..6000).map(|seq| random_row(&mut random, seq)).collect();
    let file = open(&write(&rows, 1 << 28, Duplicates::Keep)[0]).await;
    let chunks = file.footer().row_group(0).columns();
    let chunk = |name: &str| chunks.iter().find(|chunk| chunk.column_path().string() == name);
    let has =
        |name| chunk(name).map(|c| (c.bloom_filter_offset().is_some(), c.dictionary_page_offset().is_some()));
    assert_eq!([has("id"), has("code"), has("rare")], [Some((true, false)), Some((false, true)), None]);
}

#[tokio::test]
async fn a_sealed_file_keeps_streams_together_and_drops_repeats_of_values_too_many_to_number() {
    let mut random = fastrand::Rng::with_seed(3);
    let in_two_minutes = |seq| {
        let mut row = random_row(&mut random, seq);
        row.ts = Timestamp::from_millisecond(1_767_225_600_000 + random.i64(0..120_000)).unwrap();
        row.service = None;
        row.origin = random.choice(["a", "b"]).map(|origin| row.keep(origin));
        row.host = Some(row.keep(&"h".repeat(random.choice([0, 15, 16, 3000]).unwrap())));
        row
    };
    let rows: Vec<Row> = (0..9000).map(in_two_minutes).collect();
    let back = read(&write(&[&rows[..], &rows[..]].concat(), 1 << 18, Duplicates::Drop)).await;
    assert_eq!((back.len(), by_seq(&back)), (rows.len(), by_seq(&rows)));
    let run = |row: &Row| (row.ts.as_second() / 60, row.text(row.origin.unwrap()).to_owned());
    let runs: Vec<&[Row]> = back.chunk_by(|a, b| run(a) == run(b)).collect();
    assert!(runs.len() == 4 && runs.iter().all(|rows| rows.is_sorted_by_key(|row| row.seq)));
}

#[tokio::test]
async fn shares_of_a_row_group_hold_each_row_once_and_whole_blocks_of_a_stream() {
    let mut random = fastrand::Rng::with_seed(4);
    let mut rows: Vec<Row> = (0..4096).map(|seq| random_row(&mut random, seq)).collect();
    for row in &mut rows {
        row.ts = Timestamp::UNIX_EPOCH;
        row.service = None;
    }
    let file = open(&write(&rows, 1 << 28, Duplicates::Keep)[0]).await;
    let mut covered = Vec::new();
    for share in 0..3 {
        let mut group = file.row_group(0);
        let all = group.rows_around(&(0..=0)).await.unwrap();
        let mut at = 0;
        let own = group.rows_placed(all, 6, |hash| hash % 3 == share).await.unwrap();
        assert!(own.selects_any());
        for run in own.iter() {
            assert_eq!(run.row_count % 64, 0);
            covered.extend((at..at + run.row_count).filter(|_| !run.skip));
            at += run.row_count;
        }
    }
    covered.sort_unstable();
    assert!(covered.into_iter().eq(0..4096));
}

/// The rows of a file, or nothing if anything about it gives an error.
async fn try_to_read(bytes: Vec<u8>) -> Option<Vec<serde_json::Value>> {
    let store: SharedStore = Arc::new(MemoryStore::default());
    let size = bytes.len() as u64;
    store.put_once("file", bytes.into()).await.unwrap();
    let file = TableFile::open(&store, "file", size, 100).await.ok()?;
    let mut group = file.row_group(0);
    let all = group.rows_around(&(0..=i64::MAX)).await.ok()?;
    let columns = columns();
    let mut rows = Vec::new();
    for batch in group.read(all, |_| true, Strings::Views).await.ok()?? {
        let batch = batch.ok()?;
        let view = BatchRows::new(&batch, &columns).ok()?;
        for index in 0..batch.num_rows() {
            let mut row = Row::default();
            view.fill(index, &mut row).ok()?;
            rows.push(as_value(&row));
        }
    }
    Some(rows)
}

#[tokio::test]
async fn no_flipped_bit_gives_other_rows() {
    let mut random = fastrand::Rng::with_seed(5);
    let rows: Vec<Row> = (0..1500).map(|seq| random_row(&mut random, seq)).collect();
    let file = write(&rows, 1 << 28, Duplicates::Drop).remove(0).bytes.to_vec();
    let expected = try_to_read(file.clone()).await.unwrap();
    // Every byte around the trailer and at the very end, and others at random.
    let footer_start = file.len() - checksums::footer_bytes(&file) as usize;
    let places = (footer_start - 80..footer_start + 8).chain(file.len() - 8..file.len());
    let places: Vec<usize> = places.chain((0..500).map(|_| random.usize(..file.len()))).collect();
    let mut refused = 0;
    for at in &places {
        let mut damaged = file.clone();
        damaged[*at] ^= 1 << random.u8(..8);
        match try_to_read(damaged).await {
            Some(rows) => assert!(rows == expected, "a flip at byte {at} of {} went unseen", file.len()),
            None => refused += 1,
        }
    }
    assert!(refused > places.len() * 9 / 10);
}

#[tokio::test]
async fn a_typed_value_comes_back_as_it_was_spelled() {
    let mut columns = Columns::default();
    let mut source = Source::default();
    let kinds = [ColumnType::Int, ColumnType::Double, ColumnType::Boolean, ColumnType::Timestamp];
    source.columns.extend(kinds.map(|kind| (kind.name().to_owned(), kind)));
    columns.declare(&source);
    let texts = [
        "0",
        "-0",
        "7",
        "007",
        "+7",
        "1.5",
        "1.50",
        "1.",
        ".5",
        "-1.5",
        "1e3",
        "100",
        "0.000001",
        "0.1000000000000000001",
        "123456789012345",
        "true",
        "TRUE",
        "2026-01-01T00:00:00Z",
        "2026-01-01T00:00:00.123456789Z",
        "2026-01-01T02:00:00+02:00",
    ];
    let mut sorter = Sorter::new(columns.clone(), Effort::Quick);
    for (seq, text) in (0..).zip(texts) {
        let mut row = Row::default();
        row.seq = Some(seq);
        for kind in &kinds {
            row.push_field(kind.name(), text);
        }
        sorter.push(&mut row).unwrap();
    }
    let mut group = open(&write_files(sorter, Duplicates::Keep).unwrap()[0]).await.row_group(0);
    let all = group.rows_around(&(0..=0)).await.unwrap();
    let batch = group.read(all, |_| true, Strings::Views).await.unwrap().unwrap().next().unwrap().unwrap();
    let mut row = Row::default();
    for (index, text) in texts.into_iter().enumerate() {
        BatchRows::new(&batch, &columns).unwrap().fill(index, &mut row).unwrap();
        assert_eq!(kinds.map(|kind| row.field(kind.name())), [Some(text); 4]);
    }
}

#[tokio::test]
async fn a_column_with_few_values_has_a_tally_that_counts_each_row_once() {
    let mut random = fastrand::Rng::with_seed(6);
    let mut rows: Vec<Row> = (0..8000).map(|seq| random_row(&mut random, seq)).collect();
    for row in &mut rows {
        row.ts = Timestamp::from_millisecond(random.i64(0..3 * TALLY_STEP_MILLIS)).unwrap();
    }
    let file = open(&write(&rows, 1 << 28, Duplicates::Keep)[0]).await;
    for column in ["ts", "code"] {
        let mut expected = BTreeMap::new();
        for row in &rows {
            let minute = row.ts.as_millisecond() / TALLY_STEP_MILLIS * TALLY_STEP_MILLIS;
            let value =
                if column == "ts" { Some(minute.to_string()) } else { row.field(column).map(String::from) };
            let service = row.service.map(|service| row.text(service));
            *expected.entry((value, service, row.level.map(Level::name))).or_insert(0) += 1;
        }
        let tallies = file.tallies(column).await.unwrap();
        let mut counted = BTreeMap::new();
        for entry in tallies.values().flat_map(Tally::entries) {
            *counted.entry((entry.value.map(String::from), entry.service, entry.level)).or_insert(0) +=
                entry.rows;
        }
        assert_eq!(counted, expected, "{column}");
    }
    assert!(file.tallies("id").await.unwrap().is_empty());
}
