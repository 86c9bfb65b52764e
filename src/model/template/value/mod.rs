//! A resolved value, which may be partly symbolic, with where it came from.

mod cause;
mod shown;
mod written;

use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::rc::Rc;

use serde_json::Value as Json;

use super::app::ResourceKey;
use super::document::{Name, Node, NodeKind, Scalar};
use crate::model::input::{InputError, NODE_BYTES};
pub use cause::{Movement, Place, Step};

#[derive(Clone, Debug)]
pub struct Value {
    pub data: Data,
    /// Equal for equal data, whatever the origin. It keeps comparison linear where values share parts.
    identity: u64,
    pub bytes: usize,
    /// No part is symbolic.
    pub known: bool,
    /// Made from a NoEcho parameter, or from a reference to a secret.
    pub secret: bool,
    /// Made from `Fn::GetStackOutput`, so a deployed stack may have read an older value.
    pub may_lag: bool,
    /// Made from the present value of a `{{resolve:ssm:}}` reference.
    pub from_ssm_reference: bool,
    pub origin: Origin,
}

#[derive(Clone, Debug)]
pub enum Data {
    Absent,
    Text(Name),
    List(Rc<[Value]>),
    /// Absent entries are kept for their origin, and count as not there.
    Map(Rc<BTreeMap<Name, Value>>),
    Symbol(Rc<Symbol>),
}

#[derive(Debug)]
pub enum Symbol {
    /// Something outside the template, such as `parameter Env`.
    Input(String),
    /// `Ref` or an attribute. `distinct` says that no other resource has the same value.
    Attribute {
        resource: ResourceKey,
        attribute: Option<Name>,
        distinct: bool,
    },
    /// A value that the deployment itself changes, or may change.
    Moved {
        label: String,
        movement: Movement,
    },
    Call(Function, Vec<Value>),
    /// A mistake in the template. It matters only if a nodegroup reads it.
    Invalid(InputError),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Function {
    /// Condition, then the two branches.
    If,
    Concat,
    Base64,
    /// The value of the SSM parameter with this name, which was not read.
    Ssm,
    /// A deployed text, or a value chosen by one, that was something like this. GetTemplate does not tell which
    /// characters outside ASCII a text had.
    Damaged,
    Other(Name),
}

#[derive(Clone, Debug, Default)]
pub struct Origin {
    pub place: Option<Place>,
    /// The changed inputs that it was made from.
    pub trail: Option<Rc<[Step]>>,
    /// The resource that it is the `Ref` or an attribute of.
    pub attribute_of: Option<Rc<(ResourceKey, Option<Name>)>>,
    /// The scalar that it was read from, whose spelling gives it its type. A computed text has none, and is a string.
    pub written: Option<Scalar>,
}

impl Value {
    fn new(data: Data) -> Self {
        let mut hasher = DefaultHasher::new();
        std::mem::discriminant(&data).hash(&mut hasher);
        let mut bytes = NODE_BYTES;
        match &data {
            Data::Text(text) => {
                text.hash(&mut hasher);
                bytes += text.len();
            }
            Data::Map(map) => map.iter().filter(|(_, v)| !v.is_absent()).for_each(|(key, _)| {
                key.hash(&mut hasher);
                bytes += key.len();
            }),
            Data::Symbol(symbol) => match &**symbol {
                Symbol::Input(label) => (0, label).hash(&mut hasher),
                Symbol::Attribute { resource, attribute, .. } => (1, resource, attribute).hash(&mut hasher),
                Symbol::Moved { label, .. } => (2, label).hash(&mut hasher),
                Symbol::Call(function, _) => (3, function).hash(&mut hasher),
                Symbol::Invalid(error) => (4, &error.problem).hash(&mut hasher),
            },
            Data::Absent | Data::List(_) => {}
        }
        let (mut known, mut secret) = (!matches!(data, Data::Symbol(_)), false);
        let (mut may_lag, mut from_ssm_reference) = (false, false);
        for part in data.parts() {
            part.identity.hash(&mut hasher);
            bytes = bytes.saturating_add(part.bytes);
            known &= part.known;
            secret |= part.secret;
            may_lag |= part.may_lag;
            from_ssm_reference |= part.from_ssm_reference;
        }
        let (identity, origin) = (hasher.finish(), Origin::default());
        Self { data, identity, bytes, known, secret, may_lag, from_ssm_reference, origin }
    }

    pub fn absent() -> Self {
        // Every lookup that misses makes one, so it is not hashed.
        Self {
            data: Data::Absent,
            identity: 0,
            bytes: NODE_BYTES,
            known: true,
            secret: false,
            may_lag: false,
            from_ssm_reference: false,
            origin: Origin::default(),
        }
    }

    pub fn text(text: impl Into<Name>) -> Self {
        Self::new(Data::Text(text.into()))
    }

    pub fn boolean(holds: bool) -> Self {
        Self::text(if holds { "true" } else { "false" })
    }

