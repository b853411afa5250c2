//! How the names of two files relate. Rotation schemes are without number, but each one either adds to
//! a name or changes the numbers in it.

use std::path::Path;

/// The runs of letters and the runs of digits in a name.
fn words(name: &Path) -> impl Iterator<Item = &[u8]> {
    let kind = |byte: &u8| (byte.is_ascii_digit(), byte.is_ascii_alphabetic() || !byte.is_ascii());
    let runs = name.as_os_str().as_encoded_bytes().chunk_by(move |a, b| kind(a) == kind(b));
    runs.filter(move |run| kind(&run[0]) != (false, false))
}

fn file_name(path: &Path) -> &Path {
    Path::new(path.file_name().unwrap_or_default())
}

/// Whether `path` is `original` with words added anywhere: `app.1.log` and `old/app.log.gz` for `app.log`.
pub fn extends(path: &Path, original: &Path) -> bool {
    let mut available = words(path);
    words(original).all(|word| available.any(|other| other == word))
        && words(path).count() > words(original).count()
}

/// [`extends`] for a file that may have been moved to any folder.
pub fn extends_anywhere(path: &Path, original: &Path) -> bool {
    extends(path, original) || extends(file_name(path), file_name(original))
}

/// What the files of one rotation share: the path with its numbers masked, less an archive's extension.
pub fn pattern_of(path: &Path) -> Vec<u8> {
    let is_archive = path.extension().is_some_and(|extension| extension == "gz" || extension == "zst");
    let path = if is_archive { path.with_extension("") } else { path.to_owned() };
    let mut pattern = path.parent().unwrap_or(&path).as_os_str().as_encoded_bytes().to_vec();
    for word in words(file_name(&path)) {
        pattern.push(b'/');
        match word {
            [b'0'..=b'9', ..] if word.len() <= 3 => pattern.extend(b"<count>"),
            [b'0'..=b'9', ..] => pattern.extend(b"<date>"),
            letters => pattern.extend(letters),
        }
    }
    pattern
}

/// The word that a file's name begins with.
pub fn first_word(path: &Path) -> &[u8] {
    words(file_name(path)).next().unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rotated_name_extends_its_original_and_a_neighbours_does_not() {
        let extends = |path: &str, original: &str| extends(path.as_ref(), original.as_ref());
        for rotated in
            ["app.1.log", "app-20270104.log", "app.log.old", "old/app.log", "2027-01-04_app.log.gz"]
        {
            assert!(extends(rotated, "app.log") && !extends("app.log", rotated), "{rotated}");
        }
        for (one, other) in
            [("web10.log", "web1.log"), ("job.log-02", "job.log-01"), ("b/app.log.1", "a/app.log")]
        {
            assert!(!extends(one, other), "{one}");
        }
    }
}
