//! What a command's arguments mean for the cache: which files they name, and whether they bring in
//! something that no key can cover.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use regex::regex;

use super::home::Home;
use super::input::Input;
use super::key::Key;
use super::stamp::Stamp;
use crate::driver::process::Invocation;
use crate::support::limits;

/// No longer word can name a file.
const PATH_BYTES: usize = 4096;

/// The arguments of a command that can be cached.
#[derive(Default)]
pub struct Arguments {
    /// Each with the digests of the files that it is the first to name.
    words: Vec<(String, Vec<blake3::Hash>)>,
    /// Whether the test's folder was taken out of any.
    pub names_home: bool,
    /// The named files, as they were before we read them.
    pub named_files: Vec<Stamp>,
    /// Whether `-x mir` says that the input is MIR.
    pub is_mir: bool,
}

impl Arguments {
    /// Reads the files that the arguments name. `None` if the command cannot be cached.
    pub fn of(invocation: &Invocation, home: Option<Home>) -> Option<Self> {
        let args = invocation.args.iter().map(|arg| arg.to_str());
        let args: Vec<&str> = args.collect::<Option<_>>()?;
        let scratch = invocation.folder.and_then(Path::to_str);
        let mut arguments = Arguments::default();
        for (index, &arg) in args.iter().enumerate() {
            let previous = args[..index].last().unwrap_or(&"");
            // The scratch folder has a new name each time, and the command may write there.
            let names_scratch = scratch.is_some_and(|scratch| arg.contains(scratch));
            let option = Setting::of(arg, previous);
            if names_scratch || arg.starts_with('@') || option.is_opaque() {
                return None;
            }
            arguments.is_mir |= option.name == "x";
        }
        let names_bpf = args.iter().any(|arg| regex!(r"(^|=)bpf").is_match(arg));
        let is_cacheable = |input: &Input| !(names_bpf && input.names_source_files());
        if !is_cacheable(invocation.stdin) {
            return None;
        }

        let mut seen: HashSet<PathBuf> = HashSet::new();
        for arg in args {
            let mut digests = Vec::new();
            if let Some((path, input)) = invocation.input_file
                && path == Path::new(arg)
            {
                arguments.named_files.push(Stamp::of(path));
                let is_mir = arguments.is_mir || arg.ends_with(".mir");
                // Like standard input, it counts without its comments, so an update keeps its key.
                digests.push(input.digest(is_mir).filter(|_| is_cacheable(input))?);
            } else {
                for path in possible_paths(arg, invocation.folder) {
                    if path.exists() && seen.insert(path.clone()) {
                        arguments.named_files.push(Stamp::of(&path));
                        let bytes = read_named_file(&path)?;
                        let input = Input::new(&bytes);
                        digests.push(input.exact_digest().filter(|_| is_cacheable(&input))?);
                    }
                }
            }
            let hidden = home.and_then(|home| home.hidden_in_argument(arg));
            arguments.names_home |= hidden.is_some();
            arguments
                .words
                .push((hidden.unwrap_or_else(|| arg.to_owned()), digests));
        }
        Some(arguments)
    }

    /// Makes a key depend on the arguments, and on the content of the files that they name.
    pub fn add_to(&self, key: &mut Key) {
        for (word, digests) in &self.words {
            key.add(word);
            key.add(digests.len().to_le_bytes());
            for digest in digests {
                key.add(digest.as_bytes());
            }
        }
    }
}

/// `None` for a folder, a device or a file past the limit.
fn read_named_file(path: &Path) -> Option<Vec<u8>> {
    let metadata = path.metadata().ok()?;
    if !metadata.is_file() || metadata.len() > limits::TEST_BYTES as u64 {
        return None;
    }
    std::fs::read(path).ok()
}

/// An option with its value, as far as one argument and the one before it show them.
struct Setting<'a> {
    name: &'a str,
    value: Option<&'a str>,
}

impl<'a> Setting<'a> {
    fn of(arg: &'a str, previous: &'a str) -> Self {
        let name_of = |option: &'a str| option.trim_start_matches('-');
        let awaits_value = previous.starts_with('-') && !previous.contains('=');
        let (name, value) = match arg.split_once('=') {
            // A word may be the value of the option before it, as in `-mcpu native`.
            _ if !arg.starts_with('-') && awaits_value => (name_of(previous), Some(arg)),
            _ if !arg.starts_with('-') => ("", None),
            Some((option, value)) => (name_of(option), Some(value)),
            None => (name_of(arg), None),
        };
        Setting { name, value }
    }

    /// Whether it makes the result depend on the machine or on unseen code, or writes a file.
    fn is_opaque(&self) -> bool {
        let Setting { name, value } = *self;
        let loads_plugin = name.starts_with("load");
        // `probe` asks the running kernel which instructions of BPF it has.
        let asks_machine = matches!(value, Some("native" | "probe"));
        // Which lines are comments depends on the language.
        let sets_other_language = name == "x" && value.is_some_and(|language| language != "mir");
        let names_output =
            name == "o" || name.ends_with("-output") || name.ends_with("-output-file");
        let writes_file =
            names_output && value.is_some_and(|path| !["-", "/dev/null"].contains(&path));
        loads_plugin || asks_machine || sets_other_language || writes_file
    }
}

/// Each part of an argument that could name a file, as an absolute path. Most name none.
///
/// A path can be the whole argument, follow `=` or `-I`, or stand in a list such as `pass<a;b>`.
fn possible_paths(arg: &str, folder: Option<&Path>) -> Vec<PathBuf> {
    let separators = arg.match_indices(['=', ',', '<']);
    let mut starts: Vec<usize> = separators.map(|(at, _)| at + 1).collect();
    starts.push(0);
    starts.extend(arg.find('/'));

    let mut paths = Vec::new();
    for start in starts {
        let rest = &arg[start..arg.floor_char_boundary(start + PATH_BYTES)];
        let list_item = rest.split([',', ';', '>']).next().unwrap_or(rest);
        for word in [rest, list_item] {
            // Without a folder the command runs in an empty one, where a relative path is no file.
            let is_placed = folder.is_some() || Path::new(word).is_absolute();
            if is_placed && !word.is_empty() && word != "/dev/null" {
                paths.push(folder.unwrap_or(Path::new("")).join(word));
            }
        }
    }
    paths
}
