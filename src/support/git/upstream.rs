//! Where the user's own work starts.

use super::repository::Repository;

pub struct StartOfWork {
    /// As the user knows it, such as `origin/main`.
    pub name: String,
    /// `None` before the first commit.
    pub commit: Option<String>,
}

/// Where the branch left its upstream branch, or else HEAD. What upstream has gained since then
/// is not in the work tree, and so is no change of the user's.
pub fn start_of_own_work(repository: &Repository) -> StartOfWork {
    let upstream = repository.text(["rev-parse", "--abbrev-ref", "@{upstream}"]);
    if let Ok(name) = upstream
        && let Ok(commit) = repository.text(["merge-base", "HEAD", "@{upstream}"])
    {
        let commit = Some(commit);
        return StartOfWork { name, commit };
    }
    StartOfWork {
        name: "HEAD".to_owned(),
        commit: repository.text(["rev-parse", "--verify", "HEAD"]).ok(),
    }
}
