//! Regular expressions that are fixed in the source.

/// A `&'static Regex`, compiled on first use. `regex!(bytes "...")` searches bytes.
macro_rules! regex {
    (bytes $pattern:expr) => {
        $crate::pattern::regex!(regex::bytes::Regex => $pattern)
    };
    ($kind:ty => $pattern:expr) => {{
        static REGEX: std::sync::LazyLock<$kind> =
            std::sync::LazyLock::new(|| <$kind>::new($pattern).expect("a valid literal"));
        &*REGEX
    }};
    ($pattern:expr) => {
        $crate::pattern::regex!(regex::Regex => $pattern)
    };
}

pub(crate) use regex;
