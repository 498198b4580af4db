use std::collections::VecDeque;
use std::sync::{Arc, Mutex, PoisonError};

/// How many notices are kept for a program that never asks for them.
const KEPT_NOTICES: usize = 100;

/// What a session has to tell its user that is no error. Clones share them.
#[derive(Clone, Debug, Default)]
pub struct Notices(Arc<Mutex<VecDeque<String>>>);

impl Notices {
    /// Adds a notice, unless the same one is waiting.
    pub fn push(&self, notice: String) {
        let mut notices = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if !notices.contains(&notice) {
            notices.push_back(notice);
        }
        if notices.len() > KEPT_NOTICES {
            notices.pop_front();
        }
    }

    /// Gives up the notices so far, the oldest first.
    pub fn take(&self) -> Vec<String> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).drain(..).collect()
    }
}
