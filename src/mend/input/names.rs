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

/// A list may hold substitutions, but the `%}` of an `%if` ends it.
fn list_after(opening: &str) -> Regex {
    let list = r#"(?:[^\s'"|\\%]|%\{[-\w:]+\}|%\w)+"#;
    let pattern = format!(r#"(?<opening>{opening})(?<list>{list})(?<closing>['"]?)"#);
    Regex::new(&pattern).expect("a valid pattern")
}

/// What takes the feature out of a line's lists.
pub fn dropping_feature(feature: &str) -> impl Fn(&str) -> String {
    let lists = list_after(opening_of(NameKind::Feature));
    let shortened = move |found: &Captures| {
        let mut items: Vec<&str> = found["list"].split(',').collect();
        items.retain(|item| item.trim_start_matches(['+', '-']) != feature);
        if items.is_empty() && found["opening"].starts_with([' ', '\t']) {
            return String::new();
        }
        format!(
            "{}{}{}",
            &found["opening"],
            items.join(","),
            &found["closing"]
        )
    };
    move |text| lists.replace_all(text, shortened).into_owned()
}

/// What gives a line's lists the new name.
pub fn renaming(kind: NameKind, old: &str, new: &str) -> impl Fn(&str) -> String {
    // A list may also be a definition's whole value, or go on from the line above.
    let elsewhere = r#"DEFINE:\s*%\{[-\w:]+\}\s*=\s*['"]?|RUN:"#;
    let lists = list_after(&format!("{}|{elsewhere}", opening_of(kind)));
    let in_item = move |item: &Captures| {
        let name = if item["name"] == *old {
            new
        } else {
            &item["name"]
        };
        format!("{}{name}", &item["sign"])
    };
    let in_list = move |found: &Captures| {
        // Passes nest, as in `machine-function(machine-cp)`.
        let items = regex!(r"(?<sign>[-+]?)(?<name>[^,()<>]+)");
        let list = items.replace_all(&found["list"], in_item);
        format!("{}{list}{}", &found["opening"], &found["closing"])
    };
    move |text| lists.replace_all(text, in_list).into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_feature_is_dropped_as_one_item_of_its_list() {
        for (before, after) in [
            ("llc -mattr=+f,+fp -O1", "llc -mattr=+fp -O1"),
            ("llc -mattr=+f,%{more}", "llc -mattr=%{more}"),
            ("llc -mattr=+f,\\", "llc -mattr=\\"),
            ("llc -mattr='-f' -O1", "llc -O1"),
            (
                r#"{ "target-features"="+f" }"#,
                r#"{ "target-features"="" }"#,
            ),
        ] {
            assert_eq!(dropping_feature("f")(before), after);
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
            let edited = renaming(kind, "f", "F")(&text.replace("NAME", "f"));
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
