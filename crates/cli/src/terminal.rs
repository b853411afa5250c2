//! Talking to the person at the terminal.

use std::borrow::Cow;
use std::fmt::Display;
use std::io::{self, IsTerminal, Write};
use std::sync::OnceLock;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

/// `text` with its control characters spelled out as JSON spells them, so that a log cannot steer the terminal.
pub(crate) fn on_one_line(text: &str) -> Cow<'_, str> {
    // The marks of writing direction can make one line look like another.
    let steers = |c: char| c.is_control() || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    let spell = |c: char| match c {
        '\n' | '\r' | '\t' => c.escape_default().to_string(),
        _ if steers(c) => format!("\\u{:04x}", c as u32),
        _ => c.to_string(),
    };
    if text.contains(steers) { text.chars().map(spell).collect::<String>().into() } else { text.into() }
}

/// [`on_one_line`] for each line of `text`.
pub(crate) fn printable(text: impl Display) -> String {
    text.to_string().split('\n').map(on_one_line).collect::<Vec<_>>().join("\n")
}

/// Prints JSON lines. JSON escapes only some of the characters that a terminal obeys, so one gets the rest escaped too.
pub(crate) fn print_json(lines: &[u8]) -> io::Result<()> {
    let mut out = io::stdout().lock();
    if out.is_terminal() {
        return out.write_all(printable(String::from_utf8_lossy(lines)).as_bytes());
    }
    out.write_all(lines)
}

/// Reports on work that is done whether or not anyone is listening.
pub(crate) fn say(text: impl Display) {
    _ = writeln!(io::stdout(), "{}", printable(text));
}

pub(crate) fn complain(text: impl Display) {
    hide_progress();
    _ = writeln!(io::stderr(), "silt: {}", printable(text));
}

pub(crate) fn is_closed_pipe(error: &anyhow::Error) -> bool {
    error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe)
}

/// `count` and its noun, as in `1 row` and `12,000 rows`.
pub(crate) fn counted(count: u64, noun: &str) -> String {
    format!("{} {noun}{}", indicatif::HumanCount(count), if count == 1 { "" } else { "s" })
}

pub(crate) fn size(bytes: u64) -> String {
    bytesize::ByteSize(bytes).display().si().to_string()
}

/// To the cent, or for less than that to two digits.
pub(crate) fn dollars(amount: f64) -> String {
    let decimals = if amount > 0.0 && amount < 0.01 { 1 - amount.log10().floor() as i32 } else { 2 };
    format!("${amount:.*}", decimals as usize)
}

/// A bar on standard error, drawn only if that is a terminal.
pub(crate) fn progress(verb: &'static str, bytes: u64) -> ProgressBar {
    let style =
        ProgressStyle::with_template("{msg} {wide_bar} {decimal_bytes}/{decimal_total_bytes} {elapsed}");
    let bar = ProgressBar::new(bytes).with_message(verb).with_finish(ProgressFinish::AndClear);
    bar.set_style(style.expect("a valid template"));
    bar.enable_steady_tick(Duration::from_millis(250));
    bar
}

/// A bar of a chart whose longest bar stands for `most`.
pub(crate) fn bar(value: f64, most: f64) -> String {
    const WIDTH: f64 = 48.0;
    const EIGHTHS: [&str; 8] = ["", "▏", "▎", "▍", "▌", "▋", "▊", "▉"];
    // Rounded up, so that one event among millions still shows.
    let eighths = if most > 0.0 { (value * WIDTH * 8.0 / most).ceil() as usize } else { 0 };
    "█".repeat(eighths / 8) + EIGHTHS[eighths % 8]
}

/// The bar of the one query that a command runs.
static QUERY_PROGRESS: OnceLock<ProgressBar> = OnceLock::new();

/// Draws how far a query has come, once it has taken a second, until [`hide_progress`] is called.
pub(crate) fn show_progress(stats: impl Fn() -> silt_search::Stats + Send + 'static) {
    let bar = QUERY_PROGRESS.get_or_init(|| {
        let bar = progress("searching", 0);
        bar.set_draw_target(indicatif::ProgressDrawTarget::hidden());
        bar
    });
    tokio::spawn(async move {
        tokio::time::sleep(Duration::from_secs(1)).await;
        bar.set_draw_target(indicatif::ProgressDrawTarget::stderr());
        while !bar.is_finished() {
            let stats = stats();
            bar.set_length(stats.bytes_to_cover);
            bar.set_position(stats.bytes_covered);
            tokio::time::sleep(Duration::from_millis(250)).await;
        }
    });
}

/// Call this before a query's result is printed.
pub(crate) fn hide_progress() {
    if let Some(bar) = QUERY_PROGRESS.get().filter(|bar| !bar.is_finished()) {
        bar.finish_and_clear();
    }
}
