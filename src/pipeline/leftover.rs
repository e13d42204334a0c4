//! Why a test still fails, in words that let equal causes be counted once.

use std::collections::HashSet;

use regex::regex;

use super::evidence::InputRepair;
use super::outcome::Conclusion;
use crate::driver::failure::{self, Failure, is_ignored_request};
use crate::driver::process::Ending;
use crate::mend::{CheckOwners, Code, Reason, Refusal};
use crate::plan::scope::FunctionChoice;
use crate::plan::test::Test;
use crate::support::diagnostic::Diagnostic;
use crate::support::ids::LineId;
use crate::testfile::check_line::CheckLine;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Cause {
    RejectsInput,
    Crashes,
    /// llc ignores a processor, feature or ABI of the RUN line.
    IgnoredRequest,
    /// A command under `not` succeeds.
    ErrorGone,
    /// A `-NOT` matches.
    ForbiddenText,
    Ambiguous,
    NoRepair,
    /// The checks are those of a script that is not at hand.
    OtherScript,
    /// The test passes although its `XFAIL:` holds.
    UnexpectedPass,
    NotJudged,
    /// The failing checks are of a function that was not named, or was declined.
    NotChosen,
    Other,
    /// There is a change for it, which the user has to accept.
    Held,
}

/// Why a test still fails, and we cannot mend it.
#[derive(Clone)]
pub struct Leftover {
    pub cause: Cause,
    /// What equal causes share, such as llc's error without its place.
    pub gist: String,
    pub message: Diagnostic,
    /// For a check, the line of output that comes nearest to it.
    pub nearest: Option<String>,
    /// The text of the check that fails.
    pub check: Option<String>,
    /// What llc now prints for the function of that check.
    pub code: Code,
    pub input_repair: Option<InputRepair>,
}

fn leftover(cause: Cause, gist: impl Into<String>, message: Diagnostic) -> Leftover {
    Leftover {
        cause,
        gist: gist.into(),
        message,
        nearest: None,
        check: None,
        code: Code::default(),
        input_repair: None,
    }
}

/// A leftover whose message says it all.
pub fn plain(cause: Cause, message: Diagnostic) -> Leftover {
    leftover(cause, message.message.clone(), message)
}

/// For `--mend`, a step that ends in an error or a skip leaves the test to a person.
pub fn instead_of(conclusion: &Conclusion, cause: Cause) -> Leftover {
    let reason = conclusion
        .messages()
        .last()
        .expect("a step says why it stops");
    plain(cause, reason.clone().into_error())
}

/// A tool's error without the places and names that differ from test to test.
pub fn gist_of(said: &[String]) -> Option<String> {
    let error = regex!(
        r"(?:.*error:|ERROR:|(Assertion .*)|(Unknown command line argument .*?)\.  Try.*)(.*)"
    );
    let found = said.iter().find_map(|line| error.captures(line))?;
    let text = found.iter().skip(1).flatten().next()?.as_str().trim();
    let text = failure::reason_of_verifier(said).unwrap_or(text);
    let particular = regex!(
        r"(?x) ^\S+:[0-9]+:[0-9]+:\x20 | in\ function\ \S+\ .*?:\x20 | ^'?(<stdin>|\S*/\S+?)'?:\x20
             | [%@][-\w.$]+ | 0x[0-9a-f]+ | (\B/|\b[A-Z]:\\)[-\w./\\+]+"
    );
    let general = |found: &regex::Captures| if found[0].ends_with(' ') { "" } else { "…" };
    Some(particular.replace_all(text, general).into_owned())
}

/// llc says `text`: it goes on without something that the RUN line asks for.
pub fn ignoring(text: &str, line: LineId) -> Leftover {
    let help = "correct the name; mending the checks would turn off what the test is for";
    let message = Diagnostic::error(format!("llc says: {text}"))
        .at(line)
        .help(help);
    leftover(Cause::IgnoredRequest, text, message)
}

/// A command that did not end as its RUN line expects.
pub fn of_command(failure: &Failure, line: LineId) -> Leftover {
    if let Some(text) = failure.tail.iter().find(|text| is_ignored_request(text)) {
        return ignoring(text, line);
    }
    let summary = failure.summary();
    let is_llc = failure.program.starts_with("llc");
    let cause = match failure.exit {
        Ending::Code(0) => Cause::ErrorGone,
        Ending::Code(_) if is_llc => Cause::RejectsInput,
        Ending::Crashed(_) if is_llc => Cause::Crashes,
        _ => Cause::Other,
    };
    // Some errors, such as an unknown pass, are one line without the word `error`.
    let only_line = || Some(failure.tail.first()?.clone()).filter(|_| failure.tail.len() == 1);
    let said = gist_of(&failure.tail).or_else(only_line);
    let said = said.filter(|_| cause != Cause::ErrorGone);
    let message = Diagnostic::error(&summary).at(line).details(&failure.tail);
    leftover(cause, said.unwrap_or(summary), message)
}

/// FileCheck's own complaint, where no repair has been tried.
pub fn of_complaint(complaint: &Diagnostic) -> Leftover {
    let says = |text: &str| complaint.details.iter().any(|line| line.contains(text));
    let (cause, gist) = if says("excluded string found") {
        (Cause::ForbiddenText, "a -NOT check matches")
    } else if says("no check strings found") {
        (
            Cause::NoRepair,
            "a prefix of the RUN line is left without checks",
        )
    } else {
        (Cause::NoRepair, "a check does not match")
    };
    let message = Diagnostic {
        message: gist.to_owned(),
        help: None,
        ..complaint.clone()
    };
    // FileCheck quotes the line of output below each of its notes.
    let mut lines = complaint.details.windows(2);
    let nearest = lines
        .rfind(|pair| pair[0].starts_with("<stdin>:"))
        .map(|pair| pair[1].trim().to_owned());
    Leftover {
        nearest,
        ..leftover(cause, gist, message)
    }
}

