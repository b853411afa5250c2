use std::str::FromStr;

use schemars::JsonSchema;
use serde::Deserialize;

/// A folder layout such as `docker/{role}/dt={date}/`. Each `{name}` is a partition key.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
#[schemars(with = "String")]
pub struct PathTemplate {
    root: String,
    folders: Vec<Folder>,
}

/// One level below the root: fixed text, or a value with optional fixed text around it.
#[derive(Clone, Debug)]
struct Folder {
    before: String,
    key: Option<String>,
    after: String,
}

impl Folder {
    fn parse(text: &str) -> Option<Self> {
        let (before, key, after) = match text.split_once('{') {
            Some((before, rest)) => rest.split_once('}').map(|(key, after)| (before, Some(key), after))?,
            None => (text, None, ""),
        };
        let plain = !text.is_empty() && !before.contains('}') && !after.contains(['{', '}']);
        (plain && key.is_none_or(is_column_name)).then(|| Self {
            before: before.to_owned(),
            key: key.map(str::to_owned),
            after: after.to_owned(),
        })
    }

    fn value<'a>(&self, folder: &'a str) -> Option<&'a str> {
        let value = folder.strip_prefix(&self.before)?.strip_suffix(&self.after)?;
        (value.is_empty() == self.key.is_none()).then_some(value)
    }
}

pub(crate) fn is_column_name(name: &str) -> bool {
    name.starts_with(|c: char| c.is_ascii_lowercase())
        && name.len() <= 255
        && name.chars().all(|c| matches!(c, 'a'..='z' | '0'..='9' | '_'))
}

impl PathTemplate {
    /// Everything before the first folder that holds a key; empty, or ending in `/`.
    pub fn root(&self) -> &str {
        &self.root
    }

    /// How many folders lie between the root and the objects.
    pub fn depth(&self) -> usize {
        self.folders.len()
    }

    pub fn keys(&self) -> impl Iterator<Item = &str> {
        self.folders.iter().filter_map(|folder| folder.key.as_deref())
    }

    /// Whether `name` can be the folder at `level` below the root.
    pub fn allows(&self, level: usize, name: &str) -> bool {
        self.folders.get(level).is_some_and(|folder| folder.value(name).is_some())
    }

    /// For a path below the root: the values of the keys, and the partition's folder.
    pub fn partition<'a>(&self, path: &'a str) -> Option<(Vec<String>, &'a str)> {
        let mut values = Vec::new();
        let mut rest = path;
        for folder in &self.folders {
            let name;
            (name, rest) = rest.split_once('/')?;
            let value = folder.value(name)?;
            values.extend(folder.key.is_some().then(|| value.to_owned()));
        }
        Some((values, &path[..path.len() - rest.len()]))
    }
}

impl FromStr for PathTemplate {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let first_key = text.find('{').ok_or("a path needs at least one key, as in `logs/{date}/`")?;
        let (root, rest) = text.split_at(text[..first_key].rfind('/').map_or(0, |slash| slash + 1));
        if root == "s3://" {
            return Err("the bucket's name cannot hold a key".into());
        }
        let folder = |name| {
            Folder::parse(name).ok_or(format!(
                "{name:?} is not a valid folder: it may hold one {{key}} of lower-case letters, digits and `_`"
            ))
        };
        let folders = rest.strip_suffix('/').unwrap_or(rest).split('/').map(folder);
        let root = root.trim_start_matches('/').to_owned();
        let template = Self { root, folders: folders.collect::<Result<_, _>>()? };
        let keys: Vec<&str> = template.keys().collect();
        match (1..keys.len()).find(|&index| keys[..index].contains(&keys[index])) {
            Some(index) => Err(format!("the key {{{}}} is used twice", keys[index])),
            None => Ok(template),
        }
    }
}

impl TryFrom<String> for PathTemplate {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_gives_its_values_and_its_folder() {
        let template: PathTemplate = "s3://b/docker/{role}/logs/dt={date}".parse().unwrap();
        assert_eq!(template.root(), "s3://b/docker/");
        let (values, folder) = template.partition("ecs/logs/dt=2026-01-01/deeper/a.gz").unwrap();
        assert_eq!((values.join(","), folder), ("ecs,2026-01-01".into(), "ecs/logs/dt=2026-01-01/"));
        for stray in ["ecs/logs/a.gz", "ecs/other/dt=1/a.gz", "ecs/logs/dt=/a.gz", "/logs/dt=1/a.gz"] {
            assert_eq!(template.partition(stray), None, "{stray}");
        }
    }

    #[test]
    fn templates_that_glue_cannot_hold_are_refused() {
        for text in ["logs/", "a/{x}/{x}/", "a/{Date}/", "a/{x}-{y}/", "a/{x/", "s3://{b}/", "{a}//{b}"] {
            assert!(text.parse::<PathTemplate>().is_err(), "{text}");
        }
    }
}
