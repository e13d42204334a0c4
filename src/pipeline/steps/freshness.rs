//! Remembers that a test was up to date, so that the same text and outputs are scrubbed only once.
//!
//! Scrubbing and rewriting do no I/O, so their result follows from this program and from what
//! [`Freshness::of`] lists.

use crate::driver::cache::Record;

use crate::pipeline::draft::Draft;
use crate::pipeline::runner::{Printed, Runner};
use crate::support::diagnostic::Diagnostic;

pub struct Freshness<'a>(Record<'a>);

impl<'a> Freshness<'a> {
    /// `None` without a cache.
    pub fn of(runner: &Runner<'a>, draft: &Draft, printed: &Printed) -> Option<Self> {
        let (settings, site, toolchain) = (runner.settings(), runner.site, &runner.toolchain);
        let cache = runner.session.driver.cache.as_ref()?;
        let test = draft.test().ok()?;
        let asked = (&runner.requested, settings.release, settings.allows_loss);
        let llc = (
            &toolchain.version,
            &toolchain.default_triple,
            toolchain.features(&site.config),
        );
        let context = format!("{asked:?} {llc:?} {:?}", site.path.file_name());
        let suite = test.script.answer.suite().map_or("", |suite| &suite.digest);
        let fields = [
            context.as_bytes(),
            site.config.text.as_bytes(),
            suite.as_bytes(),
            test.source.bytes,
        ];
        cache
            .record(fields.into_iter().chain(printed.texts()))
            .map(Freshness)
    }

    /// The rewriter's warnings, if the test is known to be up to date.
    pub fn recall(&self) -> Option<Vec<Diagnostic>> {
        serde_json::from_slice(&self.0.load()?).ok()
    }

    pub fn remember(&self, warnings: &[Diagnostic]) {
        if let Ok(json) = serde_json::to_vec(warnings) {
            self.0.store(&json);
        }
    }
}