/// If FileCheck does not get as far as matching, no repair of a check can help.
pub fn of_unusable_file_check(test: &Test, complaint: &Diagnostic) -> Option<Leftover> {
    let prefixes: HashSet<&str> = test.all_prefixes().collect();
    let has_check = |text| CheckLine::find(text, |word| prefixes.contains(word)).is_some();
    let reads_only_the_test = test.plan.file_checks().all(|it| it.check_file.is_some());
    let misuse = regex!(
        r"Unknown command line argument '[^']*'|Too many positional.*|for the \S+ option: .*"
    );
    // Further down, FileCheck quotes checks and llc's output.
    let own_words = complaint.details.first();
    let finds_no_check = own_words.is_some_and(|it| it.contains("no check strings found"));
    let (gist, help) = if let Some(said) = own_words.and_then(|it| misuse.find(it)) {
        (
            format!("FileCheck says: {}", said.as_str()),
            "correct FileCheck's options",
        )
    } else if finds_no_check
        && reads_only_the_test
        && !test.source.texts(test.source.all()).any(has_check)
    {
        (
            "the test has no checks yet".to_owned(),
            "write them, or generate them: name the test without --mend",
        )
    } else {
        return None;
    };
    let message = Diagnostic {
        message: gist,
        ..complaint.clone()
    };
    Some(plain(Cause::Other, message.help(help)))
}

pub fn of_refusal(refusal: Refusal) -> Leftover {
    let (cause, gist) = match refusal.reason {
        Reason::NotMatches => (Cause::ForbiddenText, "a -NOT check matches"),
        Reason::Ambiguous => (
            Cause::Ambiguous,
            "a check fails, and two repairs are about as likely",
        ),
        Reason::RunLinesDisagree => (Cause::Ambiguous, "RUN lines that share a check now differ"),
        Reason::NoPlacement => (Cause::NoRepair, "no line of the output is like the check"),
        Reason::TooDifferent => (Cause::NoRepair, "the nearest line is too unlike the check"),
        Reason::OtherInstruction => (Cause::NoRepair, "the nearest line is another instruction"),
        Reason::StaleNot => (
            Cause::NoRepair,
            "a -NOT check would no longer forbid anything",
        ),
        Reason::OrderMatters => (Cause::NoRepair, "the lines have changed their order"),
        Reason::LabelMissing => (Cause::NoRepair, "a -LABEL is not in the output"),
        Reason::DisguisedRewrite => (
            Cause::NoRepair,
            "a checked line was replaced by a different one",
        ),
        Reason::TooLarge => (Cause::NoRepair, "the search for a repair took too long"),
        Reason::NoChecks => (Cause::NoRepair, "a RUN line has no checks"),
        Reason::Unreadable => (Cause::NoRepair, "a check cannot be read"),
        Reason::AllChecksMatch => (Cause::Other, "FileCheck fails although each check matches"),
    };
    let run_line = format!("under the RUN line at line {}", refusal.run_line.number());
    let message = Diagnostic::error(refusal.message)
        .at(refusal.line)
        .details([run_line]);
    Leftover {
        nearest: refusal.nearest,
        ..leftover(cause, gist, message)
    }
}

/// A complaint about a function that this run leaves as it is, which is no fault of new checks.
pub fn of_function_not_chosen(
    test: &Test,
    chosen: &FunctionChoice,
    complaint: &Diagnostic,
) -> Option<Leftover> {
    let line = complaint.line.filter(|_| !chosen.is_all())?;
    let (line, owners) = (LineId::from_number(line), CheckOwners::of(test));
    let function = owners.function_at(line);
    if chosen.includes(function) {
        return None;
    }
    let message = match function {
        Some(name) => format!("the test still fails, since `{name}` keeps its old checks"),
        None => "the test still fails, since the checks outside its functions are kept".to_owned(),
    };
    let help = "fix the code, or take that function too";
    Some(plain(
        Cause::NotChosen,
        Diagnostic::error(message).at(line).help(help),
    ))
}

pub fn under_lit(code: &str, output: &str) -> Leftover {
    let said = failure::tail(output.as_bytes());
    let message = Diagnostic::error(format!("lit reports {code}")).details(said);
    plain(Cause::Other, message.help("run lit with -v on the test"))
}

pub fn unexpected_pass() -> Leftover {
    let message = Diagnostic::error("the test passes although it is marked XFAIL");
    plain(
        Cause::UnexpectedPass,
        message.help("remove the `XFAIL:` line"),
    )
}

pub fn no_run_line() -> Leftover {
    plain(
        Cause::Other,
        Diagnostic::error("the test has no RUN line").at(LineId::FIRST),
    )
}

pub fn not_judged(error: Diagnostic) -> Leftover {
    plain(Cause::NotJudged, error)
}

pub fn needs_lit(cause: &str) -> Leftover {
    let error = Diagnostic::error(format!("only lit can judge these RUN lines, but {cause}"));
    not_judged(error.help("build llvm-lit, or put lit on PATH"))
}

pub fn without_lit_config(cause: &str) -> Leftover {
    let error = Diagnostic::error(format!("the verdict needs lit's config, but {cause}"));
    not_judged(error.help("build what lit needs, as with `ninja FileCheck count not llvm-config`"))
}
