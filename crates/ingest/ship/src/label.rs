//! What the rows of a log say about their file. This has no bearing on which log a file holds.

use crate::docker;

/// The fields for the rows of the log that is written to `name`.
pub(crate) fn fields_of(name: &str) -> Vec<(String, String)> {
    docker::container_fields(name.as_ref()).unwrap_or_else(|| vec![("log_file".into(), name.to_owned())])
}

/// `app.log` for `app.log.2.gz` and for `app.log-20260101`.
pub(crate) fn before_rotation(path: &str) -> &str {
    let path = [".gz", ".zst"].iter().find_map(|ending| path.strip_suffix(ending)).unwrap_or(path);
    let is_suffix = |suffix: &str| {
        let digits = suffix.bytes().filter(u8::is_ascii_digit).count();
        let is_count = suffix.starts_with('.') && (1..=3).contains(&digits) && suffix.len() == digits + 1;
        is_count || (suffix.starts_with(['-', '.']) && suffix[1..].starts_with("20") && digits >= 8)
    };
    let words = path.trim_end_matches(|c: char| c.is_ascii_digit() || "-._".contains(c));
    let start = (words.len()..path.len()).find(|start| is_suffix(&path[*start..]));
    &path[..start.filter(|_| words.ends_with(char::is_alphabetic)).unwrap_or(path.len())]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rotation_suffixes_go_and_numbers_that_name_a_file_stay() {
        for rotated in [
            "app.log.1",
            "app.log.12.gz",
            "app.log-20260101.zst",
            "app.log.2026-01-01",
            "app.log.gz",
            "app.log.2026-01-01_10",
        ] {
            assert_eq!(before_rotation(rotated), "app.log");
        }
        assert_eq!(["web1.2", "web-1-20260101"].map(before_rotation), ["web1", "web-1"]);
        for own_name in ["web-1", "web2", "logs/10.0.0.1", "app.1.log", "logs/2026-01-01"] {
            assert_eq!(before_rotation(own_name), own_name);
        }
    }
}
