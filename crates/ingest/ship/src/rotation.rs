//! One look's first half: which file now holds each log, and which files hold new ones.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap, HashSet};
use std::io;
use std::path::{Path, PathBuf};

use jiff::{SignedDuration, Timestamp};
use silt_logfile::{Candidate, Content, Fate, FileId, Found, Likeness, Match, Neighbours, names};

use crate::index::Index;
use crate::label::before_rotation;
use crate::open_files::OpenFiles;
use crate::progress::Progress;
use crate::reading::SETTLED;
use crate::{Round, Settings, State};

/// A copy can be this much older than the last write to its original.
const COPYING_TIME: SignedDuration = SignedDuration::from_mins(1);

pub(crate) struct Rotation<'a> {
    settings: &'a Settings,
    excluded: &'a [PathBuf],
    files: &'a mut OpenFiles,
    round: &'a mut Round,
    now: Timestamp,
    /// The files that the patterns name, and that no log is known to be in.
    unclaimed: HashMap<FileId, Found>,
    claimed: HashSet<FileId>,
    neighbours: Neighbours,
}

/// A log whose file has been truncated, or is no longer anywhere.
struct Homeless {
    /// Its place in the state.
    number: usize,
    /// Its deleted file, if that is still open. The program may yet write to it.
    deleted_file: Option<Found>,
}

impl<'a> Rotation<'a> {
    pub(crate) fn new(
        settings: &'a Settings,
        excluded: &'a [PathBuf],
        files: &'a mut OpenFiles,
        round: &'a mut Round,
        listed: HashMap<FileId, Found>,
        now: Timestamp,
    ) -> Self {
        Self {
            settings,
            excluded,
            files,
            round,
            now,
            unclaimed: listed,
            claimed: HashSet::new(),
            neighbours: Neighbours::default(),
        }
    }

    /// Points each log of `state` at its file, and adds a log for each new file.
    pub(crate) fn follow(mut self, state: &mut State) {
        state.files.sort_by_key(|log| log.lost_at.is_some());
        let before: Vec<Found> = state.files.iter().map(|log| log.known.holder.clone()).collect();
        let homeless = self.find_own_files(&mut state.files);
        self.find_successors(&mut state.files, homeless);
        self.files.keep_only(&self.claimed);
        self.add_missed_rotations(&state.files, &before);
        self.add_new_logs(state);
    }

    /// Finds each log's file by its inode, and returns the logs that it no longer holds.
    fn find_own_files(&mut self, logs: &mut [Progress]) -> Vec<Homeless> {
        let mut homeless = Vec::new();
        for (number, log) in logs.iter_mut().enumerate() {
            let named = self.named_file_of(log);
            let is_deleted = named.is_none();
            let file = named.or_else(|| self.files.still_open(&log.known.holder));
            let Some(file) = file.filter(|file| !self.claimed.contains(&file.id)) else {
                homeless.push(Homeless { number, deleted_file: None });
                continue;
            };
            if is_deleted && log.is_drained && file.is_unchanged(&log.known.holder) {
                homeless.push(Homeless { number, deleted_file: Some(file) });
                continue;
            }
            match self.still_holds(log, &file) {
                Ok(true) => self.settle(log, file),
                Ok(false) => {
                    log.note_truncation();
                    homeless.push(Homeless { number, deleted_file: None });
                }
                Err(error) => {
                    self.claim(file.id);
                    self.round.note(&file.path, &error);
                }
            }
        }
        homeless
    }

    fn named_file_of(&mut self, log: &Progress) -> Option<Found> {
        let holder = &log.known.holder;
        match self.unclaimed.get(&holder.id) {
            Some(listed) => Some(listed.clone()),
            None if log.lost_at.is_some() => {
                Found::at(holder.path.clone()).filter(|file| file.id == holder.id)
            }
            None => self.neighbours.find_again(holder),
        }
    }

    fn still_holds(&mut self, log: &Progress, file: &Found) -> io::Result<bool> {
        if log.lost_at.is_none() && file.is_unchanged(&log.known.holder) {
            return Ok(true);
        }
        let likeness = match self.files.get(file.id) {
            Some(content) => log.fingerprint().compare(content)?,
            None => log.fingerprint().compare(&mut Content::open(file)?)?,
        };
        Ok(likeness == Likeness::Continues && (log.fingerprint().length > 0 || log.lost_at.is_none()))
    }

    /// Gives each homeless log the copy or archive in which it goes on, or else marks it as lost.
    fn find_successors(&mut self, logs: &mut [Progress], homeless: Vec<Homeless>) {
        let mut offers = self.offers_for(logs, &homeless);
        offers.sort_by_key(|offer| offer.rank(&logs[offer.number]));
        let mut housed = HashSet::new();
        for offer in offers {
            if !self.claimed.contains(&offer.file.id) && housed.insert(offer.number) {
                let log = &mut logs[offer.number];
                if let Some(length) = offer.shorter_length {
                    log.rewind(length);
                }
                log.known.is_compressed = offer.is_compressed;
                self.settle(log, offer.file);
            }
        }
        for Homeless { number, deleted_file } in
            homeless.into_iter().filter(|log| !housed.contains(&log.number))
        {
            let log = &mut logs[number];
            match deleted_file {
                Some(file) => self.settle(log, file),
                None if log.lost_at.is_none() => self.lose(log),
                None => {}
            }
        }
    }

