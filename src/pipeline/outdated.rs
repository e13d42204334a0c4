//! A tool that is older than its sources would undo the checks of newer ones.

use super::outcome::Conclusion;
use super::task::{Baseline, OnOutdatedTool, Task};
use super::{Session, Site, Text, hook};
use crate::driver::tools::tools_behind_checks;

fn stopped_by(session: &Session, site: &Site, tool: &str, consequence: &str) -> Option<Conclusion> {
    let reason = || session.toolchain(site).outdated(tool, &session.driver);
    match session.settings.on_outdated_tool {
        OnOutdatedTool::Use => None,
        OnOutdatedTool::Refuse => Some(reason()?.into()),
        OnOutdatedTool::Skip => Some(hook::let_through(consequence, reason()?)),
    }
}

/// An outdated llc vouches for nothing.
pub fn before_running(session: &Session, site: &Site) -> Option<Conclusion> {
    if matches!(session.settings.task, Task::Review(Baseline::Revision)) {
        return None;
    }
    stopped_by(session, site, "llc", "no test is checked")
}

/// `ninja llc` leaves `opt` outdated every day. That only matters if the checks do not fit it.
pub fn after_running(
    session: &Session,
    site: &Site,
    text: Text,
    conclusion: &Conclusion,
) -> Option<Conclusion> {
    let (Conclusion::Changed(_) | Conclusion::Held(_) | Conclusion::StillFails(_)) = conclusion
    else {
        return None;
    };
    let tools = tools_behind_checks(text.bytes);
    tools
        .iter()
        .find_map(|tool| stopped_by(session, site, tool, "a test is not checked"))
}
