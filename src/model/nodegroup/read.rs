//! Reads [`Settings`] from a template's properties, which may be wrong or newer than ngplan.

use serde::Deserialize;
use serde_json::{Map, Value as Json};

use super::settings::Settings;

/// One property that [`Settings::read`] could not take.
#[derive(Clone, Debug, PartialEq)]
pub struct Unreadable {
    pub key: String,
    pub problem: String,
    /// It has a field that ngplan does not know, which may be newer than ngplan.
    pub unknown_field: bool,
}

impl Settings {
    /// Reads the properties that it can, and says what is wrong with the rest.
    pub fn read(properties: Map<String, Json>) -> (Self, Vec<Unreadable>) {
        // Nearly always all are readable, and then one pass will do.
        if let Ok(settings) = Self::deserialize(&properties)
            && unread_entry(&properties, &settings.to_json()).is_none()
        {
            return (settings, Vec::new());
        }
        let mut readable = Map::new();
        let mut unreadable = Vec::new();
        for (key, value) in properties {
            if let Some(problem) = problem_with(&key, &value) {
                unreadable.push(problem);
            } else {
                readable.insert(key, value);
            }
        }
        (Self::deserialize(Json::Object(readable)).unwrap_or_default(), unreadable)
    }
}

fn problem_with(key: &str, value: &Json) -> Option<Unreadable> {
    let alone = Json::from_iter([(key, value.clone())]);
    match Settings::deserialize(&alone) {
        Ok(settings) => {
            let path = unread_path(&alone, &settings.to_json())?;
            Some(Unreadable { key: key.into(), problem: format!("`{path}` is not known"), unknown_field: true })
        }
        Err(error) => Some(Unreadable { key: key.into(), problem: error.to_string(), unknown_field: false }),
    }
}

/// The path of the first key of `given` that did not survive being read.
fn unread_path(given: &Json, read: &Json) -> Option<String> {
    match given {
        Json::Object(entries) => unread_entry(entries, read),
        Json::Array(items) => items.iter().enumerate().find_map(|(index, item)| unread_path(item, &read[index])),
        _ => None,
    }
}

fn unread_entry(given: &Map<String, Json>, read: &Json) -> Option<String> {
    for (key, value) in given {
        if value.is_null() {
            continue;
        }
        let Some(read_value) = read.get(key) else {
            return Some(key.clone());
        };
        if let Some(path) = unread_path(value, read_value) {
            return Some(format!("{key}.{path}"));
        }
    }
    None
}
