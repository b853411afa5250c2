use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

use silt_config::{Config, Name};
use silt_transform::Transformer;

use crate::Result;

/// Each source's transformer, built when first needed, since compiling a program takes time.
pub struct Transformers {
    pub config: Config,
    built: Mutex<HashMap<Name, Arc<Transformer>>>,
}

impl Transformers {
    pub fn new(config: Config) -> Self {
        Self { config, built: Mutex::default() }
    }

    pub fn of(&self, source: &Name) -> Result<Arc<Transformer>> {
        let mut built = self.built.lock().unwrap_or_else(PoisonError::into_inner);
        if !built.contains_key(source) {
            built.insert(source.clone(), Arc::new(Transformer::new(&self.config.source(source)?)?));
        }
        Ok(built[source].clone())
    }
}
