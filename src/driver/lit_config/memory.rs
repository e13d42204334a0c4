//! Keeps lit's reply in the cache for as long as nothing that it rests on has changed.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::ask::LitReply;
use crate::driver::cache::{Cache, Record};
use crate::driver::tools::Toolchain;
use crate::support::limits::MIB;

/// The place for one lit's reply about one folder.
pub struct Memory<'a>(Record<'a>);

#[derive(Serialize, Deserialize)]
struct RememberedReply {
    reply: LitReply,
    /// The state of the reply's files and variables when it was given.
    state: Vec<String>,
}

impl<'a> Memory<'a> {
    /// `config_files` are those in the folder and above it, so that a new one is noticed too.
    pub fn of(
        cache: &'a Cache,
        lit: &Path,
        toolchain: &Toolchain,
        config_files: &[PathBuf],
    ) -> Option<Self> {
        let mut fields = vec!["lit config".to_owned(), variable_state("LIT_OPTS")];
        fields.push(variable_state("PYTHONPATH"));
        // A config may ask llc what it is. A relink alone does not change that.
        fields.push(format!(
            "{:?} {}",
            toolchain.llc.as_ref().ok(),
            toolchain.report
        ));
        for path in config_files.iter().map(PathBuf::as_path).chain([lit]) {
            fields.push(format!("{path:?} {}", file_state(path)));
        }
        cache
            .record(fields.iter().map(String::as_bytes))
            .map(Memory)
    }

    pub fn recall(&self) -> Option<LitReply> {
        let entry: RememberedReply = serde_json::from_slice(&self.0.load()?).ok()?;
        (entry.state == state_of(&entry.reply)).then_some(entry.reply)
    }

    /// Stores the reply, and hands it back.
    pub fn remember(&self, reply: LitReply) -> LitReply {
        let state = state_of(&reply);
        let entry = RememberedReply { reply, state };
        if let Ok(json) = serde_json::to_vec(&entry) {
            self.0.store(&json);
        }
        entry.reply
    }
}

fn state_of(reply: &LitReply) -> Vec<String> {
    let files = reply.files.iter().map(|path| file_state(path));
    let variables = reply.variables.iter().map(|name| variable_state(name));
    let existing = reply
        .looked_for
        .iter()
        .map(|path| path.exists().to_string());
    files.chain(variables).chain(existing).collect()
}

/// A digest, since a value may be a secret.
fn variable_state(name: &str) -> String {
    let value = format!("{:?}", std::env::var_os(name));
    blake3::hash(value.as_bytes()).to_string()
}

/// A digest of a small file. A large one, or a folder, goes by its size and time.
fn file_state(path: &Path) -> String {
    let Ok(metadata) = path.metadata() else {
        return String::new();
    };
    if metadata.is_file()
        && metadata.len() <= MIB as u64
        && let Ok(bytes) = std::fs::read(path)
    {
        return blake3::hash(&bytes).to_string();
    }
    format!("{} {:?}", metadata.len(), metadata.modified().ok())
}
