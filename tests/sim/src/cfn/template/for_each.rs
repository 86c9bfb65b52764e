//! `Fn::ForEach`, as the AWS::LanguageExtensions transform expands it.

use serde_json::{Map, Value};

use super::{Evaluator, members, texts};

pub fn expand_loops(value: &Value, evaluator: &mut Evaluator) -> Result<Value, String> {
    match value {
        Value::Array(items) => items.iter().map(|item| expand_loops(item, evaluator)).collect(),
        Value::Object(object) => {
            let mut expanded = Map::new();
            for (key, member) in object {
                if !key.starts_with("Fn::ForEach::") {
                    expanded.insert(key.clone(), expand_loops(member, evaluator)?);
                    continue;
                }
                let identifier = member[0].as_str().ok_or_else(|| format!("{key} layout is incorrect"))?;
                for item in texts(&evaluator.evaluate(&member[1])?) {
                    let body = expand_loops(&bind(&member[2], identifier, item), evaluator)?;
                    expanded.extend(members(&body).map(|(key, value)| (key.clone(), value.clone())));
                }
            }
            Ok(expanded.into())
        }
        scalar => Ok(scalar.clone()),
    }
}

/// Puts `item` wherever a key, a `Ref` or an `Fn::Sub` names the loop's identifier.
fn bind(value: &Value, identifier: &str, item: &str) -> Value {
    let fill = |text: &str| {
        let alphanumeric: String = item.chars().filter(char::is_ascii_alphanumeric).collect();
        text.replace(&format!("${{{identifier}}}"), item).replace(&format!("&{{{identifier}}}"), &alphanumeric)
    };
    match value {
        Value::Object(_) if value["Ref"] == identifier => item.into(),
        Value::Object(object) => {
            let member = |(key, member): (&String, &Value)| {
                let mut member = bind(member, identifier, item);
                if key == "Fn::Sub" {
                    let pattern = if member.is_array() { member.get_mut(0) } else { Some(&mut member) };
                    if let Some(Value::String(pattern)) = pattern {
                        *pattern = fill(pattern);
                    }
                }
                (fill(key), member)
            };
            object.iter().map(member).collect()
        }
        Value::Array(items) => items.iter().map(|it| bind(it, identifier, item)).collect(),
        scalar => scalar.clone(),
    }
}
