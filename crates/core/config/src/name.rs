use std::fmt;
use std::str::FromStr;

use schemars::JsonSchema;
use serde::Deserialize;

const MAX_LENGTH: usize = 48;

/// The name of a lake, source or table. It is safe in a key, a file name and an AWS resource name.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Deserialize, serde::Serialize, JsonSchema)]
#[serde(try_from = "String")]
pub struct Name(String);

/// Text that cannot be a [`Name`].
#[derive(Debug, thiserror::Error)]
#[error(
    "{0:?} is not a valid name: start with a letter, and use at most {MAX_LENGTH} \
     lower-case letters, digits, `-` and `_`"
)]
pub struct InvalidName(String);

impl Name {
    /// The name as it is written in silt.yaml.
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// The name in Glue, where a hyphen would need quoting in every query.
    pub fn in_sql(&self) -> String {
        self.0.replace('-', "_")
    }
}

impl TryFrom<String> for Name {
    type Error = InvalidName;

    fn try_from(name: String) -> Result<Self, InvalidName> {
        let allowed = |c: char| matches!(c, 'a'..='z' | '0'..='9' | '-' | '_');
        let starts_well = name.starts_with(|c: char| c.is_ascii_lowercase());
        if starts_well && name.len() <= MAX_LENGTH && name.chars().all(allowed) {
            return Ok(Self(name));
        }
        Err(InvalidName(name))
    }
}

impl FromStr for Name {
    type Err = InvalidName;

    fn from_str(name: &str) -> Result<Self, InvalidName> {
        name.to_owned().try_into()
    }
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(&self.0)
    }
}
