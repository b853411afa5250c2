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

/// Why text is not a [`PathTemplate`].
#[derive(Debug, thiserror::Error)]
pub enum TemplateError {
    /// The path has no `{key}`, so the table would have no partitions.
    #[error("a path needs at least one key, as in `logs/{{date}}/`")]
    NoKey,
    /// The first key is in the bucket's name.
    #[error("the bucket's name cannot hold a key")]
    KeyInBucket,
    /// This folder is empty, has two keys, or has a key that cannot be a column's name.
    #[error("{0:?} is not a valid folder: it may hold one {{key}} of lower-case letters, digits and `_`")]
    InvalidFolder(String),
    /// This key is in two folders.
    #[error("the key {{{0}}} is used twice")]
    RepeatedKey(String),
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
            Some((before, rest)) => {
                let (key, after) = rest.split_once('}')?;
                (before, Some(key), after)
            }
            None => (text, None, ""),
        };
        let has_stray_brace = before.contains('}') || after.contains(['{', '}']);
        if text.is_empty() || has_stray_brace || !key.is_none_or(is_column_name) {
            return None;
        }
        Some(Self { before: before.to_owned(), key: key.map(str::to_owned), after: after.to_owned() })
    }

    /// The key's value in a real folder's name, or `None` if the name does not fit. Fixed text gives `""`.
    fn value<'a>(&self, name: &'a str) -> Option<&'a str> {
        let value = name.strip_prefix(&self.before)?.strip_suffix(&self.after)?;
        let fits = if self.key.is_some() { !value.is_empty() } else { value.is_empty() };
        fits.then_some(value)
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

    /// The partition keys, from the outermost folder inwards.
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
            if folder.key.is_some() {
                values.push(value.to_owned());
            }
        }
        Some((values, &path[..path.len() - rest.len()]))
    }
}

impl FromStr for PathTemplate {
    type Err = TemplateError;

    fn from_str(text: &str) -> Result<Self, TemplateError> {
        let first_key = text.find('{').ok_or(TemplateError::NoKey)?;
        let root_length = text[..first_key].rfind('/').map_or(0, |slash| slash + 1);
        let (root, rest) = text.split_at(root_length);
        if root == "s3://" {
            return Err(TemplateError::KeyInBucket);
        }
        let mut template = Self { root: root.trim_start_matches('/').to_owned(), folders: Vec::new() };
        for name in rest.strip_suffix('/').unwrap_or(rest).split('/') {
            let folder = Folder::parse(name).ok_or_else(|| TemplateError::InvalidFolder(name.to_owned()))?;
            if let Some(key) = &folder.key
                && template.keys().any(|earlier| earlier == key)
            {
                return Err(TemplateError::RepeatedKey(key.clone()));
            }
            template.folders.push(folder);
        }
        Ok(template)
    }
}

impl TryFrom<String> for PathTemplate {
    type Error = TemplateError;

    fn try_from(text: String) -> Result<Self, TemplateError> {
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