    fn offers_for(&mut self, logs: &[Progress], homeless: &[Homeless]) -> Vec<Offer> {
        let mut index = Index::default();
        let homeless_logs = || homeless.iter().map(|Homeless { number, .. }| (*number, &logs[*number]));
        let mut files =
            self.files_near(homeless_logs().map(|(_, log)| log).filter(|log| log.lost_at.is_none()));
        files.extend(self.unclaimed.values().filter(|file| file.size > 0).cloned());
        if !files.is_empty() {
            homeless_logs().for_each(|(number, log)| index.add(number, log));
        }
        if index.is_empty() {
            return Vec::new();
        }
        let mut offers = Vec::new();
        // A file that cannot be read is reported later, if a pattern names it.
        for mut file in files.into_iter().filter_map(|file| Candidate::open(file).ok()) {
            for number in index.logs_like(&file) {
                offers.extend(Offer::of(&mut file, number, &logs[number], self.settings).ok().flatten());
            }
        }
        offers
    }

    /// The files that no pattern names, and that a rotation of one of `logs` may have made just now.
    fn files_near<'l>(&mut self, logs: impl Iterator<Item = &'l Progress>) -> Vec<Found> {
        let mut folders = HashSet::new();
        let mut first_words = HashSet::new();
        let mut earliest = Timestamp::MAX;
        for holder in logs.map(|log| &log.known.holder) {
            self.neighbours.list_around(&holder.path);
            folders.extend(holder.path.parent());
            first_words.insert(names::first_word(&holder.path));
            earliest = earliest.min(holder.modified);
        }
        let is_near = |path: &Path| {
            path.ancestors().any(|folder| folders.contains(folder))
                || first_words.contains(names::first_word(path))
        };
        let recent =
            self.outside_files().filter(|file| earliest.duration_since(file.modified) <= COPYING_TIME);
        recent.filter(|file| is_near(&file.path)).cloned().collect()
    }

    /// The files that were listed in search of a log, and that neither a pattern nor a log has a claim on.
    fn outside_files(&self) -> impl Iterator<Item = &Found> {
        let is_free = |id| !self.claimed.contains(id) && !self.unclaimed.contains_key(id);
        self.neighbours.files().filter(move |file| file.size > 0 && is_free(&file.id))
    }

    /// Finds the files that were written and rotated between two looks, where no pattern names them. They are
    /// named as an earlier rotation of the same log is, and were written after that was last seen.
    fn add_missed_rotations(&mut self, logs: &[Progress], before: &[Found]) {
        let held_paths: HashSet<&Path> = logs
            .iter()
            .filter(|log| log.lost_at.is_none())
            .map(|log| log.known.holder.path.as_path())
            .collect();
        let may_have_successors = |(log, before): &(&Progress, &Found)| {
            let has_moved = log.known.holder.path != before.path;
            log.lost_at.is_none() && (has_moved || !held_paths.contains(Path::new(&log.known.name)))
        };
        let rotated: Vec<_> = logs.iter().zip(before).filter(may_have_successors).collect();
        let Some(earliest) = rotated.iter().map(|(_, before)| before.modified).min() else { return };
        for (log, _) in &rotated {
            self.neighbours.list_beside(&log.known.holder.path);
        }
        let mut by_pattern: HashMap<Vec<u8>, Vec<&Found>> = HashMap::new();
        for file in self.outside_files().filter(|file| file.modified >= earliest) {
            by_pattern.entry(names::pattern_of(&file.path)).or_default().push(file);
        }
        let mut missed = Vec::new();
        for (log, before) in rotated {
            let named_alike =
                by_pattern.get(&names::pattern_of(&log.known.holder.path)).into_iter().flatten();
            let is_its_own = |file: &&&Found| {
                file.modified >= before.modified
                    && names::extends_anywhere(&file.path, log.known.name.as_ref())
            };
            missed.extend(named_alike.filter(is_its_own).map(|file| (file.id, (*file).clone())));
        }
        self.unclaimed.extend(missed);
    }

    /// Starts a log for each file that holds none, unless it is a copy.
    fn add_new_logs(&mut self, state: &mut State) {
        let copies = state.files.iter().flat_map(|log| &log.known.copies);
        for copy in copies {
            if self.unclaimed.get(&copy.id).is_some_and(|file| file.is_unchanged(copy)) {
                self.unclaimed.remove(&copy.id);
            }
        }
        let mut new: Vec<Found> =
            self.unclaimed.drain().map(|(_, file)| file).filter(|file| file.size > 0).collect();
        new.retain(|file| {
            let real = file.path.canonicalize().unwrap_or_default();
            !self.excluded.iter().any(|excluded| real.starts_with(excluded))
        });
        if new.is_empty() {
            return;
        }
        // Originals come before their copies, whose names are longer.
        new.sort_by_cached_key(|file| (file.path.as_os_str().len(), file.path.clone()));
        let mut index = Index::default();
        state.files.iter().enumerate().for_each(|(number, log)| index.add(number, log));
        let mut origins = state.files.iter().map(|log| &log.origin).chain(&state.retired).cloned().collect();
        for file in new {
            let path = file.path.clone();
            if let Err(error) = self.take_on(file, &mut state.files, &mut index, &mut origins) {
                self.round.note(&path, &error);
            }
        }
    }

    fn take_on(
        &mut self,
        file: Found,
        logs: &mut Vec<Progress>,
        index: &mut Index,
        origins: &mut BTreeSet<String>,
    ) -> io::Result<()> {
        let mut file = Candidate::open(file)?;
        let is_settled = self.now.duration_since(file.found.modified) > SETTLED;
        // An archive that is still being written may not have enough yet to be recognised.
        if file.head.is_empty() || (file.content.damage.is_some() && !is_settled) {
            return file.content.damage.filter(|_| is_settled).map_or(Ok(()), Err);
        }
        // Where several logs fit, the one with the most text is the likeliest.
        let mut numbers = Vec::from_iter(index.logs_like(&file));
        numbers.sort_by_key(|number| Reverse(logs[*number].fingerprint().length));
        for number in numbers {
            let log = &mut logs[number];
            let fate = match log.lost_at {
                None => Fate::Present(log.known.holder.clone()),
                Some(_) => log.fate_of_its_file(),
            };
            let Some(found) =
                log.known.recognise(log.fingerprint(), &fate, &mut file, &self.settings.transformer)?
            else {
                continue;
            };
            if found == Match::Successor {
                log.known.is_compressed = file.content.is_compressed;
                self.settle(log, file.found);
            } else {
                log.known.add_copy(&file.found);
                self.round.is_changed = true;
            }
            return Ok(());
        }

        // The same file gets the same origin even if the state is lost, so that a seal can drop what was sent twice.
        let path = file.found.path.to_string_lossy();
        let name = before_rotation(&path).to_owned();
        let first_line = file.head[..file.head.len().min(1024)].split(|byte| *byte == b'\n').next();
        let mut origin = self.settings.origin(&[name.as_bytes(), first_line.unwrap_or_default()].join(&0));
        while !origins.insert(origin.clone()) {
            origin = self.settings.origin(format!("{origin} {path} {}", self.now).as_bytes());
        }
        let log = Progress::new(origin, name, &file);
        index.add(logs.len(), &log);
        logs.push(log);
        self.files.note_change(file.found.id, self.now);
        self.round.is_changed = true;
        Ok(())
    }

    fn claim(&mut self, id: FileId) {
        self.claimed.insert(id);
        self.unclaimed.remove(&id);
    }

    /// Records that `log` is in `file`.
    fn settle(&mut self, log: &mut Progress, file: Found) {
        self.claim(file.id);
        if !file.is_unchanged(&log.known.holder) {
            self.files.note_change(file.id, self.now);
            log.is_drained = false;
        }
        self.round.is_changed |= log.known.holder != file || log.lost_at.is_some();
        log.known.holder = file;
        log.lost_at = None;
    }

    fn lose(&mut self, log: &mut Progress) {
        log.lost_at = Some(self.now);
        self.round.is_changed = true;
        let holder = &log.known.holder;
        if log.read.length < holder.size && !log.is_drained {
            self.round
                .problems
                .push(format!("{}: it went away before all of it was read", holder.path.display()));
        }
    }
}

