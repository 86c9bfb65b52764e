//! An intermediate template reads back as the user's own, but for its holds.

use std::collections::BTreeSet;

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;
use serde_json::{Value as Json, json};

use super::Template;
use super::document::{Node, NodeKind};
use super::hold::Draft;
use crate::nodegroup::Property;
use crate::plan::Hold;

/// Under YAML 1.1, which CloudFormation reads, most of these mean one thing plain and another quoted.
const PLAIN: &[&str] = &[
    "yes",
    "No",
    "on",
    "OFF",
    "y",
    "true",
    "True",
    "1.30",
    "010",
    "0x1F",
    "1_000",
    "1e3",
    "-0",
    "12:30",
    ".inf",
    "2012-10-17",
    "123456789012345678901234567890",
    "~",
    "null",
    "a b",
    "a#b",
    "a:b",
    "-a",
    "é",
    "日本語",
    "🙂",
    "it's",
];
const JSON_PLAIN: &[&str] = &["true", "false", "null", "1.30", "-0", "1e3", "1E400", "123456789012345678901234567890"];

fn any_text() -> impl Strategy<Value = String> {
    let awkward = select(&["", " ", "<<", "---", "a: b", "# c", "- d", "*e", "!f", "x\n", "\u{85}", "\u{2028}"][..]);
    let characters = prop::collection::vec(any::<char>(), 0..6).prop_map(String::from_iter);
    prop_oneof![select(PLAIN).prop_map(String::from), awkward.prop_map(String::from), characters]
}

/// Valid in both languages, with everything outside printable ASCII escaped.
fn quoted(text: &str) -> String {
    let unit = |unit: u16| match u8::try_from(unit) {
        Ok(byte @ b' '..=b'~') if !b"\"\\".contains(&byte) => char::from(byte).to_string(),
        _ => format!("\\u{unit:04x}"),
    };
    format!("\"{}\"", text.encode_utf16().map(unit).collect::<String>())
}

fn fragment(is_json: bool) -> impl Strategy<Value = String> {
    let (plain, tags) = if is_json { (JSON_PLAIN, &[""][..]) } else { (PLAIN, &["", "", "!Sub ", "!Transform "][..]) };
    let scalar = prop_oneof![select(plain).prop_map(String::from), any_text().prop_map(|text| quoted(&text))];
    scalar.prop_recursive(4, 24, 4, move |inner| {
        let list = prop::collection::vec(inner.clone(), 0..4).prop_map(|items| format!("[{}]", items.join(", ")));
        let map = prop::collection::btree_map(any_text(), (any::<bool>(), inner), 0..4).prop_map(move |entries| {
            let entries = entries.iter().rev().map(|(key, (is_plain, value))| {
                let is_plain = *is_plain && !is_json && PLAIN.contains(&key.as_str());
                format!("{}: {value}", if is_plain { key.clone() } else { quoted(key) })
            });
            format!("{{{}}}", entries.collect::<Vec<_>>().join(", "))
        });
        (select(tags), prop_oneof![list, map]).prop_map(|(tag, collection)| format!("{tag}{collection}"))
    })
}

/// JSON, YAML in braces, and block YAML.
fn template(fragment: &str, labels: &str, in_braces: bool) -> Template {
    let workers =
        format!(r#"{{"Type": "AWS::EKS::Nodegroup", "Properties": {{"Labels": {labels}, "X": {fragment}}}}}"#);
    let entries = [
        r#""Transform": ["AWS::LanguageExtensions", "Macro"]"#.to_owned(),
        format!(r#""Resources": {{"Workers": {workers}, "Fn::ForEach::Loop": ["I", ["a"], {fragment}]}}"#),
    ];
    let text = if in_braces { format!("{{{}}}", entries.join(", ")) } else { entries.join("\n") };
    Template::parse("written", &text).unwrap_or_else(|error| panic!("{error} in {text}"))
}

/// All of a document that CloudFormation can tell: order, text and quoting.
fn spelling(node: &Node) -> Json {
    match &node.kind {
        NodeKind::Null => Json::Null,
        NodeKind::Scalar(scalar) => json!({ "text": &*scalar.text, "plain": scalar.plain }),
        NodeKind::List(items) => json!({ "list": Vec::from_iter(items.iter().map(spelling)) }),
        NodeKind::Map(entries) => entries.iter().map(|(k, v)| json!([&*k.text, k.plain, spelling(v)])).collect(),
    }
}

fn read_back(draft: &Draft) -> Json {
    let text = draft.text();
    assert_eq!(draft.extension() == "json", super::json::is_json(&text), "{text}");
    spelling(&Template::parse("emitted", &text).unwrap_or_else(|error| panic!("{error} in {text}")).root)
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn what_is_emitted_parses_back(fragment in prop_oneof![fragment(true), fragment(false)], in_braces: bool) {
        let written = template(&fragment, "{}", in_braces);
        prop_assert_eq!(read_back(&Draft::of(&written)), spelling(&written.root));
    }

    #[test]
    fn json_stays_json(fragment in fragment(true)) {
        prop_assert_eq!(Draft::of(&template(&fragment, "{}", true)).extension(), "json");
    }

    #[test]
    fn a_hold_writes_its_value_quoted_and_changes_nothing_else(
        fragment in prop_oneof![fragment(true), fragment(false)],
        in_braces: bool,
        labels in prop::collection::btree_map(any_text(), any_text(), 0..4),
    ) {
        let hold = Hold { nested: vec![], logical_id: "Workers".into(), property: Property::Labels, value: json!(labels) };
        let mut draft = Draft::of(&template(&fragment, r#"{"tier": "new"}"#, in_braces));
        draft.hold(&hold, &Node::from_json(&json!(labels)), &BTreeSet::new()).unwrap();
        let entries = Vec::from_iter(labels.iter().map(|(key, value)| format!("{}: {}", quoted(key), quoted(value))));
        let expected = template(&fragment, &format!("{{{}}}", entries.join(", ")), in_braces);
        prop_assert_eq!(read_back(&draft), spelling(&expected.root));
    }
}
