//! Asks lit what its config says about a folder.

use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::json;

use super::server::LitServer;

/// What `ask.py` answers.
#[derive(Serialize, Deserialize)]
pub struct LitReply {
    /// The fields of a `Suite`.
    pub suite: serde_json::Value,
    /// What lit and the config files have read or run.
    pub files: Vec<PathBuf>,
    /// The paths whose existence they have tested.
    pub looked_for: Vec<PathBuf>,
    /// The environment variables that they have looked up.
    pub variables: Vec<String>,
}

/// The reply, or why this lit gave none.
pub fn describe(lit: &mut LitServer, folder: &Path, timeout: Duration) -> Result<LitReply, String> {
    let request = json!({"describe": folder.to_string_lossy()});
    let reply: Option<LitReply> = lit.ask(&request, timeout)?;
    reply.ok_or_else(|| format!("lit cannot load it: {}", lit.complaint()))
}
