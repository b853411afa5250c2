//! A file's rows or events, without storing anything.

use std::sync::Arc;

use silt_transform::{Output, Place, Seq, Transformer};

use super::pieces::Pieces;
use super::{Arrival, Input};
use crate::Result;
use crate::record::transform_mixed;

/// Hands `emit` the rows of `input` as soon as they can be read, until it returns false. This blocks.
pub fn transform(
    input: &Input,
    transformer: Arc<Transformer>,
    arrival: impl Fn() -> Arrival,
    mut emit: impl FnMut(&Output) -> bool,
) -> Result<()> {
    let mut pieces =
        Pieces::open(input, transformer, Arc::new(drop)).map_err(|error| input.unreadable(error))?;
    let origin = pieces.origin_under(&input.identity());
    let mut seq = 1;
    let mut json = Vec::new();
    while let length @ 1.. = pieces.next_length(1) {
        let Arrival { time, now } = arrival();
        let place = Place { now, ..Place::new(time, &origin, Seq::Lines(seq)) };
        let mut output = Output::default();
        output.json = json;
        seq = transform_mixed(&pieces.transformer, &pieces.text()[..length], &place, &mut output);
        pieces.consume(length);
        if !emit(&output) {
            return Ok(());
        }
        json = output.json;
        json.clear();
    }
    pieces.failure.map_or(Ok(()), |error| Err(input.unreadable(error)))
}

/// The text of `input` in parts that each hold whole events. This blocks.
pub fn cut_into_records(
    input: &Input,
    transformer: Arc<Transformer>,
) -> Result<impl Iterator<Item = Result<Vec<u8>>>> {
    let mut pieces =
        Pieces::open(input, transformer, Arc::new(drop)).map_err(|error| input.unreadable(error))?;
    Ok(std::iter::from_fn(move || match pieces.next_length(1) {
        0 => pieces.failure.take().map(|error| Err(input.unreadable(error))),
        length => {
            let record = pieces.text()[..length].to_vec();
            pieces.consume(length);
            Some(Ok(record))
        }
    }))
}
