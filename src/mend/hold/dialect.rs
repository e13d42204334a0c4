//! How to read the lines of one output: its target's data, and the symbols that it has.

use std::collections::HashSet;

use bstr::ByteSlice;
use regex::regex;

use crate::config::Config;
use crate::lexer::{CodeToken, Lexer, TokenClass};
use crate::mend::line::code_end;
use crate::plan::file_check::FileCheck;
use crate::plan::planner::triple_of;
use crate::plan::test::Test;
use crate::scrubber::bodies::undecorated;
use crate::target::registers::RegisterModel;
use crate::target::spellings::{Language, Spellings};
use crate::testfile::check_line::comment_text;
use crate::testfile::ir;

#[derive(Clone, Copy, PartialEq)]
pub enum LineKind {
    /// Also whatever is none of the others.
    Instruction,
    BlockLabel,
    /// A directive that emits bytes, or states a signature.
    Data,
    /// An error, a warning or a remark.
    Message,
    /// Another directive or label, a comment, or a key with its value.
    Other,
}

impl LineKind {
    pub fn of(line: &str) -> Self {
        let block = regex!(r"^\s*(\S+ %bb\.\d+:|bb\.\d+.*:|[.$]?L?[._#]*BB\d+_\d+\b)");
        let data = regex!(
            r"(?x) ^\s*\.( \d?v?byte | short | [hxd]?word | half | long | quad | octa | int\d+
                         | inst | insn | zero | space | fill | asci[iz] | string | [su]leb128
                         | float | double | functype | param )\b"
        );
        let other = regex!(
            r#"(?x) ^\s*( $ | [.\x23;!*] | // | @\s | -\s | ---
                        | [\w.$?@'"\ ()\[\]/-]+:(\s|$) )
                  | ^[^\s%]+\ =\ "#
        );
        if regex!(r"(^|\s)(error|ERROR|warning|remark|note):").is_match(line) {
            LineKind::Message
        } else if block.is_match(line) {
            LineKind::BlockLabel
        } else if data.is_match(line) {
            LineKind::Data
        } else if other.is_match(line) && !regex!(r"^\s*([0-9a-f]+: |\*\()").is_match(line) {
            LineKind::Other
        } else {
            LineKind::Instruction
        }
    }
}

pub struct OutputDialect<'a> {
    pub syntax: Language,
    model: Option<&'a RegisterModel>,
    comment: Option<&'a str>,
    pub spellings: Spellings,
    /// The names that the test's IR has behind an `@`.
    globals: HashSet<&'a str>,
    /// Whether the output has just one error, so that a check of an error can mean no other.
    pub has_one_error: bool,
}

/// The triple of the last llc before this FileCheck, even if other tools stand between them.
fn triple<'a>(test: &'a Test, file_check: &'a FileCheck) -> Option<&'a str> {
    let commands = file_check.producer.steps.iter().flat_map(|it| &it.commands);
    let llc = commands
        .rev()
        .find(|it| test.plan.llc_names.contains(&it.program))?;
    triple_of(
        llc,
        ir::target_triple(&test.source, test.source.all()),
        &test.options,
    )
}

impl<'a> OutputDialect<'a> {
    pub fn of(
        test: &'a Test,
        config: &'a Config,
        file_check: &'a FileCheck,
        output: &[u8],
    ) -> Self {
        let is_ir = regex::bytes::regex!(r"(?m)^(body: |define |# Machine code )").is_match(output);
        let syntax = if is_ir { Language::Ir } else { Language::Asm };
        let (catalog, triple) = (
            config.catalog(),
            triple(test, file_check).unwrap_or_default(),
        );
        let code = test.source.texts(test.source.all());
        let code = code.filter(|line| comment_text(line).is_none());
        let globals = code.flat_map(|line| regex!(r"@[\w.$]+").find_iter(line));
        let is_error = |line: &&[u8]| line.contains_str("error:") || line.contains_str("ERROR:");
        OutputDialect {
            syntax,
            model: catalog.review_registers(triple).filter(|_| !is_ir),
            comment: catalog.target(triple, false).comment.as_deref(),
            spellings: catalog.spellings(triple, syntax),
            globals: globals.map(|found| &found.as_str()[1..]).collect(),
            has_one_error: output.lines().filter(is_error).count() == 1,
        }
    }

