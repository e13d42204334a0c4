//! `--install-merge-driver`: writes git's config and attributes, which all work trees share.

use std::path::{Path, PathBuf};
use std::{fs, io};

use bstr::ByteSlice;

use super::{cannot_write, git_path, program};
use crate::support::diagnostic::Result;
use crate::support::git;

const SETTING: &str = "merge.llc-checks.driver";
const ATTRIBUTES: [&str; 2] = ["*.ll merge=llc-checks", "*.mir merge=llc-checks"];

/// Follows our command. If that is gone or ends in an error, git would report a conflict in a
/// file that has only our side and no markers. So git's own merge takes over.
const OR_GITS_MERGE: &str = "code=$?; test $code -le 1 && exit $code; \
    git merge-file --marker-size=%L -L ours -L base -L theirs %A %O %B || exit 1";

/// Installs the driver, and returns the path of the attributes. `flags` are shell words for it.
pub fn install(flags: &[String]) -> Result<PathBuf> {
    let path = git_path("info/attributes")?;
    // git would take a lone `%` for the start of a placeholder.
    let start = [&[program()], flags].concat().join(" ").replace('%', "%%");
    let command = format!("{start} --merge-driver %O %A %B %P -- %L %S %X %Y; {OR_GITS_MERGE}");
    let args = ["config", "--local", "--replace-all", SETTING, &command];
    git::git(Path::new("."), args)?;
    add_attributes(&path).map_err(|error| cannot_write(&path, &error))?;
    Ok(path)
}

/// Ours go first, since a later line wins and the user's own should.
fn add_attributes(path: &Path) -> io::Result<()> {
    let old = match fs::read(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Vec::new(),
        read => read?,
    };
    let mut new = Vec::new();
    for wanted in ATTRIBUTES {
        if !old.lines().any(|line| line.trim() == wanted.as_bytes()) {
            new.extend(format!("{wanted}\n").bytes());
        }
    }
    new.extend(old);
    fs::create_dir_all(path.parent().unwrap_or(path))?;
    fs::write(path, new)
}
