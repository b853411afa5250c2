//! Events from a pipe, which cannot be read again.

use std::io::{self, Read};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{Receiver, RecvTimeoutError, sync_channel};
use std::time::{Duration, Instant};

use bytes::BytesMut;
use jiff::Timestamp;
use silt_envelope::{Part, Position, count_lines};
use silt_ingest::{PART_BYTES, part_length};
use silt_logfile::as_text;

use crate::reading::{MAX_EVENT_BYTES, SETTLED};
use crate::{Round, Settings};

const CHUNK_BYTES: usize = 64 << 10;
/// Beyond these the writer has to wait.
const CHUNKS_AHEAD: usize = 16;
/// How often a quiet pipe checks whether it should stop.
const HEED: Duration = Duration::from_millis(250);
/// The writer was probably told to stop too, and may have last words.
const GRACE: Duration = Duration::from_secs(2);

pub struct Piped {
    settings: Arc<Settings>,
    origin: String,
    chunks: Receiver<io::Result<Vec<u8>>>,
    held: BytesMut,
    heard_at: Instant,
    next_line: i64,
    is_closed: bool,
    /// Set this to have what was read sent, and the pipe given up.
    pub stop: Arc<AtomicBool>,
    stopping_since: Option<Instant>,
}

impl Piped {
    pub fn new(settings: Arc<Settings>, input: impl Read + Send + 'static, now: Timestamp) -> Self {
        let (sender, chunks) = sync_channel(CHUNKS_AHEAD);
        std::thread::spawn(move || {
            let pass_on = || {
                let (mut text, mut chunk) = (as_text(Box::new(input))?, vec![0; CHUNK_BYTES]);
                while let count @ 1.. = text.read(&mut chunk)? {
                    sender.send(Ok(chunk[..count].to_vec())).map_err(io::Error::other)?;
                }
                Ok(())
            };
            pass_on().or_else(|error| sender.send(Err(error)))
        });
        let origin = settings.origin(format!("pipe {now} {}", std::process::id()).as_bytes());
        Self {
            settings,
            origin,
            chunks,
            held: BytesMut::new(),
            heard_at: Instant::now(),
            next_line: 1,
            is_closed: false,
            stop: Arc::default(),
            stopping_since: None,
        }
    }

    pub fn is_finished(&self) -> bool {
        self.is_closed && self.held.is_empty()
    }

    /// Adds to `round` what comes within `patience`, stopping early if the round is full or the pipe closes.
    pub fn gather(&mut self, round: &mut Round, patience: Duration, clock: &dyn Fn() -> Timestamp) {
        let (deadline, mut due) = (Instant::now() + patience, PART_BYTES);
        while !round.is_full() && !self.is_closed {
            let Some(left) = deadline.checked_duration_since(Instant::now()) else { break };
            if self.stop.load(Ordering::Relaxed)
                && self.stopping_since.get_or_insert_with(Instant::now).elapsed() > GRACE
            {
                self.chunks.try_iter().take(CHUNKS_AHEAD).flatten().for_each(|chunk| self.held.extend(chunk));
                self.is_closed = true;
                break;
            }
            match self.chunks.recv_timeout(left.min(HEED)) {
                Ok(Ok(chunk)) => {
                    self.held.extend_from_slice(&chunk);
                    self.heard_at = Instant::now();
                }
                Ok(Err(error)) => round.problems.push(format!("standard input: {error}")),
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => self.is_closed = true,
            }
            if self.held.len() >= due {
                self.take(round, clock());
                due = PART_BYTES.max(2 * self.held.len());
            }
        }
        self.take(round, clock());
    }

    fn take(&mut self, round: &mut Round, time: Timestamp) {
        while !round.is_full() && !self.held.is_empty() {
            let whole_lines = memchr::memrchr(b'\n', &self.held).map(|last| last + 1);
            let end = match whole_lines {
                _ if self.is_closed => Some(self.held.len()),
                _ if self.held.len() >= MAX_EVENT_BYTES => whole_lines.or(Some(self.held.len())),
                lines => lines.filter(|_| self.heard_at.elapsed() >= SETTLED.unsigned_abs()),
            };
            let Some(length) = part_length(&self.settings.transformer, &self.held).or(end) else { return };
            let (text, position) = (self.held.split_to(length).freeze(), Position::Line(self.next_line));
            self.next_line += count_lines(&text) as i64;
            round.add(Part { sender: self.settings.sender(&self.origin, &[]), position, time, text });
        }
    }
}
