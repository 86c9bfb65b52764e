//! From a template's text to its tree.

use std::collections::BTreeSet;

use super::{Node, json, yaml};
use crate::RepeatedKey;

pub fn parse(text: &str, winner: RepeatedKey) -> Result<Node, String> {
    let text = text.trim_start_matches('\u{feff}');
    let document = match json::parse(text) {
        Some(document) => document,
        None => yaml::parse(text).map_err(|problem| format!("YAML not well-formed. ({problem})"))?,
    };
    let mut logical_ids = BTreeSet::new();
    for (logical_id, _) in document.get("Resources").entries() {
        if !logical_ids.insert(logical_id) {
            return Err(format!("[/Resources] duplicate key {logical_id}"));
        }
    }
    Ok(document.without_repeats(winner))
}
