//! Reads rules in make's syntax, as compilers and cmake write them.

/// `target: inputs`, with one target.
pub struct MakeRule {
    pub target: String,
    pub inputs: Vec<String>,
}

/// The rules in a text. Commands, comments and variables are passed over.
pub fn rules(text: &str) -> Vec<MakeRule> {
    let joined = text.replace("\\\n", " ");
    let lines = joined.lines().filter(|line| !line.starts_with(['\t', '#']));
    let rule = |line: &str| {
        let (target, inputs) = line.split_once(": ")?;
        Some(MakeRule {
            target: words(target).into_iter().next()?,
            inputs: words(inputs),
        })
    };
    lines.filter_map(rule).collect()
}

/// All inputs that a depfile names. A missing one names none.
pub fn inputs(path: &std::path::Path) -> Vec<String> {
    let rules = rules(&std::fs::read_to_string(path).unwrap_or_default());
    rules.into_iter().flat_map(|rule| rule.inputs).collect()
}

fn words(text: &str) -> Vec<String> {
    if !text.contains(['\\', '$']) {
        return text.split_ascii_whitespace().map(str::to_owned).collect();
    }
    // No path has a NUL, so that can stand for an escaped space.
    let text = text.replace("\\ ", "\0").replace("\\#", "#");
    let words = text.split_ascii_whitespace();
    words
        .map(|word| word.replace('\0', " ").replace("$$", "$"))
        .collect()
}
