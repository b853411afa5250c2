use std::path::{Path, PathBuf};

use crate::Name;

#[derive(Debug, thiserror::Error)]
pub enum ConfigError {
    #[error("cannot read {}: {cause}", path.display())]
    Unreadable { path: PathBuf, cause: std::io::Error },
    #[error("{place}: {problem}")]
    Invalid { place: String, problem: String },
    #[error("{} has no source `{name}`{hint}", path.display())]
    UnknownSource { path: PathBuf, name: Name, hint: String },
}

impl ConfigError {
    pub(crate) fn invalid(path: &Path, problem: String) -> Self {
        Self::Invalid { place: path.display().to_string(), problem }
    }

    /// Names the file and line, shows the line, and suggests the word that was meant.
    pub(crate) fn from_yaml(path: &Path, yaml: &[u8], error: &serde_saphyr::Error) -> Self {
        use serde_saphyr::Error::{SerdeUnknownField, SerdeUnknownVariant};
        let problem = match error.without_snippet() {
            SerdeUnknownField { field, expected, .. } => {
                format!("unknown key `{field}`{}", did_you_mean(field, expected))
            }
            SerdeUnknownVariant { variant, expected, .. } => {
                format!("unknown value `{variant}`{}", did_you_mean(variant, expected))
            }
            other => other.render_with_formatter(&serde_saphyr::UserMessageFormatter),
        };
        let Some(location) = error.location() else { return Self::invalid(path, problem) };
        let number = location.line() as usize;
        let problem = problem.split(" at line ").next().unwrap_or_default();
        let yaml = String::from_utf8_lossy(yaml);
        let line = yaml.lines().nth(number.saturating_sub(1)).unwrap_or_default();
        Self::Invalid {
            place: format!("{}:{number}", path.display()),
            problem: format!("{problem}\n{number:>4} | {}", line.replace(char::is_control, " ")),
        }
    }
}

/// The end of a sentence about an unknown word: the nearest choice, or all of them if none is near.
pub fn did_you_mean(word: &str, choices: &[impl AsRef<str>]) -> String {
    let word = word.to_lowercase();
    let choices: Vec<&str> = choices.iter().map(AsRef::as_ref).collect();
    let likeness = |choice: &str| strsim::jaro_winkler(&word, choice);
    match choices.iter().max_by(|a, b| likeness(a).total_cmp(&likeness(b))) {
        Some(nearest) if likeness(nearest) > 0.8 => format!("; did you mean `{nearest}`?"),
        Some(_) => format!("; expected one of: {}", choices.join(", ")),
        None => String::new(),
    }
}
