//! Reading inputs and writing outputs in the shapes that the AWS CLI uses.

use serde::Deserialize;
use serde_json::Value;

use crate::ApiError;

pub(crate) fn parse<'a, T: Deserialize<'a>>(input: &'a Value) -> Result<T, ApiError> {
    T::deserialize(input).map_err(|error| ApiError::validation(format!("Invalid request: {error}")))
}

/// Drops null members at any depth: AWS leaves out what is absent.
pub(crate) fn without_nulls(mut value: Value) -> Value {
    fn prune(value: &mut Value) {
        match value {
            Value::Object(members) => {
                members.retain(|_, member| !member.is_null());
                members.values_mut().for_each(prune);
            }
            Value::Array(items) => items.iter_mut().for_each(prune),
            _ => {}
        }
    }
    prune(&mut value);
    value
}

/// The page of `items` that `token` points at, and the token of the next one.
pub(crate) fn page<'a, T>(
    items: &'a [T],
    token: Option<&str>,
    size: usize,
) -> Result<(&'a [T], Option<String>), ApiError> {
    let start = match token {
        None => 0,
        Some(token) => token
            .strip_prefix("from-")
            .and_then(|offset| offset.parse::<usize>().ok())
            .ok_or_else(|| ApiError::validation("Invalid NextToken"))?
            .min(items.len()),
    };
    let end = start.saturating_add(size.max(1)).min(items.len());
    Ok((&items[start..end], (end < items.len()).then(|| format!("from-{end}"))))
}
