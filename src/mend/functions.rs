//! Where the test's functions stand in what a FileCheck reads, be that assembly, MIR, IR or a dump.

use std::collections::HashSet;
use std::ops::Range;

use regex::regex;

use crate::scrubber::bodies::undecorated;

/// A function's lines of output, with its constants before it and its figures behind it.
pub struct PrintedFunction {
    pub name: String,
    pub lines: Range<usize>,
}

/// The symbol of the function that this line may open.
fn opened_symbol(line: &str) -> Option<&str> {
    let opening = regex!(
        r#"(?x) --\ Begin\ function\ (\S+)
          | ^("[^"]+"|[^\s:]+):
          | ^[0-9a-f]+\ <(.+)>:
          | ^define\ [^@]*@("[^"]+"|[^(]+)\(
          | ^\x23\ Machine\ code\ for\ function\ (\S+):"#
    );
    let in_mir = regex!(r"^name:\s+'?([^\s']+)");
    let found = in_mir.captures(line).or_else(|| opening.captures(line))?;
    Some(found.iter().skip(1).flatten().next()?.as_str())
}

fn ends_code(line: &str) -> bool {
    regex!(r"-- End function|^\S*func_end[0-9]+:|^\s*\.cfi_endproc|^(\.\.\.|\})$").is_match(line)
}

/// Whether a line behind a function's code starts what is the module's: data, or metadata.
fn starts_data(line: &str) -> bool {
    regex!(r"^([^\s:]+:|\S+ = |---|!|attributes )|^\s*\.(type|comm|ident)\s").is_match(line)
}

/// The functions with these names, in the order of the output. One may be printed several times.
pub fn find<'a>(
    lines: impl Iterator<Item = impl AsRef<str>>,
    names: impl Iterator<Item = &'a str>,
) -> Vec<PrintedFunction> {
    let names: HashSet<&str> = names.collect();
    let mut functions: Vec<PrintedFunction> = Vec::new();
    let (mut is_open, mut has_code_ended) = (false, false);
    for (index, line) in lines.enumerate() {
        let line = line.as_ref();
        let mut candidates = opened_symbol(line).into_iter().flat_map(undecorated);
        if let Some(name) = candidates.find(|name| names.contains(&**name)) {
            let goes_on = functions.last().is_some_and(|last| last.name == name);
            if !(goes_on && is_open) {
                functions.push(PrintedFunction {
                    name: name.into_owned(),
                    lines: index..index,
                });
            }
            (is_open, has_code_ended) = (true, false);
        } else if ends_code(line) {
            has_code_ended = true;
        } else if has_code_ended && starts_data(line) {
            is_open = false;
        }
        if let Some(last) = functions.last_mut().filter(|_| is_open) {
            last.lines.end = index + 1;
        }
    }
    functions
}
