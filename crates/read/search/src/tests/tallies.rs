//! A file's tallies answer as its rows did when they were in `raw/`.

use super::*;

/// Ten minutes of rows, in one row group that is large enough to be tallied. One is at the start of each minute.
async fn lake_of_few_values() -> Lake {
    let mut random = Rng::with_seed(1);
    let row_at = |index: i64| {
        let mut row = Row::default();
        row.ts = START + SignedDuration::from_millis(60_000 + index * 120);
        row.service = random.choice([Some("api"), Some("db"), None]).unwrap().map(|name| row.keep(name));
        row.level = random.choice([Some(Level::Info), Some(Level::Error), None]).unwrap();
        for (field, values) in [("status", ["200", "503", "-", ""]), ("took", ["1.5", "1.50", "7", "-"])] {
            if index == 0 || random.u8(..5) > 0 {
                row.push_field(field, random.choice(values).unwrap());
            }
        }
        row
    };
    let mut lake = Lake::new();
    lake.config.sources[0].columns.insert("took".into(), ColumnType::Double);
    lake.land_in(&app(), (0..5000).map(row_at).collect()).await;
    lake
}

#[tokio::test]
async fn tallies_give_the_same_answers_as_raw() {
    const BY_MINUTE: &str = "| stats count() by bin(1m), level";
    let at = |millis| Some(START + SignedDuration::from_millis(millis));
    // Each query and range, and whether tallies answer it.
    let cases = [
        ("| stats count() by status", None, None, true),
        ("service:api level>=error | stats count()", None, None, true),
        ("status>=500 | stats count() by service, level", None, None, true),
        ("NOT status:* | stats count()", None, None, true),
        (
            "| stats count(status), distinct(status), count() if (status=200) as fine by service",
            None,
            None,
            true,
        ),
        ("| top 2 status", None, None, true),
        // The values that its type cannot hold are in `attrs`.
        ("| stats count() by took", None, None, false),
        ("service:db | stats count() by bin(5m)", None, None, true),
        ("| stats count() by bin(90s)", None, None, false),
        ("| stats count() by status, took", None, None, false),
        (BY_MINUTE, at(120_000), at(300_000), true),
        ("| stats count()", at(120_000), None, true),
        // Off whole minutes, but outside the row group.
        (BY_MINUTE, at(59_999), at(660_001), true),
        (BY_MINUTE, at(120_001), at(300_000), false),
        (BY_MINUTE, at(120_000), at(300_001), false),
        ("| stats count() by status", at(120_000), at(300_000), false),
    ];
    let lake = lake_of_few_values().await;
    let engine = lake.engine();
    let mut from_raw = Vec::new();
    for (query, since, until, _) in cases {
        from_raw.push(table(&search_between(&engine, query, since, until).await).await);
    }
    for seal in [false, true] {
        lake.compact(seal).await;
        for ((query, since, until, is_tallied), expected) in cases.into_iter().zip(&from_raw) {
            let search = search_between(&engine, query, since, until).await;
            assert_eq!(table(&search).await, *expected, "{query} from {since:?} until {until:?}");
            assert_eq!(
                search.stats().row_groups_tallied > 0,
                is_tallied,
                "{query} from {since:?} until {until:?}"
            );
        }
    }
}
