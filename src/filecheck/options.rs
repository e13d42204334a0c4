//! The arguments of FileCheck that bear on matching.

use super::Problem::{Invalid, Unsupported};
use super::Result;
use super::numeric::Numeric;
use super::variables::{Value, Variables, split_name};

/// Flags that only choose the checks or shape the messages.
const NEUTRAL_SWITCHES: [&str; 5] = ["allow-empty", "allow-unused-prefixes", "color", "v", "vv"];
const NEUTRAL_WITH_VALUE: [&str; 6] = [
    "check-prefix",
    "check-prefixes",
    "dump-input",
    "dump-input-context",
    "dump-input-filter",
    "input-file",
];

#[derive(Clone, Debug, Default)]
pub struct MatchFlags {
    pub strict_whitespace: bool,
    pub match_full_lines: bool,
    pub ignore_case: bool,
    pub enable_var_scope: bool,
    pub allow_dag_overlap: bool,
    pub implicit_check_not: Vec<String>,
    /// Those that `--comment-prefixes` names. The rest of a line after one is no check.
    pub comment_prefixes: Vec<String>,
    /// What `-D` defines.
    pub defined: Variables,
}

fn is_on(value: Option<&str>) -> Result<bool> {
    match value {
        None | Some("" | "1" | "true" | "True" | "TRUE") => Ok(true),
        Some("0" | "false" | "False" | "FALSE") => Ok(false),
        Some(_) => Err(Invalid("a switch that is neither on nor off")),
    }
}

/// Reads what follows `-D`: `NAME=text`, or `#NAME=expression` with an optional format.
fn definition(text: &str, known: &Variables) -> Result<(String, Value)> {
    let (left, right) = text.split_once('=').ok_or(Invalid("-D without `=`"))?;
    if let Some(left) = left.strip_prefix('#') {
        let numeric = Numeric::parse(&format!("{left}:{right}"), None)?;
        let number = numeric.evaluate(known)?;
        let defined = numeric.defines.zip(number.map(Value::Number));
        return defined.ok_or(Invalid("-D# without a value"));
    }
    match split_name(left) {
        Some((name, "")) => Ok((name.to_owned(), Value::Text(right.into()))),
        _ => Err(Invalid("-D without a valid name")),
    }
}

impl MatchFlags {
    pub fn parse<'a>(arguments: impl IntoIterator<Item = &'a str>) -> Result<Self> {
        let mut options = MatchFlags::default();
        let mut arguments = arguments.into_iter();
        while let Some(argument) = arguments.next() {
            if !argument.starts_with('-') {
                continue;
            }
            let flag = argument.trim_start_matches('-');
            if let Some(text) = flag.strip_prefix('D') {
                let (name, value) = definition(text, &options.defined)?;
                if options.defined.get(&name).is_some() {
                    return Err(Unsupported("two -D for one variable"));
                }
                options.defined.set(name, value)?;
                continue;
            }
            let (name, value) = match flag.split_once('=') {
                Some((name, value)) => (name, Some(value)),
                None => (flag, None),
            };
            let mut required_value = || {
                let value = value.or_else(|| arguments.next());
                value.ok_or(Invalid("a flag without its value"))
            };
            match name {
                "strict-whitespace" => options.strict_whitespace = is_on(value)?,
                "match-full-lines" => options.match_full_lines = is_on(value)?,
                "ignore-case" => options.ignore_case = is_on(value)?,
                "enable-var-scope" => options.enable_var_scope = is_on(value)?,
                "allow-deprecated-dag-overlap" => options.allow_dag_overlap = is_on(value)?,
                "implicit-check-not" => options.implicit_check_not.push(required_value()?.into()),
                "comment-prefixes" => {
                    let prefixes = required_value()?.split(',');
                    options.comment_prefixes.extend(prefixes.map(str::to_owned));
                }
                _ if NEUTRAL_SWITCHES.contains(&name) => {}
                _ if NEUTRAL_WITH_VALUE.contains(&name) => {
                    required_value()?;
                }
                _ => return Err(Unsupported("an unknown flag")),
            }
        }
        Ok(options)
    }
}
