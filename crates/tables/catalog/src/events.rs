//! What the registrar makes of an event.

use serde_json::Value;
use silt_s3_events::created_objects;

/// What an event asks the registrar to look at.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Hint {
    /// The `s3://` URLs of new objects.
    Objects(Vec<String>),
    /// Every table, as on the schedule.
    Everything,
}

impl Hint {
    /// Whatever is not from S3 is the schedule, whose payload can be anything.
    pub fn of(event: &Value) -> Self {
        created_objects(event).map_or(Self::Everything, Self::Objects)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn probes_and_removals_ask_for_nothing_and_the_rest_for_everything() {
        let removal = json!({"eventName": "ObjectRemoved:Delete", "s3": {"bucket": {"name": "b"}, "object": {"key": "k"}}});
        for event in [json!({"Event": "s3:TestEvent"}), json!({"Records": [removal]})] {
            assert_eq!(Hint::of(&event), Hint::Objects(Vec::new()));
        }
        for event in [json!(null), json!("tick"), json!({"source": "aws.events"})] {
            assert_eq!(Hint::of(&event), Hint::Everything);
        }
    }
}
