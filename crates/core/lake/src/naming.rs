//! Which fields deserve a column, and what it is called.
//!
//! Stored lakes depend on these rules: a field that they once sent to `attrs` must keep going there.

const MAX_FIELD_LENGTH: usize = 128;

/// Whether a field's name is itself data, such as an id or an address, and so will not recur.
pub fn looks_like_data(field: &str) -> bool {
    let words = || field.split(|c: char| !c.is_ascii_alphanumeric());
    let is_url = field.contains("://");
    // As in an IPv6 address, a MAC address or an ARN.
    let has_colons = field.matches(':').count() >= 2;
    let is_path_or_long_number = |key: &str| key.starts_with('/') || (is_number(key) && key.len() >= 3);
    field.len() > MAX_FIELD_LENGTH
        || is_email(field)
        || is_url
        || has_colons
        || field.split('.').any(is_path_or_long_number)
        // As in a date or an IPv4 address.
        || words().filter(|word| is_number(word)).count() >= 3
        || words().any(is_id)
}

fn is_number(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

fn is_email(field: &str) -> bool {
    let Some((user, domain)) = field.split_once('@') else { return false };
    user.ends_with(char::is_alphanumeric) && domain.contains('.')
}

/// The limits let through names that merely contain digits, such as `sha256` and `iso8601`.
fn is_id(word: &str) -> bool {
    let digits = word.bytes().filter(u8::is_ascii_digit).count();
    let is_hash = word.len() >= 8 && digits > 0 && word.bytes().all(|byte| byte.is_ascii_hexdigit());
    let is_random_token = word.len() >= 20 && digits >= 3;
    digits >= 5 || is_hash || is_random_token
}

/// The name that a field's column gets unless it is taken. Case is only folded, so that
/// `SELECT userId` finds the field `userId`.
pub fn natural_name(field: &str) -> String {
    let words = field.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    let mut name = words.collect::<Vec<_>>().join("_").to_ascii_lowercase();
    name.truncate(MAX_FIELD_LENGTH);
    match name.chars().next() {
        Some('a'..='z') => name,
        Some(_) => format!("field_{name}"),
        None => "field".into(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ids_and_addresses_are_data_and_ordinary_names_are_not() {
        let data = [
            "peers.10.0.0.1",
            "users.48213.name",
            "by.3f2b8c1e-77aa-4c1d-9e0f-123456789abc",
            "seen.ann@example.com",
            "fe80::1",
            "hits./api/users",
            "days.2026-01-01",
            "i-0abc12de34f567890",
        ];
        assert!(data.iter().all(|field| looks_like_data(field)));
        let names =
            ["http.path", "p99", "sha256", "iso8601", "data.1", "@timestamp", "meta.@type.x", "k8s.io/name"];
        assert_eq!(names.iter().find(|field| looks_like_data(field)), None);
    }

    #[test]
    fn any_field_gets_a_name_that_needs_no_escaping() {
        let names = ["http.path", "_PID", "t.$date", "2xx", "名前", "a\"; DROP"].map(natural_name);
        assert_eq!(names, ["http_path", "pid", "t_date", "field_2xx", "field", "a_drop"]);
    }
}
