//! Finds the line and the prefix by which a reviewer knows a function under a RUN line.

use std::collections::HashMap;

use crate::plan::blocks::Block;
use crate::plan::planner::ManagedRun;
use crate::plan::test::Test;
use crate::review::outputs::TestPlace;
use crate::testfile::outline::Function;
use crate::testfile::yaml;

/// A test's functions and blocks by name. The parts of a `split-file` test may repeat a name.
pub struct Places<'a> {
    functions: HashMap<String, Vec<Function>>,
    blocks: HashMap<&'a str, Vec<&'a Block>>,
    /// How many FileChecks list each prefix.
    readers: HashMap<&'a str, usize>,
}

impl<'a> Places<'a> {
    pub fn of(test: &'a Test) -> Self {
        let mut outlined = test.outline.functions.clone();
        // A MIR test that checks assembly is outlined by its IR, which it need not have.
        if test.source.is_mir {
            outlined.splice(..0, yaml::outline(&test.source).functions);
        }
        let mut functions: HashMap<String, Vec<Function>> = HashMap::new();
        for function in outlined {
            let namesakes = functions.entry(function.name.clone()).or_default();
            namesakes.push(function);
        }
        let mut blocks: HashMap<&str, Vec<&Block>> = HashMap::new();
        for block in &test.blocks {
            blocks.entry(&block.function).or_default().push(block);
        }
        let mut readers = HashMap::new();
        for prefix in test.plan.file_checks().flat_map(|check| &check.prefixes) {
            *readers.entry(prefix.as_str()).or_default() += 1;
        }
        Places {
            functions,
            blocks,
            readers,
        }
    }

    pub fn has_function(&self, name: &str) -> bool {
        self.functions.contains_key(name)
    }

    /// The function's block under this RUN line; else the function, or else the RUN line itself.
    pub fn origin<'r>(&'r self, run: &'r ManagedRun, name: &str) -> TestPlace<'r> {
        let mut namesakes = self.functions.get(name).into_iter().flatten();
        let function = namesakes.find(|it| run.input_lines.contains(it.header));
        let mut blocks = self.blocks.get(name).into_iter().flatten();
        let block = blocks.find(|block| {
            run.file_check.lists(&block.prefix) && run.input_lines.contains(block.lines.start)
        });
        let line = block.map(|block| block.lines.start);
        let line = line.or(function.map(|function| function.header));
        // A hand-written label often has a prefix that all RUN lines share.
        let prefixes = run.prefixes().iter().rev();
        let most_specific = prefixes.min_by_key(|prefix| self.readers.get(prefix.as_str()));
        let generated = block.filter(|block| block.is_generated);
        let prefix = generated.map(|block| &block.prefix).or(most_specific);
        TestPlace {
            run,
            function,
            prefix: prefix.map_or_else(|| format!("RUN at {}", run.line().number()), String::clone),
            line: line.unwrap_or(run.line()).number(),
        }
    }
}
