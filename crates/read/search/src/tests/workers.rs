//! Remote workers reply with states, which must merge to what this process finds.

use super::*;

#[tokio::test]
async fn workers_give_the_same_stats_as_this_process() {
    let lake = Lake::random(&mut Rng::with_seed(3)).await;
    let workers = lake.flaky_workers();
    let local = lake.engine();
    let remote = lake.engine().with_remote(workers.clone());
    for query in [
        "| stats count(), count(ip), distinct(ip), sum(took), avg(took), min(took), max(took) by service",
        "| stats p50(took), p99(took), count() if (level>=warn) as loud by bin(6h), status",
        "login | eval twice = took * 2 | stats sum(twice) by level",
        "| top 3 message",
        "nowhere | stats count(), distinct(id), sum(took)",
    ] {
        let expected = table(&search(&local, query).await).await;
        assert!(!expected.is_empty(), "{query}");
        assert_eq!(table(&search(&remote, query).await).await, expected, "{query}");
        assert!(workers.replies.lock().unwrap().drain(..).count() > 0, "{query}");
    }
}

#[tokio::test]
async fn a_state_that_is_larger_than_a_page_comes_in_pieces() {
    // One object is scanned in one step, and at 16 bytes each these values are more than a page's 4 MiB.
    const VALUES: usize = 270_000;
    let numbered = |index: usize| {
        let mut row = Row::default();
        row.push_field("id", &(index % VALUES).to_string());
        row
    };
    let mut lake = Lake::new();
    lake.land_in(&app(), (0..VALUES + 100).map(numbered).collect()).await;
    let workers = lake.flaky_workers();
    for engine in [lake.engine(), lake.engine().with_remote(workers.clone())] {
        assert_eq!(number(&search(&engine, "| stats distinct(id)").await).await, VALUES);
    }
    assert_eq!(workers.replies.lock().unwrap().len(), 2);
}
