//! Retention under a clock that jumps, which the histories' one shared clock cannot.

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

/// It has one row of the first day, and an object of that day in each folder outside the table.
fn lake() -> SourceLake {
    let store: SharedStore = Arc::new(MemoryStore::new(1000, || START));
    let lake = SourceLake::new(&store, &"app".parse().unwrap());
    land_row(&lake, "first");
    for key in ["quarantine/app/a.data", "original/app/a.gz"] {
        at_once(store.put_once(key, "unredacted".into()));
    }
    compact(&lake, TEN_DAYS, 0);
    lake
}

fn land_row(lake: &SourceLake, name: &str) {
    let row = json!({"ts": START, "message": name}).to_string();
    at_once(lake.store.put_once(&lake.raw_key(START, name), gzip(row.as_bytes())));
}

fn compact(lake: &SourceLake, sources: &str, day: u16) -> Report {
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
    assert_eq!((compact(&lake, TEN_DAYS, 366).expired, rows(&lake)), (1, 0));
    land_row(&lake, "second");
    compact(&lake, TEN_DAYS, 367);
    assert_eq!((compact(&lake, TEN_DAYS, 1).revived, rows(&lake)), (1, 2));
    assert_eq!(folders(&lake), ["tables/", "quarantine/", "original/"]);
}

#[test]
fn an_expired_day_and_what_lies_beside_the_table_go_after_three_days() {
    let lake = lake();
    compact(&lake, TEN_DAYS, 11);
    compact(&lake, TEN_DAYS, 13);
    assert_eq!((rows(&lake), folders(&lake)), (0, vec!["tables/", "quarantine/", "original/"]));
    compact(&lake, TEN_DAYS, 14);
    assert_eq!(folders(&lake), [""; 0]);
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
