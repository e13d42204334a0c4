//! The words of a `UTC_ARGS:` line, read and written as LLVM's scripts do.

/// Splits as Python's `shlex.split` does. The `shlex` crate differs: it reads `#` as a comment,
/// and drops the backslash of `"\$"`, which would change a filter.
pub fn split_words(text: &str) -> Option<Vec<String>> {
    let (mut words, mut current, mut open_quote) = (Vec::new(), None::<String>, None);
    let mut chars = text.chars().peekable();
    while let Some(c) = chars.next() {
        if open_quote.is_none() && c.is_ascii_whitespace() {
            words.extend(current.take());
            continue;
        }
        let word = current.get_or_insert_default();
        match (open_quote, c) {
            (None, '"' | '\'') => open_quote = Some(c),
            (Some(quote), _) if quote == c => open_quote = None,
            (None, '\\') => word.push(chars.next()?),
            (Some('"'), '\\') => word.push(
                chars
                    .next_if(|next| matches!(next, '"' | '\\'))
                    .unwrap_or(c),
            ),
            _ => word.push(c),
        }
    }
    words.extend(current);
    open_quote.is_none().then_some(words)
}

/// Double quotes, with only the escapes that reading it back needs.
pub fn quote(text: &str) -> String {
    let mut quoted = String::from('"');
    let mut chars = text.chars().peekable();
    while let Some(c) = chars.next() {
        if c == '"' || (c == '\\' && matches!(chars.peek(), None | Some('"' | '\\'))) {
            quoted.push('\\');
        }
        quoted.push(c);
    }
    quoted + "\""
}

/// The text as one word, quoted only if it has to be.
pub fn word(text: &str) -> String {
    if text.is_empty() || text.contains([' ', '\t', '"', '\'', '\\']) {
        quote(text)
    } else {
        text.to_owned()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_quoted_filter_reads_back_as_it_was() {
        for text in [r"\$a #b", r#"say "x""#, r"ends in \", r"\\", ""] {
            assert_eq!(split_words(&quote(text)).unwrap(), [text]);
        }
    }

    #[test]
    fn an_open_quote_is_refused() {
        assert_eq!(split_words("--filter 'a"), None);
    }
}
