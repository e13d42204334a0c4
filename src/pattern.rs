//! Regular expressions that are fixed in the source.

/// A `&'static Regex`, compiled on first use.
macro_rules! regex {
    ($pattern:expr) => {{
        static REGEX: std::sync::LazyLock<regex::Regex> =
            std::sync::LazyLock::new(|| regex::Regex::new($pattern).expect("a valid literal"));
        &*REGEX
    }};
}
pub(crate) use regex;
