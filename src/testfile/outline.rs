//! Where a test's functions stand.

use std::ops::Range;

use super::source::Source;
use super::{Style, ir, yaml};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Form {
    /// `define ... {` with its body on later lines.
    Ir,
    /// `define ... { ... }`; its checks follow it.
    OneLineIr,
    Yaml {
        single_block: bool,
    },
}

#[derive(Clone, Debug)]
pub struct Function {
    /// Without quotes or escapes.
    pub name: String,
    pub form: Form,
    pub lines: Range<usize>,
    /// The line with the name, or `body: |`. Blocks go somewhere after it.
    pub header: usize,
    /// What stands between `define` and the name, which ends in the return type.
    pub signature: String,
}

#[derive(Default)]
pub struct Outline {
    pub functions: Vec<Function>,
    /// YAML documents without a function, whose managed checks are dropped all the same.
    pub other_documents: Vec<Range<usize>>,
}

impl Outline {
    pub fn of(source: &Source, style: Style) -> Self {
        if style != Style::Asm {
            return yaml::outline(source);
        }
        let functions = ir::functions(source, 0..source.len());
        Outline {
            functions,
            other_documents: Vec::new(),
        }
    }

    /// The function that holds this line.
    pub fn function_at(&self, index: usize) -> Option<&Function> {
        let after = self
            .functions
            .partition_point(|function| function.lines.start <= index);
        self.functions[..after]
            .last()
            .filter(|function| function.lines.contains(&index))
    }
}
