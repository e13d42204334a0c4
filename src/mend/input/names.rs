//! Edits the names of features, processors and passes on RUN lines and in attributes.

use regex::{Captures, Regex, regex};

use super::NameKind;

/// The one known name that differs only by `experimental-`, dashes or case.
pub fn only_respelling<'k>(name: &str, known: &'k [String]) -> Option<&'k str> {
    let essence = |name: &str| {
        let name = name.to_lowercase().replace("experimental-", "");
        name.replace(['-', '_'], "")
    };
    let mut alike = known.iter().filter(|it| essence(it) == essence(name));
    let first = alike.next()?;
    (first != name && alike.all(|other| other == first)).then_some(first)
}

/// What stands before a list of names of this kind.
fn opening_of(kind: NameKind) -> &'static str {
    match kind {
        NameKind::Feature => r#"\s--?mattr[= ]['"]?|"target-features"=""#,
        NameKind::Processor => r#"\s--?m(?:cpu|tune)[= ]['"]?|"(?:target|tune)-cpu"=""#,
        NameKind::Pass => r#"\s--?(?:run-pass|passes|(?:start|stop)-(?:after|before))[= ]['"]?"#,
    }
}

fn list_after(opening: &str) -> Regex {
    let list = format!(r#"(?<opening>{opening})(?<list>[^\s'"|\\%]+)(?<closing>['"]?)"#);
    Regex::new(&list).expect("a valid pattern")
}

pub fn without_feature(text: &str, feature: &str) -> String {
    let shortened = |found: &Captures| {
        let items = found["list"].split(',');
        let kept = items.filter(|item| item.trim_start_matches(['+', '-']) != feature);
        let kept = Vec::from_iter(kept).join(",");
        if kept.is_empty() && found["opening"].starts_with([' ', '\t']) {
            return String::new();
        }
        format!("{}{kept}{}", &found["opening"], &found["closing"])
    };
    let lists = list_after(opening_of(NameKind::Feature));
    lists.replace_all(text, shortened).into_owned()
}

pub fn renamed(text: &str, kind: NameKind, old: &str, new: &str) -> String {
    let in_item = |item: &Captures| {
        let name = if item["name"] == *old {
            new
        } else {
            &item["name"]
        };
        format!("{}{name}", &item["sign"])
    };
    let in_list = |found: &Captures| {
        // Passes nest, as in `machine-function(machine-cp)`.
        let items = regex!(r"(?<sign>[-+]?)(?<name>[^,()<>]+)");
        let list = items.replace_all(&found["list"], in_item);
        format!("{}{list}{}", &found["opening"], &found["closing"])
    };
    // A list may also be a definition's whole value, go on from the line above, or follow one.
    let elsewhere = r#"DEFINE:\s*%\{[-\w:]+\}\s*=\s*['"]?|RUN:|%\{[-\w:]+\},"#;
    let lists = list_after(&format!("{}|{elsewhere}", opening_of(kind)));
    lists.replace_all(text, in_list).into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_feature_is_dropped_as_one_item_of_its_list() {
        for (before, after) in [
            ("llc -mattr=+f,+fp -O1", "llc -mattr=+fp -O1"),
            ("llc -mattr='-f' -O1", "llc -O1"),
            (
                r#"{ "target-features"="+f" }"#,
                r#"{ "target-features"="" }"#,
            ),
        ] {
            assert_eq!(without_feature(before, "f"), after);
        }
    }

    #[test]
    fn a_name_is_renamed_in_the_lists_of_its_kind() {
        for (kind, text) in [
            (NameKind::Feature, "llc -mattr +f-p,-NAME -mcpu=f"),
            (NameKind::Feature, "; DEFINE: %{ext} = +m,+NAME"),
            (NameKind::Feature, "; RUN: llc -mattr=%{ext},+NAME"),
            (NameKind::Feature, "; RUN:+NAME < %s"),
            (NameKind::Processor, "%if a %{ -mcpu=NAME%} -f"),
            (NameKind::Pass, "llc -passes='function(NAME<1>),ff'"),
        ] {
            let edited = renamed(&text.replace("NAME", "f"), kind, "f", "F");
            assert_eq!(edited, text.replace("NAME", "F"));
        }
    }

    #[test]
    fn a_name_is_respelled_only_if_just_one_fits() {
        let known = ["zbb", "a-b", "ab", "machine-cp"].map(str::to_owned);
        assert_eq!(only_respelling("experimental-Zbb", &known), Some("zbb"));
        assert_eq!(only_respelling("machinecp", &known), Some("machine-cp"));
        assert_eq!(only_respelling("A_B", &known), None);
        assert_eq!(only_respelling("zbc", &known), None);
    }
}
