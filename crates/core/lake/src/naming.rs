//! Which fields deserve a column, and what it is called.
//!
//! Stored lakes depend on these rules: a field that they once sent to `attrs` must keep going there.

const MAX_FIELD_LENGTH: usize = 128;

/// Whether a field's name is itself data, such as an id or an address, and so will not recur.
pub fn looks_like_data(field: &str) -> bool {
    let is_number = |text: &str| !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit());
    let words = || field.split(|c: char| !c.is_ascii_alphanumeric());
    let is_id = |word: &str| {
        let digits = word.bytes().filter(u8::is_ascii_digit).count();
        let is_hex = word.bytes().all(|byte| byte.is_ascii_hexdigit());
        digits >= 5 || (is_hex && digits > 0 && word.len() >= 8) || (digits >= 3 && word.len() >= 20)
    };
    let is_email = field
        .split_once('@')
        .is_some_and(|(user, domain)| user.ends_with(|c: char| c.is_alphanumeric()) && domain.contains('.'));
    field.len() > MAX_FIELD_LENGTH
        || is_email
        || field.contains("://")
        || field.matches(':').count() >= 2
        || field.split('.').any(|part| part.starts_with('/') || (is_number(part) && part.len() >= 3))
        || words().filter(|word| is_number(word)).count() >= 3
        || words().any(is_id)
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