/// A file in which a homeless log could go on.
struct Offer {
    /// The log's place in the state.
    number: usize,
    file: Found,
    is_compressed: bool,
    /// The length of its text, if it lacks the last lines that were read.
    shorter_length: Option<u64>,
}

impl Offer {
    fn of(
        file: &mut Candidate,
        number: usize,
        log: &Progress,
        settings: &Settings,
    ) -> io::Result<Option<Self>> {
        let found =
            log.known.recognise(log.fingerprint(), &log.fate_of_its_file(), file, &settings.transformer)?;
        let shorter_length = match found {
            Some(Match::Successor) => None,
            Some(Match::ShorterSuccessor) => Some(file.content.length()?),
            Some(Match::Copy) | None => return Ok(None),
        };
        Ok(Some(Self {
            number,
            file: file.found.clone(),
            is_compressed: file.content.is_compressed,
            shorter_length,
        }))
    }

    /// The best offer has the lowest rank.
    fn rank(&self, log: &Progress) -> impl Ord + use<> {
        let holder = &log.known.holder;
        // A new file under the old name may start with the same lines, so a rotated one has the better claim.
        let has_old_name = self.file.path == holder.path;
        let missing = self.shorter_length.map(|length| log.fingerprint().length.saturating_sub(length));
        (
            missing,
            Reverse(log.fingerprint().length),
            has_old_name,
            self.file.modified.duration_since(holder.modified).abs(),
            self.is_compressed,
        )
    }
}
