//! Where a test's functions stand.

use crate::support::ids::{LineId, Lines};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Form {
    /// `define ... {` with its body on later lines.
    Ir,
    /// `define ... { ... }`; its checks follow it.
    OneLineIr,
    /// A document of a MIR file.
    Yaml { single_block: bool },
}

#[derive(Clone, Debug)]
pub struct Function {
    /// Without quotes or escapes.
    pub name: String,
    pub form: Form,
    pub lines: Lines,
    /// The line with the name (its last, if a string carries it on), or `body: |`.
    /// Blocks go somewhere after it.
    pub header: LineId,
    /// What stands between `define` and the name, which ends in the return type.
    pub signature: String,
}

impl Function {
    pub fn is_yaml(&self) -> bool {
        matches!(self.form, Form::Yaml { .. })
    }
}

#[derive(Default)]
pub struct Outline {
    /// In the order of the file.
    pub functions: Vec<Function>,
    /// YAML documents without a function, whose managed checks are dropped all the same.
    pub other_documents: Vec<Lines>,
}

impl Outline {
    /// The YAML document without a function that holds this line.
    pub fn other_document_at(&self, line: LineId) -> Option<Lines> {
        let documents = &self.other_documents;
        let begun = documents.partition_point(|lines| lines.start <= line);
        let last = documents[..begun].last().copied();
        last.filter(|lines| lines.contains(line))
    }

    /// The function that holds this line.
    pub fn function_at(&self, line: LineId) -> Option<&Function> {
        let begun = self
            .functions
            .partition_point(|function| function.lines.start <= line);
        self.functions[..begun]
            .last()
            .filter(|function| function.lines.contains(line))
    }
}
