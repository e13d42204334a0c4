//! One version of a test's text, on its way from the file to the conclusion.

use std::sync::{Arc, OnceLock};

use super::runner::Judgement;
use super::{Session, Site};
use crate::driver::cache::Input;
use crate::driver::execute::{TestCopy, TestText};
use crate::plan::conflicts::Disputed;
use crate::plan::test::{Requested, Test};
use crate::support::diagnostic::Result;

pub struct Draft<'a> {
    pub bytes: &'a [u8],
    /// The checks inside merge conflicts, if the markers were taken out to make this text.
    pub disputed: Option<&'a [Disputed]>,
    /// The verdict on all its RUN lines, once a step has asked for it.
    pub(super) judgement: OnceLock<Result<Arc<Judgement>>>,
    /// lit and other scripts may be able to read a test that we cannot.
    test: Result<Test<'a>>,
    input: Input<'a>,
    copy: Option<TestCopy>,
}

impl<'a> Draft<'a> {
    /// Parses a text that the test's file may not hold.
    pub fn new(session: &Session, site: &Site, bytes: &'a [u8], requested: &Requested) -> Self {
        Draft {
            bytes,
            disputed: None,
            judgement: OnceLock::new(),
            test: session.parse(site, bytes, requested),
            input: Input::new(bytes),
            copy: Some(TestCopy::new()),
        }
    }

    /// Lets commands open the test's own file, if that holds this text.
    pub fn on_disk(mut self, is_on_disk: bool) -> Self {
        self.copy.take_if(|_| is_on_disk);
        self
    }

    pub fn test(&self) -> Result<&Test<'a>> {
        self.test.as_ref().map_err(Clone::clone)
    }

    pub fn text(&self) -> TestText<'_> {
        TestText {
            input: &self.input,
            copy: self.copy.as_ref(),
        }
    }
}
