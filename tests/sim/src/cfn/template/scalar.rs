//! The types that YAML 1.1 gives to scalars.

use super::Node;

/// A scalar with neither quotes nor a tag.
pub fn plain(text: &str) -> Node {
    match text {
        "" | "~" | "null" | "Null" | "NULL" => Node::Null,
        "yes" | "Yes" | "YES" | "on" | "On" | "ON" | "true" | "True" | "TRUE" => Node::Boolean(true),
        "no" | "No" | "NO" | "off" | "Off" | "OFF" | "false" | "False" | "FALSE" => Node::Boolean(false),
        _ if json_number(text).is_some() => Node::Number(text.into()),
        _ => Node::Text(text.into()),
    }
}

/// A scalar with a tag such as `!!int`, which decides its type whether or not it is quoted.
pub fn tagged(tag: &str, text: &str) -> Result<Node, String> {
    match (tag, plain(&text.to_lowercase())) {
        ("str", _) => Ok(Node::Text(text.into())),
        ("null", _) => Ok(Node::Null),
        ("bool", boolean @ Node::Boolean(_)) => Ok(boolean),
        ("int", Node::Number(_)) if !text.contains('.') => Ok(Node::Number(text.into())),
        ("float", Node::Number(_)) => Ok(Node::Number(text.into())),
        _ => Err(format!("{text} cannot be read as !!{tag}")),
    }
}

/// How JSON spells this number. None if YAML 1.1 does not take the text for a number.
pub fn json_number(text: &str) -> Option<String> {
    let sign = if text.starts_with('-') { "-" } else { "" };
    let unsigned = text.strip_prefix(['-', '+']).unwrap_or(text);
    if !unsigned.starts_with(|first: char| first.is_ascii_digit() || first == '.') {
        return None;
    }
    let digits = unsigned.replace('_', "");
    let magnitude = if digits.contains('.') { fraction(&digits)? } else { integer(&digits)?.to_string() };
    Some(format!("{sign}{magnitude}"))
}

fn integer(digits: &str) -> Option<u128> {
    let (radix, digits) = match digits.as_bytes() {
        [b'0', b'x', ..] => (16, &digits[2..]),
        [b'0', b'b', ..] => (2, &digits[2..]),
        [b'0', ..] => (8, digits),
        _ => (10, digits),
    };
    u128::from_str_radix(digits, radix).ok()
}

fn fraction(digits: &str) -> Option<String> {
    // An exponent needs its sign.
    if digits.split_once(['e', 'E']).is_some_and(|(_, exponent)| !exponent.starts_with(['-', '+'])) {
        return None;
    }
    if digits.parse::<serde_json::Number>().is_ok() {
        return Some(digits.into());
    }
    Some(serde_json::Number::from_f64(digits.parse().ok()?)?.to_string())
}
