//! The tokens of a JSON text, with their positions. Large templates are JSON, and the YAML parser takes several times as long.

use std::borrow::Cow;

pub enum Token<'a> {
    Start {
        is_map: bool,
    },
    End,
    Text(Cow<'a, str>),
    /// A number, `true`, `false` or `null`, as it is written.
    Literal(&'a str),
}

#[derive(Clone, Copy)]
pub struct Position {
    pub line: u32,
    /// The offset just past the token.
    pub end: usize,
}

/// Strictly so: YAML in braces may have scalars, such as `yes` or `010`, that JSON has no spelling for.
pub fn is_json(text: &str) -> bool {
    serde_json::from_str::<serde::de::IgnoredAny>(text).is_ok()
}

/// `json` has passed [`is_json`], which leaves one error: half of a surrogate pair.
pub fn tokens(json: &str) -> impl Iterator<Item = (Position, serde_json::Result<Token<'_>>)> {
    let (bytes, mut at, mut line) = (json.as_bytes(), 0, 1);
    std::iter::from_fn(move || {
        while matches!(bytes.get(at)?, b' ' | b'\t' | b'\r' | b'\n' | b',' | b':') {
            line += u32::from(bytes[at] == b'\n');
            at += 1;
        }
        let start = at;
        at += 1;
        let token = match bytes[start] {
            opening @ (b'{' | b'[') => Ok(Token::Start { is_map: opening == b'{' }),
            b'}' | b']' => Ok(Token::End),
            b'"' => {
                let mut has_escapes = false;
                while *bytes.get(at)? != b'"' {
                    has_escapes |= bytes[at] == b'\\';
                    at += 1 + usize::from(bytes[at] == b'\\');
                }
                at += 1;
                match has_escapes {
                    true => serde_json::from_str(&json[start..at]).map(|text| Token::Text(Cow::Owned(text))),
                    false => Ok(Token::Text(json[start + 1..at - 1].into())),
                }
            }
            _ => {
                at +=
                    bytes[at..].iter().take_while(|byte| byte.is_ascii_alphanumeric() || b"+-.".contains(byte)).count();
                Ok(Token::Literal(&json[start..at]))
            }
        };
        Some((Position { line, end: at }, token))
    })
}
