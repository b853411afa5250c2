//! The ways in which reading an object can fail.

use jiter::{JiterError, JiterErrorType, JsonErrorType};

use crate::limits::Exceeded;

/// Why text is not one JSON object.
#[derive(Debug, thiserror::Error)]
pub(crate) enum Fault {
    #[error("invalid JSON: {0}")]
    Syntax(JsonErrorType),
    #[error("invalid JSON: the text ends inside the object")]
    Unfinished,
    #[error("not a JSON object")]
    NoObject,
    #[error("text follows the JSON object")]
    Tail,
    #[error(transparent)]
    Limit(Exceeded),
}

impl From<JiterError> for Fault {
    #[cold]
    fn from(error: JiterError) -> Self {
        use JsonErrorType::{
            EofWhileParsingList, EofWhileParsingObject, EofWhileParsingString, EofWhileParsingValue,
            RecursionLimitExceeded,
        };
        match error.error_type {
            JiterErrorType::WrongType { .. } => Self::NoObject,
            JiterErrorType::JsonError(RecursionLimitExceeded) => Self::Limit(Exceeded::Depth),
            JiterErrorType::JsonError(
                EofWhileParsingList | EofWhileParsingObject | EofWhileParsingString | EofWhileParsingValue,
            ) => Self::Unfinished,
            JiterErrorType::JsonError(syntax) => Self::Syntax(syntax),
        }
    }
}

/// A fault, and how many bytes were read before it showed.
pub(crate) struct Stop {
    pub fault: Fault,
    pub length: usize,
}
