//! What one event may hold. Each limit is far above real use, and bounds the work on hostile input.

/// Levels of objects or elements inside one another. The JSON reader has the same bound for arrays.
pub const MAX_DEPTH: usize = 200;
/// Fields of one event, after flattening.
pub const MAX_FIELDS: usize = 10_000;
/// Bytes in all the field names of one event. Flattening repeats a parent's name in each child,
/// so names can outgrow their event.
pub const MAX_NAME_BYTES: usize = 4 << 20;
/// Lines and pieces are joined until their event is this long. The rest starts a new one.
pub(crate) const MAX_JOINED_BYTES: usize = 8 << 20;
/// Each event of a batch repeats what the batch says about them all. Past this, the batch is one event.
pub(crate) const MAX_REPEATED_BYTES: usize = 256 << 20;

/// The limit that an event is past.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Exceeded {
    /// See [`MAX_DEPTH`].
    #[error("the event is nested more than {MAX_DEPTH} levels deep")]
    Depth,
    /// See [`MAX_FIELDS`].
    #[error("the event has more than {MAX_FIELDS} fields")]
    Fields,
    /// See [`MAX_NAME_BYTES`].
    #[error("the event's field names take more than {} MiB", MAX_NAME_BYTES >> 20)]
    Names,
}
