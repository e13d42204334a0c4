//! Rules for the source text that the compiler does not enforce.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use regex::regex;

const MOST_COLUMNS: usize = 100;

/// These turn text into text, which lets the cache remember their result.
const WITHOUT_IO: [&str; 10] = [
    "lit",
    "scrubber",
    "style",
    "plan",
    "rewriter",
    "prefixes",
    "convert",
    "review",
    "mend",
    "filecheck",
];

struct SourceFile {
    path: PathBuf,
    /// The top-level module that it belongs to.
    module: String,
    text: String,
}

fn source_files() -> Vec<SourceFile> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let mut files = Vec::new();
    for entry in walkdir::WalkDir::new(&root) {
        let path = entry.unwrap().into_path();
        if path.extension().is_some_and(|extension| extension == "rs") {
            let top = path.strip_prefix(&root).unwrap().iter().next().unwrap();
            files.push(SourceFile {
                module: top.to_str().unwrap().trim_end_matches(".rs").to_owned(),
                text: std::fs::read_to_string(&path).unwrap(),
                path,
            });
        }
    }
    files
}

/// For each module, the number of its group in `src/lib.rs`.
fn layers() -> HashMap<&'static str, usize> {
    let mut layers = HashMap::new();
    for (layer, group) in include_str!("../src/lib.rs").split("\n\n").enumerate() {
        for found in regex!(r"(?m)^mod (\w+);").captures_iter(group) {
            layers.insert(found.get(1).unwrap().as_str(), layer);
        }
    }
    layers
}

/// The top-level modules that a file names.
fn imports(file: &SourceFile) -> Vec<&str> {
    let mut modules = Vec::new();
    for found in regex!(r"\bcrate::(\w+|\{[^;]*\})").captures_iter(&file.text) {
        let paths = found.get(1).unwrap().as_str().split(['{', '}', ',']);
        modules.extend(paths.filter_map(|path| path.trim().split("::").next()));
    }
    modules
}

#[test]
fn imports_run_one_way() {
    let layers = layers();
    let mut checked = 0;
    for file in source_files() {
        let Some(own_layer) = layers.get(file.module.as_str()) else {
            continue;
        };
        for import in imports(&file)
            .into_iter()
            .filter(|import| *import != file.module)
        {
            let is_above = layers.get(import).is_none_or(|layer| layer < own_layer);
            assert!(is_above, "{} must not import {import}", file.path.display());
            checked += 1;
        }
    }
    assert!(checked > 0, "no import was found");
}

#[test]
fn the_middle_of_the_pipeline_does_no_io() {
    let io = regex!(r"std::(fs|process|env)\b|println!|crate::(driver|support::git)\b");
    for file in source_files()
        .iter()
        .filter(|file| WITHOUT_IO.contains(&&*file.module))
        .filter(|file| !file.path.ends_with("tests.rs"))
    {
        assert_eq!(
            io.find(&file.text).map(|found| found.as_str()),
            None,
            "{:?}",
            file.path
        );
    }
}

/// A module may have its own `Result`, as `std::io` does.
#[test]
fn no_two_modules_define_the_same_type_name() {
    // An indented `type` belongs to a trait.
    let definition =
        regex!(r"(?m)^(?:pub\S* )?type (\w+)|^ *(?:pub\S* )?(?:struct|enum|trait) (\w+)");
    let mut definers: BTreeMap<String, Vec<PathBuf>> = BTreeMap::new();
    for file in source_files() {
        for found in definition.captures_iter(&file.text) {
            let (_, [name]) = found.extract();
            definers
                .entry(name.to_owned())
                .or_default()
                .push(file.path.clone());
        }
    }
    assert!(!definers.is_empty(), "no type was found");
    definers.retain(|name, files| files.len() > 1 && name != "Result");
    assert!(definers.is_empty(), "rename all but one: {definers:#?}");
}

/// rustfmt leaves comments, strings and macros as long as they are.
#[test]
fn no_line_is_too_long() {
    let mut too_long = Vec::new();
    for file in source_files() {
        for (index, line) in file.text.lines().enumerate() {
            if line.chars().count() > MOST_COLUMNS {
                too_long.push(format!("{}:{}", file.path.display(), index + 1));
            }
        }
    }
    assert_eq!(too_long, Vec::<String>::new());
}
