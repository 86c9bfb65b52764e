//! Reading and evaluating templates. In evaluation every scalar is text, as CloudFormation hands it to handlers.

mod document;
mod evaluate;
mod for_each;
mod json;
mod json_string;
mod node;
mod scalar;
mod spelling;
mod yaml;

pub(super) use document::parse;
pub(super) use evaluate::{Evaluator, Read, UNKNOWN, is_unknown, replace_references};
pub(super) use for_each::expand_loops;
pub(super) use node::Node;
use serde_json::Value;
pub(super) use spelling::Edit;

/// The members of an object; none for anything else.
pub(super) fn members(value: &Value) -> impl Iterator<Item = (&String, &Value)> {
    value.as_object().into_iter().flatten()
}

/// The texts in a list, or a lone text.
pub(super) fn texts(value: &Value) -> impl Iterator<Item = &str> {
    value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice).iter().filter_map(Value::as_str)
}
