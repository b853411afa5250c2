//! One object of `raw/`, which can only be read from end to end.

use std::sync::Arc;

use silt_lake::{NotRows, RawRows};
use silt_row::Row;
use silt_store::{ErrorKind, off_thread};

use super::Scanner;
use crate::job::{Found, Mode};
use crate::{Result, Stats, hits};

/// Fetches the object, and returns the rest of the work.
pub(super) async fn fetch(scanner: Arc<Scanner>, key: String) -> Result<impl Future<Output = Result<Found>>> {
    let object = match scanner.store.get(&key).await {
        Err(error) if error.kind != ErrorKind::NotFound => return Err(error.into()),
        object => object.map_err(|_| "it has just been quarantined or deleted".to_owned()),
    };
    Ok(off_thread(move || {
        let unreadable = |why| Found {
            unreadable: vec![format!("{}: {why}", scanner.store.url(&key))],
            ..Found::default()
        };
        let found = object
            .and_then(|object| scan(&scanner, RawRows::new(object.bytes)).map_err(|why| why.to_string()))
            .unwrap_or_else(unreadable);
        Ok(Found { stats: Stats { raw_objects: 1, ..Stats::default() }, ..found })
    }))
}

fn scan(scanner: &Scanner, mut rows: RawRows) -> std::result::Result<Found, NotRows> {
    let (mut found, mut row, times) = (Found::default(), Row::default(), scanner.times());
    while rows.read(&mut row)? {
        let (millis, _) = row.split_time();
        if !times.contains(&millis) || !scanner.query.matches(&row) {
            continue;
        }
        found.matches += 1;
        match &scanner.job.mode {
            Mode::Rows { .. } => hits::push(&mut found.hits, &row),
            Mode::Times(step) => *found.times.entry(millis / step * step).or_default() += 1,
            Mode::CountBy(_) => {
                let mut count = |value: &str| {
                    found.count_value(value);
                    true
                };
                _ = scanner.counted.iter().any(|target| target.any_value(&row, &mut count));
            }
            Mode::Count => {}
        }
    }
    Ok(found)
}
