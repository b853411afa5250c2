//! What Docker says about the container whose log a file is.

use std::collections::BTreeMap;
use std::path::Path;

use serde::Deserialize;

const SHORT_ID: usize = 12;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
struct Container {
    name: String,
    config: Settings,
}

/// `Env` lies beside these and holds secrets, so it is never read.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
struct Settings {
    image: String,
    labels: Option<BTreeMap<String, String>>,
}

/// The fields for a log named `<id>/<id>-json.log`.
pub(crate) fn container_fields(name: &Path) -> Option<Vec<(String, String)>> {
    let folder = name.parent()?;
    let id = name.file_name()?.to_str()?.strip_suffix("-json.log")?;
    if !folder.ends_with(id) {
        return None;
    }
    let json = std::fs::read(folder.join("config.v2.json")).unwrap_or_default();
    let Container { name, config } = serde_json::from_slice(&json).unwrap_or_default();
    let known = [
        ("id", id.get(..SHORT_ID).unwrap_or(id)),
        ("name", name.trim_start_matches('/')),
        ("image", &config.image),
    ];
    let known = known.map(|(key, value)| (format!("container.{key}"), value.to_owned()));
    let labels =
        config.labels.into_iter().flatten().map(|(key, value)| (format!("container.label.{key}"), value));
    Some(known.into_iter().chain(labels).filter(|(_, value)| !value.is_empty()).collect())
}
