//! This machine for a process that runs for long, with the last good settings.

use std::sync::{Mutex, PoisonError};

use super::local::Local;
use super::machine::{Connect, Machine};
use crate::clock::Cancel;
use crate::config::Config;
use crate::model::Caller;

pub struct Live {
    loaded: Mutex<Loaded>,
}

struct Loaded {
    local: Local,
    /// The file's text when it was last looked at.
    text: Option<String>,
}

impl Live {
    pub fn new(local: Local) -> Self {
        Self {
            loaded: Mutex::new(Loaded { local, text: None }),
        }
    }

    /// Settings that do not parse change nothing. Nor does a file that is missing or empty, as it
    /// is while an editor or a dotfile manager replaces it.
    pub fn local(&self, caller: Caller) -> Local {
        let mut loaded = self.loaded.lock().unwrap_or_else(PoisonError::into_inner);
        let path = &loaded.local.paths.config;
        let text = std::fs::read_to_string(path)
            .ok()
            .filter(|text| !text.trim().is_empty());
        if let Some(text) = text.filter(|text| loaded.text.as_ref() != Some(text)) {
            match Config::parse(&text, path) {
                Ok(config) => loaded.local = loaded.local.with_settings(config),
                Err(error) => loaded.local.store.log_problem(format_args!(
                    "{error}; the last good settings stay in force"
                )),
            }
            loaded.text = Some(text);
        }
        loaded.local.acting_as(caller)
    }
}

impl Connect for Live {
    fn connect(&self, caller: Caller, cancel: &Cancel) -> Box<dyn Machine> {
        Box::new(Local {
            cancel: cancel.clone(),
            ..self.local(caller)
        })
    }
}
