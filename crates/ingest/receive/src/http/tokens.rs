//! Which source a token belongs to. No token is ever logged, or put in an error.

use std::collections::HashMap;

use jiff::{SignedDuration, Timestamp};
use serde::Deserialize;
use silt_config::{Config, Name};
use silt_secrets::ErrorKind;
use subtle::ConstantTimeEq;
use tokio::sync::Mutex;

use super::Answer;

/// A token that was taken out of its secret works this much longer.
const FRESH: SignedDuration = SignedDuration::from_secs(60);
/// An unknown token may be a new one. Guesses must not run up requests to Secrets Manager, though.
const RECHECK: SignedDuration = SignedDuration::from_secs(5);
/// How long known tokens outlast an outage of Secrets Manager.
const STALE: SignedDuration = SignedDuration::from_mins(15);
const READ_TIMEOUT: std::time::Duration = std::time::Duration::from_secs(10);
const MIN_TOKEN_BYTES: usize = 16;

/// A cache of the tokens of every source that is open to HTTP.
#[derive(Default)]
pub(crate) struct Tokens(Mutex<Known>);

#[derive(Default)]
struct Known {
    /// Each source's tokens, and when they were read.
    tokens: HashMap<Name, (Vec<String>, Timestamp)>,
    /// When Secrets Manager was last asked, whether or not it answered.
    asked_at: Timestamp,
    /// Whether some secret could not be read at that time.
    is_incomplete: bool,
}

#[derive(Deserialize)]
struct Pair {
    current: Option<String>,
    previous: Option<String>,
}

impl Tokens {
    pub(super) async fn source_of<'a>(
        &self,
        token: &[u8],
        config: &'a Config,
        now: Timestamp,
    ) -> Result<&'a Name, Answer> {
        let mut known = self.0.lock().await;
        let age = now.duration_since(known.asked_at);
        if age >= FRESH || age >= RECHECK && known.owners(token, config, now).is_empty() {
            known.refresh(config, now).await;
        }
        match known.owners(token, config, now)[..] {
            [source] => Ok(source),
            // The token may be right, and some clients drop their events on a 403.
            [] if known.is_incomplete => Err(Answer::BUSY),
            [] => Err(Answer::BAD_TOKEN),
            [first, second, ..] => {
                Err(Answer::busy(format_args!("{first} and {second} have the same token")))
            }
        }
    }
}

impl Known {
    /// Every token is compared in full, so the time taken tells nothing about any of them.
    fn owners<'a>(&self, token: &[u8], config: &'a Config, now: Timestamp) -> Vec<&'a Name> {
        let mut owners = Vec::new();
        for source in config.sources.keys() {
            let Some((tokens, read_at)) = self.tokens.get(source) else { continue };
            if now.duration_since(*read_at) >= STALE {
                continue;
            }
            let mut is_owner = subtle::Choice::from(0);
            for own in tokens {
                is_owner |= own.as_bytes().ct_eq(token);
            }
            if is_owner.into() {
                owners.push(source);
            }
        }
        owners
    }

    async fn refresh(&mut self, config: &Config, now: Timestamp) {
        let open = config.sources.iter().filter(|(_, source)| source.receive.http);
        let reads = open.map(async |(source, _)| {
            let id = config.token_secret_of(source);
            (source, tokio::time::timeout(READ_TIMEOUT, Box::pin(silt_secrets::read(&id))).await)
        });
        self.asked_at = now;
        self.is_incomplete = false;
        for (source, read) in futures::future::join_all(reads).await {
            let tokens = match read {
                Ok(Ok(secret)) => tokens_in(&secret),
                Ok(Err(error)) if error.kind() == ErrorKind::NotFound => Vec::new(),
                Ok(Err(error)) => {
                    self.note_unread(source, &error);
                    continue;
                }
                Err(timeout) => {
                    self.note_unread(source, &timeout);
                    continue;
                }
            };
            if tokens.is_empty() {
                tracing::warn!(%source, "closed: its secret has no token of {MIN_TOKEN_BYTES} characters or more");
            }
            self.tokens.insert(source.clone(), (tokens, now));
        }
    }

    /// The source keeps the tokens that it had, until they are [`STALE`].
    fn note_unread(&mut self, source: &Name, cause: &dyn std::error::Error) {
        tracing::error!(%source, %cause, "cannot read the tokens");
        self.is_incomplete = true;
    }
}

/// A secret is one token, or `{"current": …, "previous": …}`.
fn tokens_in(secret: &str) -> Vec<String> {
    let secret = secret.trim_start_matches('\u{feff}').trim();
    let tokens = match serde_json::from_str(secret) {
        Ok(Pair { current, previous }) => [current, previous],
        Err(_) => [Some(secret.to_owned()).filter(|_| !secret.starts_with('{')), None],
    };
    let tokens = tokens.into_iter().flatten().map(|token| token.trim().to_owned());
    tokens.filter(|token| token.len() >= MIN_TOKEN_BYTES).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_long_tokens_of_a_well_formed_secret_open_a_source() {
        let token = "0123456789abcdef";
        assert_eq!(tokens_in(&format!("{token}\r\n")), [token]);
        assert_eq!(tokens_in(&format!(r#"{{"current":"{token}","previous":""}}"#)), [token]);
        for closed in ["", "short", r#"{"token":"0123456789abcdef"}"#, r#"{"current":"0123456789abcdef""#] {
            assert!(tokens_in(closed).is_empty());
        }
    }
}
