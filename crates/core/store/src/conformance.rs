//! What the compactor's safety assumes of a store. Each back end's tests call [`check`].

use bytes::Bytes;
use futures::future::join_all;
use futures::{StreamExt, TryStreamExt, stream};

use crate::{ErrorKind, Listing, PutMode, Result, SharedStore};

/// Panics at the first thing that `store`, which must be empty, does wrong.
pub async fn check(store: &SharedStore) -> Result<()> {
    reads_what_was_written(store).await?;
    keeps_to_conditions(store).await?;
    one_of_many_racers_wins(store).await?;
    lists_in_key_order(store).await?;
    pages_and_deletes_past_a_thousand(store).await
}

fn failure<T>(result: Result<T>) -> Option<ErrorKind> {
    result.err().map(|error| error.kind)
}

async fn reads_what_was_written(store: &SharedStore) -> Result<()> {
    let key = "read/dt=1/a b+c%20é.gz";
    assert_eq!(failure(store.get(key).await), Some(ErrorKind::NotFound));
    assert_eq!(failure(store.copy(key, "read/copy").await), Some(ErrorKind::NotFound));
    store.put(key, "0123456789".into(), PutMode::Overwrite).await?;
    assert_eq!(store.get_range(key, 2..5).await?, "234");
    store.copy(key, "read/copy").await?;
    store.put(key, "other".into(), PutMode::Overwrite).await?;
    assert_eq!(store.get("read/copy").await?.bytes, "0123456789");
    assert_eq!(store.list("read/dt").await?[0].key, key);
    Ok(())
}

async fn keeps_to_conditions(store: &SharedStore) -> Result<()> {
    let first = store.put("swap", "1".into(), PutMode::IfAbsent).await?;
    assert_eq!(store.get("swap").await?.version, first);
    assert_eq!(
        failure(store.put("swap", "x".into(), PutMode::IfAbsent).await),
        Some(ErrorKind::Precondition)
    );
    store.put("swap", "2".into(), PutMode::IfVersion(first.clone())).await?;
    let stale = store.put("swap", "x".into(), PutMode::IfVersion(first)).await;
    assert_eq!(failure(stale), Some(ErrorKind::Precondition));
    assert_eq!(store.get("swap").await?.bytes, "2");
    Ok(())
}

async fn one_of_many_racers_wins(store: &SharedStore) -> Result<()> {
    let mut mode = PutMode::IfAbsent;
    for round in 0..10 {
        let racers = (0..8).map(|racer| store.put("race", format!("{round}.{racer}").into(), mode.clone()));
        let winners: Vec<_> = join_all(racers).await.into_iter().flatten().collect();
        assert_eq!(winners, [store.get("race").await?.version]);
        mode = PutMode::IfVersion(winners[0].clone());
    }
    Ok(())
}

async fn lists_in_key_order(store: &SharedStore) -> Result<()> {
    let keys = ["list/a-1", "list/a/1", "list/a/2", "list/b/c/1", "listing"].map(String::from);
    for key in keys.iter().rev() {
        store.put_once(key, "xy".into()).await?;
    }
    let entries = store.list("list/").await?;
    assert!(entries.iter().map(|entry| &entry.key).eq(&keys[..4]) && entries[0].size == 2);
    assert_eq!(store.folders("list/").await?, ["a", "b"]);
    let later = store.pages(Listing { after: "list/a/1".into(), ..Listing::of("list/") });
    let later: Vec<_> = later.map_ok(|page| page.entries).try_concat().await?;
    assert!(later.iter().map(|entry| &entry.key).eq(&keys[2..4]));
    store.delete(&["list/b/c/1".into(), "list/never-was".into()]).await?;
    assert_eq!(store.folders("list/").await?, ["a"]);
    assert_eq!(store.list("nothing/here/").await?, []);
    Ok(())
}

async fn pages_and_deletes_past_a_thousand(store: &SharedStore) -> Result<()> {
    let put = |number| async move { store.put_once(&format!("many/{number:04}"), Bytes::new()).await };
    stream::iter(0..1005).map(put).buffer_unordered(16).try_collect::<()>().await?;
    assert_eq!(store.delete_under("many/", |name| name != "1004").await?, 1004);
    assert_eq!(store.list("many/").await?.len(), 1);
    Ok(())
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use super::*;
    use crate::{DirectoryStore, MemoryStore, Store};

    #[tokio::test]
    async fn memory_conforms_even_with_short_pages() {
        let store: SharedStore = Arc::new(MemoryStore::new(1, Default::default));
        check(&store).await.unwrap();
    }

    #[tokio::test]
    async fn a_directory_conforms() {
        let folder = tempfile::tempdir().unwrap();
        let store: SharedStore = Arc::new(DirectoryStore::new(&folder.path().join("new")).unwrap());
        check(&store).await.unwrap();
    }

    #[tokio::test]
    async fn a_key_cannot_leave_the_directory() {
        let folder = tempfile::tempdir().unwrap();
        let store = DirectoryStore::new(&folder.path().join("lake")).unwrap();
        assert!(store.put("../outside", Bytes::new(), PutMode::Overwrite).await.is_err());
        assert!(!folder.path().join("outside").exists());
    }
}
