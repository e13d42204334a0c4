//! What a person needs to decide on an edit: why it is held, and the new code around it.

use std::sync::Arc;

use super::hold::Hold;

/// llc's new output for a function, or else for a section.
#[derive(Clone, Default)]
pub struct Code {
    pub lines: Arc<[String]>,
    /// The index of the line that the edit is about.
    pub at: usize,
}

#[derive(Clone, Default)]
pub struct EditEvidence {
    pub hold: Option<Hold>,
    pub code: Code,
}

impl EditEvidence {
    /// Of what several RUN lines show for one edit, the first that holds it, or else the first.
    pub fn gravest<'a>(all: impl Iterator<Item = &'a EditEvidence>) -> EditEvidence {
        let gravest = all.min_by_key(|evidence| evidence.hold.is_none());
        gravest.cloned().unwrap_or_default()
    }
}
