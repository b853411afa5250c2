//! Retention and collection under a clock that jumps, which the histories' one shared clock cannot.

use std::cell::Cell;
use std::sync::Arc;

use jiff::Timestamp;
use serde_json::json;
use silt_compact::{Compactor, Report, Trigger, Workers};
use silt_config::Config;
use silt_gzip::gzip;
use silt_lake::{SourceLake, days};
use silt_store::{MemoryStore, SharedStore};

use super::world::at_once;

const START: Timestamp = Timestamp::constant(1_767_225_600, 0);
const TEN_DAYS: &str = "app: {retention: {delete_after_days: 10}, keep_original_days: 2}";

thread_local! {
    /// The day that the store's clock shows. Each test has a thread of its own.
    static STORE_DAY: Cell<u16> = const { Cell::new(0) };
}

/// It has one row of the first day, and an object of that day in each folder outside the table.
fn lake() -> SourceLake {
    STORE_DAY.set(0);
    let store: SharedStore = Arc::new(MemoryStore::new(1000, || START + days(STORE_DAY.get())));
    let lake = SourceLake::new(&store, &"app".parse().unwrap());
    land_row(&lake, "first");
    for key in ["quarantine/app/a.data", "original/app/a.gz", "state/app/hashes/a"] {
        at_once(store.put_once(key, "unredacted".into()));
    }
    compact(&lake, TEN_DAYS, 0);
    lake
}

fn land_row(lake: &SourceLake, name: &str) {
    let row = json!({"ts": START, "message": name}).to_string();
    at_once(lake.store.put_once(&lake.raw_key(START, name), gzip(row.as_bytes())));
}

/// Compacts on `day`, with a clock that is right.
fn compact(lake: &SourceLake, sources: &str, day: u16) -> Report {
    STORE_DAY.set(day);
    compact_believing(lake, sources, day)
}

/// Compacts with a clock that shows `day`, whatever the store's shows.
fn compact_believing(lake: &SourceLake, sources: &str, day: u16) -> Report {
    let config =
        Config::parse("silt.yaml".as_ref(), format!("{{name: a, sources: {{{sources}}}}}").as_bytes());
    let clock = Arc::new(move || START + days(day));
    let compactor =
        Compactor::new(lake.store.clone(), clock, Workers::local(1), Trigger::Command { seal: false });
    at_once(compactor.run_source(&config.unwrap(), &lake.source))
}

fn rows(lake: &SourceLake) -> u64 {
    let manifest = at_once(lake.snapshot()).manifest;
    at_once(lake.live_files(&manifest));
    manifest.partitions.values().map(|day| day.rows).sum()
}

/// The folders that still hold events.
fn folders(lake: &SourceLake) -> Vec<&'static str> {
    let all = ["tables/", "quarantine/", "original/", "errors/"].into_iter();
    all.filter(|folder| !at_once(lake.store.list(folder)).is_empty()).collect()
}

#[test]
fn runs_with_the_clock_a_year_ahead_are_undone_by_the_next_right_one() {
    let lake = lake();
    assert_eq!((compact_believing(&lake, TEN_DAYS, 366).expired, rows(&lake)), (1, 0));
    land_row(&lake, "second");
    compact_believing(&lake, TEN_DAYS, 367);
    assert_eq!((compact(&lake, TEN_DAYS, 1).revived, rows(&lake)), (1, 2));
    assert_eq!(folders(&lake), ["tables/", "quarantine/", "original/"]);
}

#[test]
fn an_expired_day_and_what_lies_beside_the_table_go_after_three_days() {
    let lake = lake();
    compact(&lake, TEN_DAYS, 11);
    compact(&lake, TEN_DAYS, 13);
    assert_eq!((rows(&lake), folders(&lake)), (0, vec!["tables/", "quarantine/", "original/"]));
    assert_eq!(at_once(lake.store.list(&lake.row_hashes_folder())).len(), 1);
    compact(&lake, TEN_DAYS, 14);
    assert_eq!(folders(&lake), [""; 0]);
    assert!(at_once(lake.store.list(&lake.row_hashes_folder())).is_empty());
}

#[test]
fn a_removed_source_and_a_removed_key_keep_their_retention() {
    for (sources, left) in [("other: ", vec![]), ("app: ", vec!["tables/", "quarantine/", "errors/"])] {
        let lake = lake();
        at_once(lake.store.put_once("errors/app/a.gz", "unredacted".into()));
        compact(&lake, sources, 11);
        compact(&lake, sources, 14);
        assert_eq!(folders(&lake), left, "{sources}");
    }
}

#[test]
fn replaced_files_stay_for_running_queries_whatever_the_compactors_clock_says() {
    // The day is sealed on day 5, by a clock that is right or behind. The next run is on the same day.
    for (at_the_seal, at_the_next_run) in [(5, 6), (5, 400), (2, 5)] {
        let lake = lake();
        let replaced = at_once(lake.store.list("tables/")).remove(0).key;
        let is_kept = || at_once(lake.store.get_if_present(&replaced)).is_some();
        STORE_DAY.set(5);
        assert_eq!(compact_believing(&lake, "app: ", at_the_seal).sealed, 1);
        compact_believing(&lake, "app: ", at_the_next_run);
        assert!(is_kept(), "by clocks that show days {at_the_seal} and {at_the_next_run}");
        compact(&lake, "app: ", 6);
        assert!(!is_kept());
    }
}
