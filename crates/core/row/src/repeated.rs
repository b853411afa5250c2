//! Field names that an event uses more than once.

use foldhash::{HashMap, HashMapExt, HashSet, HashSetExt};

use crate::Row;

/// With more fields than this, the bit filter would give so many false alarms that a hash set is quicker.
const MAX_FIELDS_FOR_FILTER: usize = 128;
const WORD_BITS: usize = u64::BITS as usize;
const FILTER_WORDS: usize = 16;

impl Row {
    /// Gives each repeated field name a suffix (`a`, `a_2`, `a_3`), so that no value hides another.
    #[inline]
    pub fn rename_repeated_fields(&mut self) {
        if self.has_repeated_name() {
            self.add_suffixes();
        }
    }

    /// This runs for every event and is nearly always false, so it avoids allocating and comparing names.
    /// Each name sets one bit of a filter. Only a name whose bit is already set is compared with those before it.
    #[inline]
    fn has_repeated_name(&self) -> bool {
        if self.fields.len() > MAX_FIELDS_FOR_FILTER {
            let mut seen = HashSet::with_capacity(self.fields.len());
            return !self.fields.iter().all(|(name, _)| seen.insert(self.bytes(*name)));
        }
        let mut filter = [0_u64; FILTER_WORDS];
        for (index, (name, _)) in self.fields.iter().enumerate() {
            let name = self.bytes(*name);
            let hash = cheap_hash(name);
            let word = &mut filter[hash / WORD_BITS % FILTER_WORDS];
            let bit = 1 << (hash % WORD_BITS);
            let may_repeat = *word & bit != 0;
            if may_repeat && self.fields[..index].iter().any(|(earlier, _)| self.bytes(*earlier) == name) {
                return true;
            }
            *word |= bit;
        }
        false
    }

    /// The first field of each name keeps it. A later one gets the lowest suffix that makes its name unique.
    #[cold]
    fn add_suffixes(&mut self) {
        // Every name in the row, with the highest number given out for it: 0 before its first field is reached,
        // 1 for the bare name, 2 for `name_2`. Starting from there keeps many repeats from taking quadratic time.
        let mut last_numbers: HashMap<String, usize> = HashMap::with_capacity(self.fields.len());
        for (name, _) in &self.fields {
            last_numbers.insert(self.text(*name).to_owned(), 0);
        }
        for index in 0..self.fields.len() {
            let name = self.text(self.fields[index].0).to_owned();
            let mut number = last_numbers[&name] + 1;
            if number > 1 {
                while last_numbers.contains_key(&format!("{name}_{number}")) {
                    number += 1;
                }
                let renamed = format!("{name}_{number}");
                self.fields[index].0 = self.keep(&renamed);
                last_numbers.insert(renamed, 1);
            }
            last_numbers.insert(name, number);
        }
    }
}

/// Mixes a name's length with its first, middle and last byte. The factors are arbitrary primes.
#[inline]
fn cheap_hash(name: &[u8]) -> usize {
    let byte_at = |index: usize| usize::from(name.get(index).copied().unwrap_or(0));
    let first = byte_at(0);
    let middle = byte_at(name.len() / 2);
    let last = byte_at(name.len().wrapping_sub(1));
    name.len() * 67 + first * 29 + middle * 7 + last
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_suffix_never_takes_the_name_of_a_later_field() {
        let mut row = Row::default();
        for (name, value) in [("a", "1"), ("a", "2"), ("a_2", "3"), ("a", "4")] {
            row.push_field(name, value);
        }
        row.rename_repeated_fields();
        let names: Vec<_> = row.fields.iter().map(|(name, _)| row.text(*name)).collect();
        assert_eq!(names, ["a", "a_3", "a_2", "a_4"]);
    }
}
