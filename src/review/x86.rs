//! Respells x86 code with its result first and its registers numbered, as the flow analysis expects.

use std::sync::LazyLock;

use crate::target::registers::RegisterModel;
use regex::regex;

/// `g0` is `%rax` in any width. Instructions with unnamed operands keep their whole bank literal.
const MODEL_DATA: &str = r#"
triples = []
calls = 'call|syscall'
returns = 'i?ret'
tail-calls = 'j'
jumps = 'jmp'
no-result = 'push|cmp[bwlq] |test|bt[wlq] |v?u?comis|v?ptest|vtest|k(or)?test|[^ ]+ [^,]*\('
updates = '(add|adc|sub|sbb|and|or|xor|neg|not|inc|dec|imul|s[ah][lr]d?|r[co][lr]|bswap|bt[crs])[bwlq] |cmov|set|mov[bw] |(p|unpck|shuf|blend|insert|mov[hl]|movs[sd] .*, .mm|cvtsi|[a-z]+[ps][sd] )|vf|vperm[it]2|vpternlog|vpdp|.*\{k'
banks = [
    { name = "G", prefixes = ["g"], fixed = [[3, 5], [12, 15]], arguments = [[0, 2], [6, 10]], results = [[0, 2]], holds = ["integer"], literal-if = 'div[bwlq] |mul[bwlq] [^,]*$|mulx|^c[bwlq]t|rep|xchg|xadd|cpuid|rd[tp]|[ls]ahf|str[im]' },
    { name = "X", prefixes = ["xmm", "ymm", "zmm"], arguments = [[0, 7]], results = [[0, 3]], bits = 128, packs = true, holds = ["float", "vector"], literal-if = '^p?blendv|^sha256' },
]
"#;

pub static MODEL: LazyLock<RegisterModel> =
    LazyLock::new(|| toml::from_str(MODEL_DATA).expect("a valid literal"));

/// Results come first: `%rax`, `%rdx`, `%rcx`.
const LEGACY: [&str; 8] = ["a", "d", "c", "b", "sp", "bp", "si", "di"];

pub fn respell(line: &str) -> String {
    let register = regex!(r"%(?:r([0-9]+)([dwb]?)|([er]?)(sp|bp|si|di|[a-d])([xlh]?)\b)|%");
    let numbered = register.replace_all(line, |found: &regex::Captures| {
        let legacy = found
            .get(4)
            .and_then(|name| LEGACY.iter().position(|known| *known == name.as_str()));
        let part = |group: usize| found.get(group).map_or("", |part| part.as_str());
        let width = match (part(2), part(3), part(5)) {
            (_, _, "h") => "h",
            ("d", _, _) | (_, "e", _) => "d",
            ("b", _, _) | (_, _, "l") => "b",
            ("w", _, _) => "w",
            (_, "", _) if legacy.is_some() => "w",
            _ => "q",
        };
        let number = legacy
            .map(|number| number.to_string())
            .or(found.get(1).map(|number| number.as_str().to_owned()));
        number
            .map(|number| format!("g{number}'{width}"))
            .unwrap_or_default()
    });
    // A shuffle's comment already has its result first.
    if let Some((mnemonic, comment)) = numbered.split_once(" {{.*#+}} ") {
        return format!("{mnemonic} {}", comment.replacen(" = ", ", ", 1));
    }
    let Some((mnemonic, operands)) = numbered.split_once(' ') else {
        return numbered.into_owned();
    };
    let operands: Vec<&str> = operands.rsplit(", ").collect();
    // `xor` of a register with itself reads nothing.
    if mnemonic.contains("xor")
        && operands.len() > 1
        && operands.iter().all(|operand| *operand == operands[0])
    {
        return format!("zero-{mnemonic} {}", operands[0]);
    }
    format!("{mnemonic} {}", operands.join(", "))
}
