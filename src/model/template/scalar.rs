//! A scalar as it is written, and what YAML 1.1, which CloudFormation reads, makes of it.

use std::borrow::Cow;

use super::document::Name;

#[derive(Clone, Debug)]
pub struct Scalar {
    pub text: Name,
    pub style: Style,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Style {
    /// Without quotes, so its text decides its type.
    Plain,
    /// In quotes, in a block or after a function's tag, so it is a string.
    Quoted,
    /// After a tag such as `!!int`.
    Tagged(Type),
    /// A block that ends the file without a line break, and so has none at its own end.
    UnendedBlock,
    /// One half of `!GetAtt Resource.Attribute`. CloudFormation tells that form from the list.
    Dotted,
    /// The name of a function that was written as a tag, such as `!Ref`.
    ShortForm,
    /// The name of the function that stands for the two values of a repeated key. No text has this style.
    Repeated,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Type {
    String,
    Boolean,
    Integer,
    Float,
    Null,
    /// YAML's readers disagree on it, as on `y`, `1e3` or a date. It counts as its text, but must stay without quotes.
    Disputed,
}

impl Style {
    /// `1e3` is a number in JSON, though YAML 1.1 would not take it for one.
    pub fn of_json_literal(text: &str) -> Self {
        if !is_digits(text) && type_of_plain(text) == Type::Disputed { Self::Tagged(Type::Float) } else { Self::Plain }
    }
}

impl Scalar {
    pub fn quoted(text: &str) -> Self {
        Self { text: text.into(), style: Style::Quoted }
    }

    pub fn plain(text: &str) -> Self {
        Self { text: text.into(), style: Style::Plain }
    }

    pub fn json_literal(text: &str) -> Self {
        Self { text: text.into(), style: Style::of_json_literal(text) }
    }

    pub fn value_type(&self) -> Type {
        match self.style {
            Style::Plain => type_of_plain(&self.text),
            Style::Tagged(tagged) => tagged,
            _ => Type::String,
        }
    }

    /// The text that a resource is given: `yes` is `true` and `0x10` is `16`. A float keeps its text, since
    /// `1.30` is a Kubernetes version.
    pub fn value(&self) -> Name {
        // Nearly every scalar of a large template is one of these.
        if matches!(self.style, Style::Quoted) || is_decimal(&self.text) {
            return self.text.clone();
        }
        let respelt = match self.value_type() {
            Type::Boolean => boolean(&self.text.to_ascii_lowercase()).map(|holds| holds.to_string()),
            Type::Integer => integer(&self.text).map(|number| number.to_string()),
            _ => None,
        };
        respelt.map_or_else(|| self.text.clone(), Name::from)
    }

    pub fn reads_the_same_as(&self, other: &Self) -> bool {
        if self.style == other.style && self.text == other.text {
            return true;
        }
        (self.style == Style::Dotted) == (other.style == Style::Dotted)
            && self.value_type() == other.value_type()
            && self.value() == other.value()
    }

    /// Saved plans hold digests, which have always counted a line break at the end of an unended block.
    pub fn digested_text(&self) -> Cow<'_, str> {
        match self.style {
            Style::UnendedBlock => format!("{}\n", self.text).into(),
            _ => Cow::Borrowed(&self.text),
        }
    }
}

pub fn is_null(plain: &str) -> bool {
    matches!(plain, "" | "~" | "null" | "Null" | "NULL")
}

fn type_of_plain(text: &str) -> Type {
    if boolean(text).is_some() {
        return Type::Boolean;
    }
    if matches!(text, "y" | "Y" | "n" | "N") {
        return Type::Disputed;
    }
    if !text.starts_with(|c: char| c.is_ascii_digit() || matches!(c, '+' | '-' | '.')) {
        return Type::String;
    }
    if is_decimal(text) || integer(text).is_some() {
        Type::Integer
    } else if is_float(text) {
        Type::Float
    } else if resembles_a_number_or_date(text) {
        Type::Disputed
    } else {
        Type::String
    }
}

fn boolean(text: &str) -> Option<bool> {
    match text {
        "true" | "True" | "TRUE" | "yes" | "Yes" | "YES" | "on" | "On" | "ON" => Some(true),
        "false" | "False" | "FALSE" | "no" | "No" | "NO" | "off" | "Off" | "OFF" => Some(false),
        _ => None,
    }
}

fn is_digits(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

fn is_decimal(text: &str) -> bool {
    is_digits(text) && !text.starts_with('0')
}

fn unsigned(text: &str) -> &str {
    text.strip_prefix(['+', '-']).unwrap_or(text)
}

/// YAML 1.1 has integers in bases 2, 8, 10, 16 and 60, with any number of underscores.
fn integer(text: &str) -> Option<i128> {
    let digits = unsigned(text);
    let size = if let Some(binary) = digits.strip_prefix("0b") {
        in_base(binary, 2)?
    } else if let Some(hexadecimal) = digits.strip_prefix("0x") {
        in_base(hexadecimal, 16)?
    } else if digits.starts_with('0') {
        in_base(digits, 8)?
    } else if digits.starts_with('_') {
        return None;
    } else {
        decimal_or_base_60(digits)?
    };
    Some(if text.starts_with('-') { -size } else { size })
}

fn in_base(digits: &str, base: u32) -> Option<i128> {
    if !digits.chars().all(|c| c == '_' || c.is_digit(base)) {
        return None;
    }
    i128::from_str_radix(&digits.replace('_', ""), base).ok()
}

fn decimal_or_base_60(digits: &str) -> Option<i128> {
    let mut places = digits.split(':');
    let mut total = in_base(places.next()?, 10)?;
    for place in places {
        if !is_digits(place) || place.len() > 2 || in_base(place, 10)? >= 60 {
            return None;
        }
        total = total.checked_mul(60)?.checked_add(in_base(place, 10)?)?;
    }
    Some(total)
}

/// A float of YAML 1.1 has a point, and its exponent has a sign.
fn is_float(text: &str) -> bool {
    let has_unsigned_exponent = text.split_once(['e', 'E']).is_some_and(|(_, power)| !power.starts_with(['+', '-']));
    let starts_well = text.starts_with('.') || unsigned(text).starts_with(|c: char| c.is_ascii_digit());
    starts_well && text.contains('.') && !has_unsigned_exponent && text.replace('_', "").parse::<f64>().is_ok()
}

fn resembles_a_number_or_date(text: &str) -> bool {
    let is_date = text.split_once('-').is_some_and(|(year, _)| year.len() == 4 && is_digits(year));
    let is_time = text.contains(':') && text.chars().all(|c| c.is_ascii_digit() || "+-:._".contains(c));
    let number = unsigned(text).trim_start_matches('.').replace('_', "");
    is_date || is_time || text.starts_with("0o") || number.parse::<f64>().is_ok()
}