    pub fn list(items: impl IntoIterator<Item = Value>) -> Self {
        Self::new(Data::List(items.into_iter().filter(|item| !item.is_absent()).collect()))
    }

    pub fn map(entries: impl IntoIterator<Item = (Name, Value)>) -> Self {
        Self::new(Data::Map(Rc::new(entries.into_iter().collect())))
    }

    pub fn symbol(symbol: Symbol) -> Self {
        Self::new(Data::Symbol(Rc::new(symbol)))
    }

    pub fn input(label: impl Into<String>) -> Self {
        Self::symbol(Symbol::Input(label.into()))
    }

    pub fn call(name: &str, arguments: Vec<Value>) -> Self {
        Self::symbol(Symbol::Call(Function::Other(name.into()), arguments))
    }

    /// One of two values, by a condition that is not known.
    pub fn choice(condition: Value, then: Value, otherwise: Value) -> Self {
        if then.same(&otherwise) {
            return then;
        }
        Self::symbol(Symbol::Call(Function::If, vec![condition, then, otherwise]))
    }

    /// A document without intrinsic functions. `scalar` says what each text stands for.
    pub fn from_node(node: &Node, scalar: &impl Fn(&Name) -> Value) -> Self {
        match &node.kind {
            NodeKind::Null => Self::absent(),
            NodeKind::Scalar(leaf) => scalar(&leaf.text).written_as(leaf),
            NodeKind::List(items) => Self::list(items.iter().map(|item| Self::from_node(item, scalar))),
            NodeKind::Map(map) => Self::map(map.iter().map(|(k, v)| (k.text.clone(), Self::from_node(v, scalar)))),
        }
    }

    pub fn literal(json: &Json) -> Self {
        Self::from_node(&Node::from_json(json), &|text| Self::text(text.clone()))
    }

    pub fn same(&self, other: &Value) -> bool {
        self.identity == other.identity
    }

    pub fn identity(&self) -> u64 {
        self.identity
    }

    pub fn is_absent(&self) -> bool {
        matches!(self.data, Data::Absent)
    }

    pub fn may_be_absent(&self) -> bool {
        self.is_absent() || self.as_choice().is_some_and(|(_, a, b)| a.may_be_absent() || b.may_be_absent())
    }

    /// Known, and fit to be shown and saved.
    pub fn is_literal(&self) -> bool {
        self.known && !self.secret
    }

    pub fn as_text(&self) -> Option<&Name> {
        match &self.data {
            Data::Text(text) => Some(text),
            _ => None,
        }
    }

    /// The text, if it may be shown.
    pub fn shown(&self) -> Option<String> {
        self.as_text().filter(|_| !self.secret).map(ToString::to_string)
    }

    pub fn as_bool(&self) -> Option<bool> {
        self.as_text()?.to_ascii_lowercase().parse().ok()
    }

    pub fn as_list(&self) -> Option<&[Value]> {
        match &self.data {
            Data::List(items) => Some(items),
            _ => None,
        }
    }

    pub fn as_symbol(&self) -> Option<&Symbol> {
        match &self.data {
            Data::Symbol(symbol) => Some(symbol),
            _ => None,
        }
    }

    pub fn as_choice(&self) -> Option<(&Value, &Value, &Value)> {
        match self.as_symbol()? {
            Symbol::Call(Function::If, parts) => Some((parts.first()?, parts.get(1)?, parts.get(2)?)),
            _ => None,
        }
    }

    /// The entries of a map, and of both branches of a choice between maps.
    pub fn keys(&self) -> Vec<Name> {
        match (&self.data, self.as_choice()) {
            (Data::Map(map), _) => map.iter().filter(|(_, v)| !v.is_absent()).map(|(key, _)| key.clone()).collect(),
            (_, Some((_, then, otherwise))) => [then.keys(), otherwise.keys()].concat(),
            _ => Vec::new(),
        }
    }

    pub fn field(&self, name: &str) -> Value {
        let field = match (&self.data, self.as_choice()) {
            (Data::Map(map), _) => map.get(name).cloned().unwrap_or_else(Self::absent),
            (_, Some((condition, a, b))) => Self::choice(condition.clone(), a.field(name), b.field(name)),
            (Data::Symbol(_), _) => Self::call(name, vec![self.clone()]),
            _ => Self::absent(),
        };
        field.or_place(&self.origin.place).after_steps(self.trail())
    }

    /// A field by its dotted path.
    pub fn at(&self, path: &str) -> Value {
        path.split('.').fold(self.clone(), |value, name| value.field(name))
    }

    /// This map with the field at a dotted path set.
    pub fn with(&self, path: &str, value: Value) -> Value {
        let (name, value) = match path.split_once('.') {
            Some((name, below)) => (name, self.field(name).with(below, value)),
            None => (path, value),
        };
        let mut entries = match &self.data {
            Data::Map(map) => (**map).clone(),
            _ => self.keys().into_iter().map(|key| (key.clone(), self.field(&key))).collect(),
        };
        entries.insert(name.into(), value);
        Self { origin: self.origin.clone(), ..Self::map(entries) }
    }

