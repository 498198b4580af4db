//! Users' text, such as SQL, paths and errors, on its way into a report that may be passed around.

use std::borrow::Cow;

use firesteel_core::redact;

const MAX_KEPT_BYTES: usize = 4000;

/// `text` without credentials, and not too long.
pub(crate) fn fit_to_keep(text: &str) -> String {
    shortened(&redact(text), MAX_KEPT_BYTES).into_owned()
}

/// `text`, cut to about so many bytes.
pub fn shortened(text: &str, most_bytes: usize) -> Cow<'_, str> {
    match text.len() <= most_bytes {
        true => text.into(),
        false => format!("{}…", &text[..text.floor_char_boundary(most_bytes)]).into(),
    }
}
