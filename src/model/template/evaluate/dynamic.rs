//! What CloudFormation reads from SSM and Secrets Manager while it deploys.

use std::cell::RefCell;
use std::collections::BTreeSet;

use super::{Scope, Side};
use crate::model::plan::StackId;
use crate::model::template::document::Scalar;
use crate::model::template::value::{Function, Step, Symbol, Value};

const OPENING: &str = "{{resolve:";
const CLOSING: &str = "}}";
const SSM_OPENING: &str = "{{resolve:ssm:";
/// SSM passes these names on to Secrets Manager.
const SECRET_NAMES: &str = "/aws/reference/secretsmanager/";

/// The SSM parameters that evaluation has asked for, each with its root stack.
pub(super) type SsmNames = RefCell<BTreeSet<(StackId, String)>>;

impl Side<'_> {
    /// The SSM parameters that this side's resources and outputs use, as far as their names are known.
    pub fn ssm_names(&self) -> BTreeSet<(StackId, String)> {
        for scope in self.scopes() {
            for resource in scope.resources() {
                resource.properties();
            }
            for output in scope.outputs() {
                output.value();
            }
        }
        self.ssm_names.borrow().clone()
    }
}

impl Scope<'_> {
    /// Puts in the values of the `{{resolve:...}}` references in a text.
    pub(super) fn with_dynamic_references(self, value: Value) -> Value {
        let texts = || value.pieces().iter().filter_map(Value::as_text);
        if !texts().any(|text| text.contains(OPENING)) {
            return value;
        }
        if texts().any(|text| has_open_reference(text)) {
            return self.with_open_reference(value);
        }
        let mut pieces = Vec::new();
        for piece in value.pieces() {
            match piece.as_text() {
                Some(text) => self.resolve_references(text, &value, &mut pieces),
                None => pieces.push(piece.clone()),
            }
        }
        let line = value.origin.place.as_ref().map_or(1, |place| place.line);
        let mut resolved = self.concat(pieces.into_iter(), line).derived_from(&value);
        // A hold can repeat a reference to a secret. One to SSM may have moved on, so that is held at its value.
        if let Some(text) = value.shown().filter(|text| !text.contains(SSM_OPENING)) {
            resolved = resolved.written_as(&Scalar::quoted(&text));
        }
        resolved
    }

    /// A reference that does not end in the text where it starts.
    fn with_open_reference(self, value: Value) -> Value {
        if value.known {
            // An `Fn::Join` around this text may bring the rest.
            return value;
        }
        let mut texts = value.pieces().iter().filter_map(Value::as_text);
        if texts.any(|text| text.matches(OPENING).count() > text.matches(SSM_OPENING).count()) {
            return Value::call("Resolve", vec![value]).into_secret();
        }
        self.read_at_deployment(unread(value))
    }

    fn resolve_references(self, mut text: &str, whole: &Value, pieces: &mut Vec<Value>) {
        while let Some((before, rest)) = text.split_once(OPENING)
            && let Some((reference, after)) = rest.split_once(CLOSING)
        {
            pieces.push(Value::text(before));
            pieces.push(match reference.strip_prefix("ssm:") {
                Some(name) => self.ssm_reference(Value::text(name).derived_from(whole)),
                None => Value::call("Resolve", vec![Value::text(reference)]).into_secret(),
            });
            text = after;
        }
        pieces.push(Value::text(text));
    }

    fn ssm_reference(self, name: Value) -> Value {
        let mut value = self.ssm_value(name);
        if value.known && self.side.previous.is_some() {
            value.from_ssm_reference = true;
            // The name may be part of user data, so the step does not give it.
            value = value.after_steps(&[Step::says("a value is read from SSM")]);
        }
        value
    }

    /// The value of an SSM parameter. On the deployed side, that is what it was at the last deployment.
    pub(super) fn ssm_value(self, name: Value) -> Value {
        let Some(key) = name.shown() else { return self.read_at_deployment(unread(name)) };
        if key.starts_with(SECRET_NAMES) {
            return Value::call("Resolve", vec![name]).into_secret();
        }
        let is_pinned = names_a_version(&key);
        if self.side.app.deployed && !is_pinned {
            return unread(name);
        }
        self.side.ssm_names.borrow_mut().insert((self.stack().root.clone(), key));
        match self.ssm_value_now(&name) {
            Some(value) => value,
            None if is_pinned => Value::call("Resolve", vec![name.clone()]).derived_from(&name),
            None => self.read_at_deployment(unread(name)),
        }
    }

    pub(super) fn ssm_value_now(self, name: &Value) -> Option<Value> {
        let values = &self.side.previous.unwrap_or(self.side).app.ssm;
        let value = values.get(&(self.stack().root.clone(), name.shown()?))?;
        Some(Value::text(value.as_str()).derived_from(name))
    }

    /// A value that CloudFormation reads again at every deployment may differ from the deployed one.
    pub(super) fn read_at_deployment(self, value: Value) -> Value {
        if !self.side.previous.is_some_and(|previous| previous.app.deployed) {
            return value;
        }
        // The text around a dynamic reference may be user data, so the label does not quote it.
        let label = format!("a value read at deployment ({:08x})", value.identity() as u32);
        let cause = vec![Step::says("CloudFormation reads a value from SSM or another stack again")];
        Value::moved(label, false, cause).derived_from(&value)
    }
}

fn unread(name: Value) -> Value {
    Value::symbol(Symbol::Call(Function::Ssm, vec![name.clone()])).derived_from(&name)
}

fn has_open_reference(text: &str) -> bool {
    text.rsplit_once(OPENING).is_some_and(|(_, last)| !last.contains(CLOSING))
}

fn names_a_version(name: &str) -> bool {
    name.rsplit_once(':').is_some_and(|(_, version)| version.parse::<u32>().is_ok())
}
