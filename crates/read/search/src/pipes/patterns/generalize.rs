//! Masks a word where several patterns differ in nothing else, as they do in a user's name.

use foldhash::{HashMap, HashSet};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::MASK;

/// Fewer different words in one place are more likely to be different outcomes, such as `opened` and `closed`.
const MIN_VARIANTS: usize = 4;
/// A pattern keeps at least this many words, so that unrelated short messages do not fall together.
const MIN_WORDS_KEPT: usize = 3;
/// The first word says most about what happened, and is never masked.
const PLACES: std::ops::Range<usize> = 1..64;

struct Pattern<'a> {
    /// Each word, and the space or `=` after it.
    words: Vec<(&'a str, &'a str)>,
    /// The sum of the words' hashes. Taking one away gives a hash of all the others.
    hash: u64,
    unmasked: usize,
}

fn hash_at(place: usize, text: &str) -> u64 {
    xxh3_64_with_seed(text.as_bytes(), place as u64)
}

impl<'a> Pattern<'a> {
    fn new(text: &'a str) -> Self {
        const SEPARATORS: [char; 2] = [' ', '='];
        let words = text
            .split_inclusive(SEPARATORS)
            .map(|part| part.split_at(part.trim_end_matches(SEPARATORS).len()));
        let words: Vec<(&str, &str)> = words.collect();
        let hashes = words
            .iter()
            .enumerate()
            .flat_map(|(place, (word, after))| [hash_at(place, word), hash_at(!place, after)]);
        let hash = hashes.fold(0, u64::wrapping_add);
        let unmasked = words.iter().filter(|(word, _)| *word != MASK).count();
        Self { words, hash, unmasked }
    }

    /// The word at `place` and a hash of the rest, if that word could be masked.
    fn around(&self, place: usize) -> Option<(&'a str, u64)> {
        let (word, after) = *self.words.get(place)?;
        let others_kept = self.unmasked - usize::from(word != MASK);
        (after != "=" && others_kept >= MIN_WORDS_KEPT)
            .then(|| (word, self.hash.wrapping_sub(hash_at(place, word))))
    }
}

/// What each of `patterns` becomes. Their order makes no difference.
pub(super) fn generalize(patterns: Vec<&str>) -> Vec<String> {
    let mut patterns: Vec<Pattern> = patterns.into_iter().map(Pattern::new).collect();
    for place in PLACES {
        let mut variants: HashMap<u64, HashSet<&str>> = HashMap::default();
        for (word, rest) in patterns.iter().filter_map(|pattern| pattern.around(place)) {
            let words = variants.entry(rest).or_default();
            if words.len() < MIN_VARIANTS {
                words.insert(word);
            }
        }
        for pattern in &mut patterns {
            if let Some((word, rest)) = pattern.around(place)
                && word != MASK
                && variants[&rest].len() == MIN_VARIANTS
            {
                pattern.words[place].0 = MASK;
                pattern.hash = rest.wrapping_add(hash_at(place, MASK));
                pattern.unmasked -= 1;
            }
        }
    }
    patterns
        .iter()
        .map(|pattern| pattern.words.iter().flat_map(|(word, after)| [*word, *after]).collect())
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_word_with_many_variants_is_masked_and_outcomes_stay_apart() {
        let users = ["root", "ann", "git", "<*>"];
        let mut patterns = Vec::new();
        for outcome in ["opened", "closed"] {
            patterns.extend(users.map(|user| format!("session {outcome} for user={user} by <*>")));
        }
        patterns.extend(["cache hit", "cache miss", "cache full", "cache cold"].map(String::from));
        let mut general = generalize(patterns.iter().map(String::as_str).collect());
        general.dedup();
        let sessions = ["session opened for user=<*> by <*>", "session closed for user=<*> by <*>"];
        assert_eq!(
            general,
            [&sessions[..], &["cache hit", "cache miss", "cache full", "cache cold"]].concat()
        );
    }
}
