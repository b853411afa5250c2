//! Arrow arrays as pipes see them: any of them can be read as text, and any text may be a number.
//!
//! The scan gives a field's values however its file holds them: as a dictionary, as plain text or as numbers.
//! The functions here take all of those, and do their work once for each entry of a dictionary.

mod batch;
mod groups;
mod numbers;
mod texts;

pub(crate) use batch::{batch_of, column, keep_rows, with_columns};
pub(crate) use groups::Groups;
pub(crate) use numbers::{NumberKey, floats, for_each_number, ordered_bits, ordered_whole};
pub use texts::as_text;
pub(crate) use texts::{Texts, passing, passing_entries, spread};
