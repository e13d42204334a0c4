//! Where the user's own work starts.

use super::repository::Repository;

pub struct StartOfWork {
    /// As the user knows it, such as `origin/main`.
    pub name: String,
    /// `None` before the first commit.
    pub commit: Option<String>,
    pub is_upstream: bool,
}

/// Where the branch left its upstream branch, or else HEAD. What upstream has gained since then
/// is not in the work tree, and so is no change of the user's.
pub fn start_of_own_work(repository: &Repository) -> StartOfWork {
    let upstream = repository.text(["rev-parse", "--abbrev-ref", "@{upstream}"]);
    if let Ok(name) = upstream
        && let Ok(commit) = repository.text(["merge-base", "HEAD", "@{upstream}"])
    {
        let commit = Some(commit);
        return StartOfWork {
            name,
            commit,
            is_upstream: true,
        };
    }
    StartOfWork {
        name: "HEAD".to_owned(),
        commit: repository.text(["rev-parse", "--verify", "HEAD"]).ok(),
        is_upstream: false,
    }
}

/// Where a branch without an upstream left `main`, if it has commits of its own.
pub fn fork_from_main(repository: &Repository) -> Option<StartOfWork> {
    let list = [
        "for-each-ref",
        "--format=%(refname)",
        "refs/heads/main",
        "refs/remotes/*/main",
    ];
    let mains = repository.text(list).ok()?;
    // Given several, git finds the nearest point that HEAD shares with any of them.
    let merge_base = ["merge-base", "HEAD"].into_iter().chain(mains.lines());
    let commit = repository.text(merge_base).ok()?;
    let head = repository.text(["rev-parse", "HEAD"]).ok()?;
    (commit != head).then(|| StartOfWork {
        name: "main".to_owned(),
        commit: Some(commit),
        is_upstream: false,
    })
}