    pub fn is_map(&self) -> bool {
        matches!(self.data, Data::Map(_))
    }

    /// A value that the deployment changes, or may change, for one reason.
    pub fn moved(label: impl Into<String>, certain: bool, cause: Vec<Step>) -> Self {
        let movement = Movement { certain, cause, place: None, tags_only: false };
        Self::symbol(Symbol::Moved { label: label.into(), movement })
    }

    pub fn strings(entries: &BTreeMap<String, String>) -> Self {
        Self::map(entries.iter().map(|(key, value)| (key.as_str().into(), Self::text(value.as_str()))))
    }

    pub fn trail(&self) -> &[Step] {
        self.origin.trail.as_deref().unwrap_or_default()
    }

    pub fn or_place(mut self, place: &Option<Place>) -> Self {
        self.origin.place = self.origin.place.or_else(|| place.clone());
        self
    }

    /// Puts changed inputs at the start of the trail.
    pub fn after_steps(mut self, steps: &[Step]) -> Self {
        const LONGEST_TRAIL: usize = 8;
        if !steps.is_empty() {
            let own = self.trail().iter().filter(|step| !steps.contains(step));
            self.origin.trail = Some(steps.iter().chain(own).take(LONGEST_TRAIL).cloned().collect());
        }
        self
    }

    /// Marks this value, and every part of it, as computed from `source`.
    pub fn derived_from(mut self, source: &Value) -> Self {
        let is_marked_already = (self.secret || !source.secret)
            && (self.may_lag || !source.may_lag)
            && (self.from_ssm_reference || !source.from_ssm_reference);
        self.secret |= source.secret;
        self.may_lag |= source.may_lag;
        self.from_ssm_reference |= source.from_ssm_reference;
        // A list with one secret item is secret already, and its other items are yet to be marked.
        if !is_marked_already || source.secret {
            match &self.data {
                Data::List(items) => {
                    self.data = Data::List(items.iter().map(|item| item.clone().derived_from(source)).collect());
                }
                Data::Map(map) => {
                    let entries = map.iter().map(|(key, value)| (key.clone(), value.clone().derived_from(source)));
                    self.data = Data::Map(Rc::new(entries.collect()));
                }
                _ => {}
            }
        }
        self.after_steps(source.trail())
    }

    /// This value, and every part of it, as one that is never shown or saved.
    pub fn into_secret(self) -> Self {
        self.derived_from(&Self { secret: true, ..Self::absent() })
    }

    /// The pieces that a text is put together from, or else the value itself.
    pub fn pieces(&self) -> &[Value] {
        match self.as_symbol() {
            Some(Symbol::Call(Function::Concat, pieces)) => pieces,
            _ => std::slice::from_ref(self),
        }
    }

    /// Whether a part, at any depth, is a call of `function`.
    pub fn calls(&self, function: &Function) -> bool {
        self.find_symbol(&|symbol| matches!(symbol, Symbol::Call(called, _) if called == function).then_some(()))
            .is_some()
    }

    /// Whether a part was read from SSM or damaged by GetTemplate, so that only the live resource can tell what it was.
    pub fn needs_live_value(&self) -> bool {
        self.calls(&Function::Ssm) || self.calls(&Function::Damaged)
    }

    /// The first part, at any depth, that `pick` takes. Literal parts are skipped, as they hold no symbols.
    pub fn find_symbol<'a, T>(&'a self, pick: &impl Fn(&'a Symbol) -> Option<T>) -> Option<T> {
        if self.known {
            return None;
        }
        self.as_symbol().and_then(pick).or_else(|| self.data.parts().find_map(|part| part.find_symbol(pick)))
    }

    /// A mistake that counts whichever way unknown conditions fall.
    pub fn mistake(&self) -> Option<&InputError> {
        match (self.as_symbol(), self.as_choice()) {
            _ if self.known => None,
            (Some(Symbol::Invalid(error)), _) => Some(error),
            (_, Some((condition, a, b))) => condition.mistake().or_else(|| a.mistake().and(b.mistake())),
            _ => self.data.parts().find_map(Self::mistake),
        }
    }
}

impl Data {
    pub fn parts(&self) -> impl Iterator<Item = &Value> {
        let (items, map): (&[Value], _) = match self {
            Data::List(items) => (items, None),
            Data::Map(map) => (&[], Some(map.values().filter(|value| !value.is_absent()))),
            Data::Symbol(symbol) => match &**symbol {
                Symbol::Call(_, arguments) => (arguments, None),
                _ => (&[], None),
            },
            Data::Absent | Data::Text(_) => (&[], None),
        };
        items.iter().chain(map.into_iter().flatten())
    }
}
