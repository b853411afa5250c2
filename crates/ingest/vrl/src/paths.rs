//! The paths that a program names, whichever way an event spells them.
//!
//! `{"a":{"b":1}}` and `{"a.b":1}` both give the field `a.b`. So `del(.a.b)` must remove either, and so must `del(."a.b")`.

use foldhash::{HashMap, HashSet};
use vrl::compiler::{ProgramInfo, SecretTarget, Target, TargetValue};
use vrl::path::{OwnedSegment, OwnedTargetPath, PathPrefix};
use vrl::value::{ObjectMap, Value};

use crate::columns;

/// The keys of a path, from the event's root.
type Keys = Vec<String>;

#[derive(Debug)]
pub(crate) struct NamedPaths {
    /// The spellings that the program uses, by the dotted name of their field.
    by_field: HashMap<String, HashSet<Keys>>,
}

impl NamedPaths {
    /// Collects the paths that a compiled program reads or writes, and those that its `text` gives as lists.
    pub(crate) fn of(program: &ProgramInfo, text: &str) -> Self {
        let paths = program.target_queries.iter().chain(&program.target_assignments);
        // As in `remove!(., ["a", "b"])`.
        let lists = text.match_indices('[').filter_map(|(at, _)| {
            let before = text[..at].trim_end().trim_end_matches("path:").trim_end();
            before.strip_suffix(',')?.trim_end().strip_suffix('.')?;
            serde_json::Deserializer::from_str(&text[at..]).into_iter::<Keys>().next()?.ok()
        });
        let mut by_field: HashMap<String, HashSet<Keys>> = HashMap::default();
        for keys in paths.map(leading_keys).chain(lists) {
            let field = keys.join(".");
            // A column's name means the column, and not an object of the same name.
            if !keys.is_empty() && !columns::VISIBLE.contains(&field.as_str()) {
                by_field.entry(field).or_default().insert(keys);
            }
        }
        Self { by_field }
    }

    /// The dots at which to split the name of a field into nested keys.
    ///
    /// That is where `is_object` says that the event was nested. But if the program looks for the field, or
    /// for an object around it, at a deeper path, the field is put there. It is never put inside a name that `has_value`.
    pub(crate) fn dots_to_split(
        &self,
        field: &str,
        is_object: impl Fn(&str) -> bool,
        has_value: impl Fn(&str) -> bool,
    ) -> Vec<usize> {
        if !field.contains('.') {
            return Vec::new();
        }
        let all_dots = || field.match_indices('.').map(|(at, _)| at).take(silt_parse::limits::MAX_DEPTH * 2);
        let original_dots: Vec<usize> = all_dots().filter(|dot| is_object(&field[..*dot])).collect();
        // The longest start of the name that the program mentions decides.
        let ends = all_dots().chain([field.len()]);
        let Some(end) = ends.filter(|end| self.by_field.contains_key(&field[..*end])).last() else {
            return original_dots;
        };
        let spellings = &self.by_field[&field[..end]];
        let dots_of = |keys: &Keys| {
            let ends = keys.iter().scan(0, |start, key| {
                *start += key.len() + 1;
                Some(*start - 1)
            });
            ends.filter(|dot| *dot < field.len()).collect::<Vec<usize>>()
        };
        // If the program would find the field as it came, it stays so.
        let is_reachable =
            spellings.iter().any(|keys| dots_of(keys).iter().all(|dot| original_dots.contains(dot)));
        let Some(wanted) = spellings.iter().map(dots_of).max().filter(|_| !is_reachable) else {
            return original_dots;
        };
        let dots = all_dots().filter(|dot| wanted.contains(dot) || original_dots.contains(dot) || *dot > end);
        let dots: Vec<usize> = dots.collect();
        if dots.iter().any(|dot| !original_dots.contains(dot) && has_value(&field[..*dot])) {
            original_dots
        } else {
            dots
        }
    }

