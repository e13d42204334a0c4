//! When lit is asked for the suite's config: only once its answer can change what we do.

use super::{Session, Site, Text};
use crate::driver::lit_config::{self, LitRun, LitTest};
use crate::lit::condition::Features;
use crate::lit::directives::Keyword;
use crate::lit::suite::Answer;
use crate::plan::test::{Requested, Test};
use crate::plan::unreadable;
use crate::support::diagnostic::Result;

impl Session {
    /// What lit's config says about a test's folder. This starts lit, unless it is remembered.
    pub fn lit_config(&self, site: &Site) -> Answer {
        let toolchain = self.toolchain(site);
        self.lit_configs
            .for_folder(&self.driver, &toolchain, site.folder())
    }

    /// Has the real lit run a text as the test at this site, with our llc and the tools beside it.
    ///
    /// It writes only to a temporary folder. `None` if there is no usable lit or suite.
    pub fn run_under_lit(&self, site: &Site, text: Text) -> Option<LitRun> {
        let answer = self.lit_config(site);
        let test = LitTest {
            path: &site.path,
            bytes: text.bytes,
            is_on_disk: text.is_on_disk,
            suite: answer.suite()?,
            features: &self.features(site, &answer),
        };
        lit_config::run_test(&self.driver, &self.toolchain(site), &test)
    }

    /// Parses a text as the test at this site.
    pub fn parse<'a>(
        &self,
        site: &Site,
        bytes: &'a [u8],
        requested: &Requested,
    ) -> Result<Test<'a>> {
        let parse = |answer: Answer| {
            let features = self.features(site, &answer);
            Test::parse(
                &site.path,
                bytes,
                requested,
                &site.config,
                &features,
                answer,
            )
        };
        if self.settings.task.judges_first() {
            // A verdict stands in for lit's, so whatever the config says of llc has to count.
            let test = parse(self.lit_config(site))?;
            unreadable::ensure_unneeded(&test)?;
            return Ok(test);
        }
        let mut test = parse(Answer::NotAsked)?;
        // A config can also make a plain word stand for llc or FileCheck.
        let misses_tools = test.plan.runs.is_empty() && !test.script.run_lines.is_empty();
        if test.script.needs_suite || (misses_tools && test.plan.hand_written_at.is_none()) {
            match self.lit_config(site) {
                Answer::NoSuite => {}
                answer => test = parse(answer)?,
            }
        }
        unreadable::ensure_unneeded(&test)?;
        Ok(test)
    }

    /// What keeps lit from running the test with this llc, such as `REQUIRES: asserts`.
    pub fn ruled_out_by(&self, site: &Site, test: &Test) -> Option<String> {
        let answer = self.answer_on(&[Keyword::Requires, Keyword::Unsupported], site, test);
        if answer.suite().is_some_and(|suite| suite.unsupported) {
            return Some("config.unsupported".to_owned());
        }
        let features = self.features(site, &answer);
        test.script.constraints.ruling_out(&features)
    }

    /// Whether the test has an `XFAIL:` that holds here.
    pub fn expects_failure(&self, site: &Site, test: &Test) -> bool {
        let answer = self.answer_on(&[Keyword::ExpectedFailure], site, test);
        let features = self.features(site, &answer);
        test.script.constraints.expects_failure(&features)
    }

    /// lit's answer if the test's conditions under these keywords need it, or its RUN lines did.
    fn answer_on(&self, keywords: &[Keyword], site: &Site, test: &Test) -> Answer {
        let known = self.toolchain(site).features(&site.config);
        if test.script.constraints.needs_suite(keywords, &known) {
            return self.lit_config(site);
        }
        test.script.answer.clone()
    }

    /// The features that hold. Without a suite, the target is llc's default.
    fn features(&self, site: &Site, answer: &Answer) -> Features {
        let toolchain = self.toolchain(site);
        let mut features = toolchain.features(&site.config);
        if let Some(suite) = answer.suite() {
            return suite.features_with(&features);
        }
        if !features.names_target()
            && let Some(triple) = &toolchain.default_triple
        {
            features.0.insert(format!("target={triple}"));
        }
        features
    }
}
