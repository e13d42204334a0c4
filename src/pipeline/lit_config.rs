//! Reads a test under its suite's config, and has the real lit run it.

use super::{Session, Site, Text};
use crate::driver::lit_config::{LitRun, LitTest};
use crate::lit::condition::{self, Features};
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
    /// It writes only to a temporary folder. The error says why there is no result.
    pub fn run_under_lit(&self, site: &Site, text: Text) -> std::result::Result<LitRun, String> {
        let answer = self.lit_config(site);
        let test = LitTest {
            path: &site.path,
            bytes: text.bytes,
            is_on_disk: text.is_on_disk,
            suite: answer.suite(),
            substitutions: &site.config.substitutions,
            features: &self.features(site, &answer),
        };
        self.lit_configs
            .run_test(&self.driver, &self.toolchain(site), &test)
    }

    /// Parses a text as the test at this site.
    pub fn parse<'a>(
        &self,
        site: &Site,
        bytes: &'a [u8],
        requested: &Requested,
    ) -> Result<Test<'a>> {
        let answer = self.lit_config(site);
        let features = self.features(site, &answer);
        let test = Test::parse(
            &site.path,
            bytes,
            requested,
            &site.config,
            &features,
            answer,
        )?;
        unreadable::ensure_unneeded(&test)?;
        Ok(test)
    }

    /// Parses a text whose commands will not run. llc and lit are asked only if it shows a need.
    pub fn parse_for_its_blocks<'a>(&self, site: &Site, bytes: &'a [u8]) -> Result<Test<'a>> {
        let (requested, features) = (Requested::default(), Features::default());
        let (path, config) = (&site.path, &site.config);
        if let Ok(test) = Test::parse(path, bytes, &requested, config, &features, Answer::NotAsked)
            && test.script.unknown_substitutions.is_empty()
            && !test.script.all_text.contains("%if")
            && !test.plan.runs.is_empty()
        {
            return Ok(test);
        }
        self.parse(site, bytes, &requested)
    }

    /// What keeps lit from running the test with this llc, such as `REQUIRES: asserts`.
    pub fn ruled_out_by(&self, site: &Site, test: &Test) -> Option<String> {
        let answer = &test.script.answer;
        if answer.suite().is_some_and(|suite| suite.unsupported) {
            return Some("config.unsupported".to_owned());
        }
        test.script
            .constraints
            .ruling_out(&self.features(site, answer))
    }

    /// Whether the test has an `XFAIL:` that holds here.
    pub fn expects_failure(&self, site: &Site, test: &Test) -> bool {
        let features = self.features(site, &test.script.answer);
        test.script.constraints.expects_failure(&features)
    }

    /// The features that hold: the suite's, or else what llc says of itself, and our config's.
    fn features(&self, site: &Site, answer: &Answer) -> Features {
        let toolchain = self.toolchain(site);
        let mut known = toolchain.features(&site.config);
        let names_target = known.names_target();
        let Some(suite) = answer.suite() else {
            let triple = toolchain.default_triple.iter().filter(|_| !names_target);
            known
                .0
                .extend(triple.map(|triple| format!("target={triple}")));
            return known;
        };
        // An llc that the user names need not be the suite's, and may lack what that one has.
        let is_lacking = |name: &String| {
            let target = name.strip_suffix("-registered-target");
            let catalog = site.config.catalog();
            let llc_would_say = target.is_none_or(|target| catalog.has_target_named(target));
            condition::is_told_by_llc(name) && llc_would_say && !known.0.contains(name)
        };
        let mut features = suite.features.clone();
        features.retain(|name| !(toolchain.is_named && is_lacking(name)));
        features.retain(|name| !(names_target && name.starts_with("target=")));
        features.extend(site.config.features.iter().cloned());
        // An update serves every build that can run a line. A verdict is this suite's alone.
        if !self.settings.task.judges_first() {
            features.extend(known.0);
        }
        Features(features)
    }
}
