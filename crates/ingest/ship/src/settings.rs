use std::sync::Arc;

use silt_envelope::Sender;
use silt_transform::Transformer;
use xxhash_rust::xxh3::xxh3_64;

pub struct Settings {
    pub transformer: Arc<Transformer>,
    pub host: String,
    /// Tells apart machines that have the same name.
    pub machine: String,
    pub fields: Vec<(String, String)>,
    /// There will be no later look, so the last event is not held back.
    pub is_last_look: bool,
}

impl Settings {
    pub(crate) fn origin(&self, distinction: &[u8]) -> String {
        let parts = [self.host.as_bytes(), self.machine.as_bytes(), distinction];
        format!("{:016x}", xxh3_64(&parts.join(&0)))
    }

    pub(crate) fn sender(&self, origin: &str, fields: &[(String, String)]) -> Sender {
        Sender {
            origin: origin.to_owned(),
            host: Some(self.host.clone()),
            fields: [&self.fields, fields].concat(),
        }
    }
}
