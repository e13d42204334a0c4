//! Finds functions by their labels: for `-asm-verbose=false`, and for output whose comments a
//! command in the RUN line has removed.
//!
//! ```text
//!     .type   twice,@function
//! twice:                          a function of the test
//!     retq
//!     .type   OUTLINED_FUNCTION_0,@function
//! OUTLINED_FUNCTION_0:            not in the test, but `.type` says that it is a function
//!     retq
//! ```

use super::bounds::{self, Comments};
use super::symbol::{Symbol, commented_name};
use super::{Finder, Found};

/// The functions in order. Each has the lines up to the next one's label.
pub fn find(finder: &Finder) -> Vec<Found> {
    let mut headers = headers(finder).into_iter().peekable();
    let mut functions = Vec::new();
    while let Some((symbol, name)) = headers.next() {
        let start = symbol.line;
        let limit = headers
            .peek()
            .map_or(finder.lines.len(), |(next, _)| next.line);
        let body = bounds::body(finder, start..limit, Comments::Absent);
        functions.push(symbol.into_function(name, start, body));
    }
    functions
}

/// Each symbol that opens a function, with the function's name.
fn headers<'a>(finder: &Finder<'a>) -> Vec<(Symbol<'a>, String)> {
    let mut headers = Vec::new();
    let mut unnamed = unnamed_functions(finder).into_iter();
    // The symbol of the latest `.type` line, if that declares a function.
    let mut declared = "";
    for line in 0..finder.lines.len() {
        if let Some((symbol, kind)) = type_directive(finder.text(line)) {
            // `.Lf$local` is a second label of `f`.
            let is_function = kind.ends_with("function") && !symbol.ends_with("$local");
            declared = if is_function { symbol } else { "" };
        }
        let Some(symbol) = Symbol::on_line(finder, line) else {
            continue;
        };
        let mut name = name_in_test(finder, &symbol).or_else(|| commented_name(finder, line));
        if name.is_none() && symbol.spelling() == declared {
            if declared.contains("__unnamed_") {
                name = unnamed.next().map(|number| number.to_string());
            } else if !declared.contains(".__part.") {
                // One that llc made up. `f.__part.1` is only a section of `f`.
                name = Some(declared.trim_matches('"').to_owned());
            }
        }
        if let Some(name) = name {
            headers.push((symbol, name));
        }
    }
    headers
}

/// The symbol and the kind in `.type symbol,@kind`.
fn type_directive(text: &str) -> Option<(&str, &str)> {
    text.strip_prefix("\t.type\t")?.rsplit_once(',')
}

/// The function of the test that this symbol stands for.
fn name_in_test(finder: &Finder, symbol: &Symbol) -> Option<String> {
    let mut names = symbol.possible_names().into_iter();
    names.find(|name| finder.is_in_test(name)).map(String::from)
}

/// The numbers of the test's functions `@0`, `@1`, ..., in the order in which llc emits them.
/// Their symbols, `__unnamed_N`, do not tell the number.
fn unnamed_functions(finder: &Finder) -> Vec<u32> {
    let names = finder.context.functions.keys();
    let mut numbers: Vec<u32> = names.filter_map(|name| name.parse().ok()).collect();
    numbers.sort_unstable();
    numbers
}
