//! Keys that an event has more than once.
//!
//! A program names only the first, so `del(.password)` would leave `password_2` behind. The repeats
//! therefore go wherever the program removes or changes the first.

use foldhash::HashMap;
use vrl::value::{ObjectMap, Value};

#[derive(Default)]
pub(crate) struct Repeats {
    /// By the path of the first value.
    groups: HashMap<Vec<String>, Group>,
}

#[derive(Default)]
struct Group {
    first: Option<Value>,
    /// The keys of the repeats, beside the first.
    keys: Vec<String>,
}

impl Repeats {
    /// Adds `value` to `object`, which is at `parent` and already has `key`. Its own key is `wanted`, or that with a suffix.
    pub(crate) fn insert(
        &mut self,
        object: &mut ObjectMap,
        parent: &[&str],
        key: &str,
        wanted: &str,
        value: Value,
    ) {
        let path = parent.iter().chain([&key]).map(|key| (*key).to_owned()).collect();
        let group = self.groups.entry(path).or_default();
        let mut free = wanted.to_owned();
        for suffix in group.keys.len() + 2.. {
            if !object.contains_key(free.as_str()) {
                break;
            }
            free = format!("{wanted}_{suffix}");
        }
        object.insert(free.as_str().into(), value);
        group.keys.push(free);
    }

    /// Notes the first values, once the event is complete.
    pub(crate) fn remember(&mut self, event: &mut ObjectMap) {
        for (path, group) in &mut self.groups {
            group.first = locate(event, path).and_then(|(object, key)| object.get(key).cloned());
        }
    }

    /// Removes the repeats of each key whose first value the program changed or removed.
    pub(crate) fn remove_where_changed(&self, event: &mut ObjectMap) {
        // Decided for all before any is removed, so that the map's order cannot matter.
        let is_changed = |(path, group): &(&Vec<String>, &Group)| {
            locate(event, path).is_some_and(|(object, key)| object.get(key) != group.first.as_ref())
        };
        for (path, group) in self.groups.iter().filter(is_changed).collect::<Vec<_>>() {
            if let Some((object, _)) = locate(event, path) {
                for key in &group.keys {
                    object.remove(key.as_str());
                }
            }
        }
    }
}

/// The object that holds the last key of `path`, and that key.
fn locate<'a>(event: &'a mut ObjectMap, path: &'a [String]) -> Option<(&'a mut ObjectMap, &'a str)> {
    let (key, parents) = path.split_last()?;
    let object =
        parents.iter().try_fold(event, |object, parent| object.get_mut(parent.as_str())?.as_object_mut())?;
    Some((object, key))
}