    /// A line's code and its trailing comment, with single spaces.
    pub fn split(&self, line: &str) -> (String, String) {
        let is_indented = line.starts_with([' ', '\t']);
        let mut line = Vec::from_iter(line.split_ascii_whitespace()).join(" ");
        if !is_indented && self.syntax == Language::Asm {
            line = regex!(r"^([^\s%]+) = ")
                .replace(&line, ".set $1, ")
                .into_owned();
        }
        let marked = self.comment.and_then(|it| line.find(&format!(" {it} ")));
        let end = code_end(line.as_bytes()).min(marked.unwrap_or(line.len()));
        let comment = line.split_off(end);
        (line, comment)
    }

    /// The text that [`OutputDialect::tokens`] reads.
    pub fn normalise(&self, code: &str, kind: LineKind) -> String {
        let code = self.spellings.normalise(code);
        match self.model.filter(|_| kind == LineKind::Instruction) {
            Some(model) => model.respell(&code).into_owned(),
            None => code,
        }
    }

    /// The tokens, without the brackets that only group an expression.
    pub fn tokens<'l>(&'l self, code: &'l str) -> Vec<CodeToken<'l>> {
        let mut all = Lexer::new(&[], self.model, self.syntax == Language::Asm).tokens(code);
        // Without a model, a type, a symbol and an immediate can look like a register.
        for token in all
            .iter_mut()
            .filter(|it| it.kind == TokenClass::Unmodelled)
        {
            let is_type = regex!(r"^[iufsb](8|16|32|64|128)$").is_match(token.text);
            if is_type || !regex!(r"^[%$]?[a-z]{1,3}\d{1,3}$").is_match(token.text) {
                token.kind = TokenClass::Word;
            }
        }
        let mut tokens = Vec::new();
        for (index, &token) in all.iter().enumerate() {
            let holds_register = all.get(index + 1).is_some_and(CodeToken::is_register);
            if !token.is_sign(")") && (!token.is_sign("(") || holds_register) {
                tokens.push(token);
            }
        }
        tokens
    }

    fn is_global(&self, word: &str) -> bool {
        undecorated(word)
            .iter()
            .any(|name| self.globals.contains(&**name))
    }

    /// Whether two tokens differ at most by the name of a register, a label or a symbol.
    pub fn are_alike(&self, old: &CodeToken, new: &CodeToken) -> bool {
        use TokenClass::{Label, Number, Register, Unmodelled, Virtual, Word};
        let is_private = |word| regex!(r"^(\.L|L\.\.|\$[A-Za-z_]|L\w*\d$|L_)").is_match(word);
        match (old.kind, new.kind) {
            (Number(old), Number(new)) => old == new,
            (
                Register { first: a, width },
                Register {
                    first: b,
                    width: new_width,
                },
            ) => {
                let bits = |it: &CodeToken| self.spellings.register_bits(it.class.0);
                // Within a bank, another prefix means another width.
                let is_as_wide =
                    old.class.0 == new.class.0 || (a.bank != b.bank && bits(old) == bits(new));
                is_as_wide && width == new_width && old.class.1 == new.class.1
            }
            (Virtual, Virtual) | (Label, Label) => true,
            (Unmodelled, Unmodelled) => old.class == new.class,
            (Word | Label, Word | Label) => {
                old.text.eq_ignore_ascii_case(new.text)
                    || (is_private(old.text) && is_private(new.text))
                    || self.is_renamed(old, new)
            }
            _ => old.text == new.text,
        }
    }

    /// Whether a global of the test has a new name. Tests name functions after conditions and
    /// modifiers too, which are short and follow other operands.
    fn is_renamed(&self, old: &CodeToken, new: &CodeToken) -> bool {
        let may_be_symbol = new.start > 0 && (new.operand == 0 || new.text.len() > 4);
        may_be_symbol && old.text.len() > 2 && self.is_global(new.text) && !self.is_global(old.text)
    }
}
