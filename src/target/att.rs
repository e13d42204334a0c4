//! Respells x86's AT&T syntax as the flow analysis expects code: result first, registers numbered.

use regex::{Captures, regex};

/// The registers that have names, in the order of their numbers. Those for results come first.
const NAMED: [&str; 8] = ["a", "d", "c", "b", "sp", "bp", "si", "di"];

/// `addl %esi, %eax` becomes `addl g0'd, g6'd`: `g0` is `%rax`, and `'d` is the width in use.
pub fn respell(line: &str) -> String {
    let register = regex!(
        r"(?x) %r (?<number>[0-9]+) (?<width>[dwb]?)
             | % (?<before>[er]?) (?<name>sp|bp|si|di|[a-d]) (?<after>[xlh]?) \b
             | %"
    );
    result_first(&register.replace_all(line, numbered))
}

/// A general register as a number and a width. Any other only loses its `%`.
fn numbered(found: &Captures) -> String {
    let part = |name: &str| found.name(name).map_or("", |part| part.as_str());
    if let Some(number) = NAMED.iter().position(|name| *name == part("name")) {
        let width = match (part("before"), part("after")) {
            (_, "h") => "h",
            ("e", _) => "d",
            (_, "l") => "b",
            ("", _) => "w",
            _ => "q",
        };
        return format!("g{number}'{width}");
    }
    match (part("number"), part("width")) {
        ("", _) => String::new(),
        (number, "") => format!("g{number}'q"),
        (number, width) => format!("g{number}'{width}"),
    }
}

/// Reverses the operands.
fn result_first(line: &str) -> String {
    // A shuffle's comment already has its result first.
    if let Some((mnemonic, comment)) = line.split_once(" {{.*#+}} ") {
        return format!("{mnemonic} {}", comment.replacen(" = ", ", ", 1));
    }
    let Some((mnemonic, operands)) = line.split_once(' ') else {
        return line.to_owned();
    };
    let operands: Vec<&str> = operands.rsplit(", ").collect();
    let repeats_one = operands.len() > 1 && operands.iter().all(|other| *other == operands[0]);
    // `xor` of a register with itself reads nothing.
    if mnemonic.contains("xor") && repeats_one {
        return format!("zero-{mnemonic} {}", operands[0]);
    }
    format!("{mnemonic} {}", operands.join(", "))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_result_comes_first_and_each_width_has_the_same_number() {
        assert_eq!(respell("addl %esi, %eax"), "addl g0'd, g6'd");
        assert_eq!(respell("x %rax, %ax, %al, %ah"), "x g0'h, g0'b, g0'w, g0'q");
        assert_eq!(respell("movzbq %r8b, %r9"), "movzbq g9'q, g8'b");
        assert_eq!(respell("pxor %xmm1, %xmm1"), "zero-pxor xmm1");
        assert_eq!(
            respell("pshufd {{.*#+}} xmm1 = xmm0[1]"),
            "pshufd xmm1, xmm0[1]"
        );
    }
}
