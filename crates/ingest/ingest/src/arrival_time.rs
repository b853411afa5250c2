//! A record's arrival time, as Firehose writes it in events and in error objects.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

/// A number that AWS writes bare in some messages and quoted in others.
#[derive(Debug, Serialize, Deserialize)]
#[serde(untagged)]
pub(crate) enum Scalar {
    Number(i64),
    Text(String),
}

impl Scalar {
    pub(crate) fn number(&self) -> Option<i64> {
        match self {
            Self::Number(number) => Some(*number),
            Self::Text(text) => text.parse().ok(),
        }
    }
}

/// Epoch milliseconds, or ISO 8601 as in AWS's older samples.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(try_from = "Scalar", into = "Scalar")]
pub(crate) struct ArrivalTime(pub Timestamp);

impl TryFrom<Scalar> for ArrivalTime {
    type Error = jiff::Error;

    fn try_from(scalar: Scalar) -> Result<Self, jiff::Error> {
        let time = match scalar {
            Scalar::Number(millis) => Timestamp::from_millisecond(millis)?,
            Scalar::Text(text) => match text.parse() {
                Ok(millis) => Timestamp::from_millisecond(millis)?,
                Err(_) => text.parse()?,
            },
        };
        Ok(Self(time))
    }
}

impl From<ArrivalTime> for Scalar {
    fn from(arrival: ArrivalTime) -> Self {
        Self::Number(arrival.0.as_millisecond())
    }
}
