//! The commands that lit brings along, so that RUN lines work on Windows too, which lacks them.

use std::ffi::OsString;
use std::io::{self, Read};
use std::path::Path;

use super::process::{Ending, Finished, Route};
use crate::support::limits;

/// A command's words: the letters of its leading options, and the rest.
struct Operands<'a> {
    letters: String,
    operands: &'a [OsString],
}

impl<'a> Operands<'a> {
    /// `None` if there is an option outside `known`, which is left to the system's program.
    fn of(args: &'a [OsString], known: &str) -> Option<Self> {
        let is_option = |arg: &OsString| arg.as_encoded_bytes().starts_with(b"-");
        let (options, operands) = args.split_at(args.iter().take_while(|a| is_option(a)).count());
        let mut letters = String::new();
        for option in options {
            letters.push_str(
                option
                    .to_str()?
                    .strip_prefix('-')
                    .filter(|rest| !rest.is_empty())?,
            );
        }
        let is_known = letters.chars().all(|letter| known.contains(letter));
        (is_known && !operands.iter().any(is_option)).then_some(Operands { letters, operands })
    }

    fn has(&self, letter: char) -> bool {
        self.letters.contains(letter)
    }
}

/// Does a command's work in a folder, and gives its standard output.
type BuiltIn = fn(&Operands, &Path) -> io::Result<Vec<u8>>;

/// The error with the file that it is about.
fn about(path: &Path, error: io::Error) -> io::Error {
    io::Error::other(format!("{}: {error}", path.display()))
}

fn make_folders(words: &Operands, folder: &Path) -> io::Result<Vec<u8>> {
    for path in words.operands.iter().map(|operand| folder.join(operand)) {
        let made = std::fs::DirBuilder::new()
            .recursive(words.has('p'))
            .create(&path);
        made.map_err(|error| about(&path, error))?;
    }
    Ok(Vec::new())
}

fn remove(words: &Operands, folder: &Path) -> io::Result<Vec<u8>> {
    for path in words.operands.iter().map(|operand| folder.join(operand)) {
        let is_folder = path
            .symlink_metadata()
            .is_ok_and(|metadata| metadata.is_dir());
        let removed = if is_folder && (words.has('r') || words.has('R')) {
            std::fs::remove_dir_all(&path)
        } else {
            std::fs::remove_file(&path)
        };
        match removed {
            Err(error) if error.kind() == io::ErrorKind::NotFound && words.has('f') => {}
            removed => removed.map_err(|error| about(&path, error))?,
        }
    }
    Ok(Vec::new())
}

fn concatenate(words: &Operands, folder: &Path) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    for path in words.operands.iter().map(|operand| folder.join(operand)) {
        let room = (limits::OUTPUT_BYTES - bytes.len()) as u64;
        let read =
            std::fs::File::open(&path).and_then(|file| file.take(room).read_to_end(&mut bytes));
        read.map_err(|error| about(&path, error))?;
    }
    Ok(bytes)
}

/// Runs `mkdir`, `rm` or `cat` in `folder`. `None` for any other command, or an unusual option.
pub fn run(program: &str, args: &[OsString], folder: &Path) -> Option<Finished> {
    let (known, action): (&str, BuiltIn) = match program {
        "mkdir" => ("p", make_folders),
        "rm" => ("rRf", remove),
        "cat" => ("", concatenate),
        _ => return None,
    };
    let words = Operands::of(args, known).filter(|words| !words.operands.is_empty())?;
    let (exit, stdout, stderr) = match action(&words, folder) {
        Ok(bytes) if bytes.len() == limits::OUTPUT_BYTES => (Ending::TooMuchOutput, vec![], vec![]),
        Ok(bytes) => (Ending::Code(0), bytes, vec![]),
        Err(error) => (
            Ending::Code(1),
            vec![],
            format!("{program}: {error}\n").into_bytes(),
        ),
    };
    // No process started, so it does not change how the producer's route is told.
    Some(Finished {
        exit,
        stdout,
        stderr,
        route: Route::Cached,
    })
}