    /// The dotted name of the field that `path` names, and the indexes after it.
    ///
    /// `None` if the name can be spelled only one way, or if the program uses several spellings and so tells them apart.
    fn field_of(&self, path: &OwnedTargetPath) -> Option<(String, Vec<OwnedSegment>)> {
        if matches!(&path.path.segments[..], [OwnedSegment::Field(only)] if !only.contains('.')) {
            return None;
        }
        let keys = leading_keys(path);
        let field = keys.join(".");
        let has_one_spelling_in_program = field.contains('.') && self.by_field.get(&field)?.len() == 1;
        has_one_spelling_in_program.then(|| (field, path.path.segments[keys.len()..].to_vec()))
    }
}

/// The keys of a path into the event, up to its first index.
fn leading_keys(path: &OwnedTargetPath) -> Keys {
    let segments = path.path.segments.iter().filter(|_| path.prefix == PathPrefix::Event);
    let keys = segments.map_while(|segment| match segment {
        OwnedSegment::Field(key) => Some(key.to_string()),
        OwnedSegment::Index(_) => None,
    });
    keys.collect()
}

/// An event whose fields answer to any spelling of their path.
#[derive(Debug)]
pub(crate) struct AnySpelling<'a> {
    pub event: TargetValue,
    pub paths: &'a NamedPaths,
}

impl AnySpelling<'_> {
    /// `path` in each spelling that the event has, or else as it is.
    fn spellings(&self, path: &OwnedTargetPath) -> Vec<OwnedTargetPath> {
        let mut found = Vec::new();
        if let (Some((field, rest)), Some(root)) = (self.paths.field_of(path), self.event.value.as_object()) {
            find(root, &field, &mut Vec::new(), &mut |keys| {
                found.push(OwnedTargetPath::event([keys, &rest].concat().into()));
            });
        }
        if found.is_empty() {
            found.push(path.clone());
        }
        found
    }
}

/// Visits each path from `object` whose keys, joined by dots, are `field`.
fn find(
    object: &ObjectMap,
    field: &str,
    path: &mut Vec<OwnedSegment>,
    visit: &mut impl FnMut(&[OwnedSegment]),
) {
    for end in field.match_indices('.').map(|(at, _)| at).chain([field.len()]) {
        let Some(value) = object.get(&field[..end]) else { continue };
        path.push(OwnedSegment::field(&field[..end]));
        match (value.as_object(), field.get(end + 1..)) {
            (_, None) => visit(path),
            (Some(inner), Some(rest)) => find(inner, rest, path, visit),
            (None, Some(_)) => {}
        }
        path.pop();
    }
}

impl Target for AnySpelling<'_> {
    fn target_get(&self, path: &OwnedTargetPath) -> Result<Option<&Value>, String> {
        match self.event.target_get(path)? {
            None => self.event.target_get(&self.spellings(path)[0]),
            found => Ok(found),
        }
    }

    fn target_get_mut(&mut self, path: &OwnedTargetPath) -> Result<Option<&mut Value>, String> {
        self.event.target_get_mut(&self.spellings(path)[0])
    }

    fn target_insert(&mut self, path: &OwnedTargetPath, value: Value) -> Result<(), String> {
        let spellings = self.spellings(path);
        for other in &spellings[1..] {
            self.event.target_remove(other, false)?;
        }
        self.event.target_insert(&spellings[0], value)
    }

    fn target_remove(&mut self, path: &OwnedTargetPath, compact: bool) -> Result<Option<Value>, String> {
        let mut first = None;
        for spelling in self.spellings(path) {
            first = first.or(self.event.target_remove(&spelling, compact)?);
        }
        Ok(first)
    }
}

impl SecretTarget for AnySpelling<'_> {
    fn get_secret(&self, key: &str) -> Option<&str> {
        self.event.get_secret(key)
    }

    fn insert_secret(&mut self, key: &str, value: &str) {
        self.event.insert_secret(key, value);
    }

    fn remove_secret(&mut self, key: &str) {
        self.event.remove_secret(key);
    }
}
