//! The intrinsic functions. One that cannot be worked out stays as a symbolic call.

use base64::Engine;

use super::Scope;
use crate::model::input::NODE_BYTES;
use crate::model::template::document::{Name, Node, Scalar};
use crate::model::template::references::{Piece, pieces};
use crate::model::template::scalar::Type;
use crate::model::template::value::{Function, Symbol, Value};

impl Scope<'_> {
    pub(super) fn function(self, name: &str, argument: &Node) -> Value {
        let line = argument.line;
        let value = match (name, argument.items()) {
            ("Ref", []) => self.by_name(argument, |name| self.referred(name, line)),
            ("Fn::GetAtt", []) => self.by_name(argument, |path| self.dotted_attribute(path, line)),
            ("Fn::GetAtt", [resource, path @ ..]) if !path.is_empty() => self.by_name(resource, |resource| {
                let path: Option<Vec<Name>> = path.iter().map(|part| self.evaluate(part).as_text().cloned()).collect();
                match path {
                    Some(path) => self.attribute(resource, Some(&path.join(".")), line),
                    None => Value::call(name, vec![self.reference(resource, line), self.evaluate(argument)]),
                }
            }),
            ("Fn::If", [condition, then, otherwise]) => {
                self.by_name(condition, |condition| self.choose(condition, line, [then, otherwise], Self::evaluate))
            }
            ("Fn::Equals", [left, right]) => self.equals(left, right),
            ("Fn::Not", [operand]) => self.not(operand),
            ("Fn::And", operands @ [_, ..]) => self.any_or_all(false, operands),
            ("Fn::Or", operands @ [_, ..]) => self.any_or_all(true, operands),
            ("Fn::Sub", []) => self.substitute(argument, None),
            ("Fn::Sub", [text]) => self.substitute(text, None),
            ("Fn::Sub", [text, variables]) => self.substitute(text, Some(variables)),
            ("Fn::Join", [separator, items]) => self.join(self.evaluate(separator), self.evaluate(items), line),
            ("Fn::Split", [separator, text]) => self.split(self.evaluate(separator), self.evaluate(text), line),
            ("Fn::Select", [index, items]) => select(self.evaluate(index), self.scanned(items)),
            ("Fn::FindInMap", [map, top, second, default @ ..]) => {
                self.find_in_map([map, top, second], default.first())
            }
            ("Fn::Base64", []) => self.base64(self.evaluate(argument), line),
            ("Fn::Length", _) => length(self.scanned(argument)),
            ("Fn::ToJsonString", _) => self.json_string(argument),
            ("Fn::ImportValue", []) => self.import(&self.evaluate(argument)),
            ("Fn::GetStackOutput", []) => self.stack_output(&self.evaluate(argument)),
            ("Fn::GetAZs" | "Fn::Cidr" | "Fn::Transform", _) => Value::call(&name[4..], vec![self.evaluate(argument)]),
            // A macro may define functions of its own.
            _ if self.sections().has_macros => Value::call(name, vec![self.evaluate(argument)]),
            _ => self.invalid(
                line,
                format!("`{name}` is not a function, or has the wrong arguments"),
                "compare it with CloudFormation's reference for intrinsic functions",
            ),
        };
        if matches!(name, "Fn::Sub" | "Fn::Join") { self.with_dynamic_references(value) } else { value }
    }

    fn referred(self, name: &Name, line: u32) -> Value {
        self.repeated_declaration(name).unwrap_or_else(|| self.reference(name, line))
    }

    /// Some value if a repeated key leaves a parameter's type in doubt, or the default that it falls back on.
    fn repeated_declaration(self, name: &Name) -> Option<Value> {
        let stack = self.stack();
        if stack.template.repeated_keys.is_empty() {
            return None;
        }
        let declaration = stack.template.root.get("Parameters")?.get(name)?;
        let is_given = match self.parent() {
            Some(parent) => !parent.properties().field("Parameters").field(name).is_absent(),
            None => stack.parameters.contains_key(&**name),
        };
        let deciding: &[&str] = if is_given { &["Type"] } else { &["Type", "Default"] };
        let in_doubt =
            deciding.iter().filter_map(|key| declaration.get(key)).find(|node| node.as_either().is_some())?;
        Some(self.repeated(in_doubt.as_either()?.key, in_doubt.line))
    }

    /// A list that is about to be walked, which is work even where its items are shared.
    fn scanned(self, node: &Node) -> Value {
        let list = self.evaluate(node);
        if self.spend(list.as_list().map_or(0, <[Value]>::len), node.line) { list } else { Value::absent() }
    }

    /// The language extensions let a function compute the name that another takes.
    fn by_name(self, name: &Node, lookup: impl FnOnce(&Name) -> Value) -> Value {
        if let Some(name) = name.text() {
            return lookup(name);
        }
        let (computed, line) = (self.evaluate(name), name.line);
        // An error would quote the name.
        computed
            .as_text()
            .filter(|name| !computed.secret && self.spend(name.len(), line))
            .map_or_else(|| Value::call("Ref", vec![computed.clone()]), lookup)
    }

    fn dotted_attribute(self, path: &Name, line: u32) -> Value {
        match path.split_once('.') {
            Some((resource, attribute)) => self.attribute(resource, Some(attribute), line),
            None => {
                self.invalid(line, format!("`Fn::GetAtt` of `{path}` names no attribute"), "write Resource.Attribute")
            }
        }
    }

    fn substitute(self, text: &Node, variables: Option<&Node>) -> Value {
        let line = text.line;
        self.by_name(text, |text| {
            if !self.spend(text.len(), line) {
                return Value::absent();
            }
            let parts = pieces(text).map(|piece| match piece {
                Piece::Text(text) => Value::text(text),
                Piece::Variable(name) => match variables.and_then(|variables| variables.get(name)) {
                    Some(node) => self.evaluate(node),
                    None if name.contains('.') => self.dotted_attribute(&name.into(), line),
                    None => self.referred(&name.into(), line),
                },
            });
            self.concat(parts, line)
        })
    }

    fn join(self, separator: Value, items: Value, line: u32) -> Value {
        match items.as_list() {
            _ if !self.spend(items.bytes, line) => Value::absent(),
            Some(list) if !list.iter().any(Value::may_be_absent) => {
                let parts = list.iter().flat_map(|item| [separator.clone(), item.clone()]).skip(1);
                self.concat(parts, line).derived_from(&items)
            }
            _ => Value::call("Join", vec![separator, items]),
        }
    }

    /// Gives `Fn::Sub` and `Fn::Join` one form, so that rewriting one as the other is no change.
    pub(super) fn concat(self, parts: impl Iterator<Item = Value>, line: u32) -> Value {
        let (mut merged, mut text, mut sources) = (Vec::new(), String::new(), Value::absent());
        for part in parts {
            if !self.spend(part.bytes, line) {
                return Value::absent();
            }
            sources = sources.derived_from(&part);
            let flattened = match part.as_symbol() {
                Some(Symbol::Call(Function::Concat, inner)) => inner.as_slice(),
                _ => std::slice::from_ref(&part),
            };
            for piece in flattened.iter().filter(|piece| !piece.is_absent()) {
                match piece.as_text() {
                    Some(more) => text.push_str(more),
                    None if text.is_empty() => merged.push(piece.clone()),
                    None => merged.extend([Value::text(std::mem::take(&mut text)), piece.clone()]),
                }
            }
            // A lone `${Resource}` is still that resource's value.
            sources.origin.attribute_of =
                part.origin.attribute_of.clone().filter(|_| part.as_text().is_some_and(|own| **own == text));
        }
        if !text.is_empty() || merged.is_empty() {
            merged.push(Value::text(text));
        }
        let mut value = match <[Value; 1]>::try_from(merged) {
            Ok([only]) => only,
            Err(merged) => Value::symbol(Symbol::Call(Function::Concat, merged)),
        };
        if value.known {
            value.origin.attribute_of = sources.origin.attribute_of.take();
        }
        value.derived_from(&sources)
    }

    pub(super) fn split(self, separator: Value, text: Value, line: u32) -> Value {
        let items = match (separator.as_text(), text.as_text(), text.as_symbol()) {
            (Some(separator), Some(whole), _) if !separator.is_empty() => {
                if !self.spend(whole.len() + NODE_BYTES * whole.matches(&**separator).count(), line) {
                    return Value::absent();
                }
                Value::list(whole.split(&**separator).map(Value::text))
            }
            // Ids joined for an output or a nested stack, and split again, are the same ids.
            (Some(_), _, Some(Symbol::Call(Function::Concat, parts))) if is_joined_ids(parts, &separator) => {
                Value::list(parts.iter().step_by(2).cloned())
            }
            _ => Value::call("Split", vec![separator, text.clone()]),
        };
        items.derived_from(&text)
    }

    fn find_in_map(self, keys: [&Node; 3], default: Option<&Node>) -> Value {
        let line = keys[0].line;
        let keys = keys.map(|key| self.evaluate(key));
        let default = default.and_then(|options| options.get("DefaultValue"));
        let Some(mut found) = self.stack().template.root.get("Mappings") else {
            return match self.makers_of(None) {
                Some(makers) => self.hidden_mapping(makers, &keys, default),
                None => self.invalid(line, "`Fn::FindInMap` is used without `Mappings`", "add the mapping"),
            };
        };
        let mut rest = keys.as_slice();
        while let [key, after @ ..] = rest
            && let Some(next) = key.as_text().and_then(|key| self.mapping_entry(found, key))
        {
            (found, rest) = (next, after);
        }
        let value = match (rest, default) {
            ([], _) => self.evaluate(found),
            ([missing, ..], _)
                if missing.known
                    && let Some(makers) = self.makers_of(Some(found)) =>
            {
                self.hidden_mapping(makers, &keys, default)
            }
            ([missing, ..], Some(default)) if missing.known => self.evaluate(default),
            ([map, _, _], _) if map.is_literal() => {
                self.invalid(line, format!("no mapping is named `{map}`"), "declare it under `Mappings`")
            }
            // Only the entries that can still be chosen count, so an edit to another is no change.
            ([top, second], _) if second.known && !top.known && has_only_plain_rows(found) => {
                let rows = self.evaluate(found);
                let column =
                    rows.keys().into_iter().map(|row| (row.clone(), rows.field(&row).field(&second.to_string())));
                let column = if second.secret { rows.clone() } else { Value::map(column) };
                Value::call(
                    "FindInMap",
                    [column, top.clone()].into_iter().chain(default.map(|d| self.evaluate(d))).collect(),
                )
            }
            _ => {
                let tables = [found].into_iter().chain(default).map(|node| self.evaluate(node));
                Value::call("FindInMap", tables.chain(rest.iter().cloned()).collect())
            }
        };
        let value = self.lookup_as_deployed(value, &keys.each_ref());
        keys.iter().fold(value, |value, key| value.after_steps(key.trail()))
    }

    /// The key `True` or `yes` answers to `true`. A key also answers to its own text, since it is not established that
    /// CloudFormation reads keys as it reads values.
    fn mapping_entry<'n>(self, table: &'n Node, key: &str) -> Option<&'n Node> {
        let has_other_spellings = matches!(Scalar::plain(key).value_type(), Type::Boolean | Type::Integer);
        match table.get(key) {
            None if has_other_spellings && self.spend(table.entries().len(), table.line) => {
                table.entries().iter().find(|(name, _)| &*name.value() == key).map(|(_, entry)| entry)
            }
            found => found,
        }
    }

    fn hidden_mapping(self, makers: Value, keys: &[Value], default: Option<&Node>) -> Value {
        let default = default.map(|default| self.evaluate(default));
        Value::call("FindInMap", [makers].into_iter().chain(keys.iter().cloned()).chain(default).collect())
    }

    pub(super) fn base64(self, text: Value, line: u32) -> Value {
        let encoded = match text.as_text() {
            _ if !self.spend(text.bytes, line) => Value::absent(),
            Some(plain) => Value::text(base64::engine::general_purpose::STANDARD.encode(&**plain)),
            None => Value::symbol(Symbol::Call(Function::Base64, vec![text.clone()])),
        };
        encoded.derived_from(&text)
    }
}

/// False where an include may add to a row, or a key has two readings, so that one column does not tell all.
fn has_only_plain_rows(table: &Node) -> bool {
    let keys = table.entries().iter().flat_map(|entry| [entry].into_iter().chain(entry.1.entries()));
    keys.map(|(key, _)| key).all(|key| !key.text.starts_with("Fn::") && key.value() == key.text)
}

/// Resources' values, which hold no separator, with `separator` between each two.
fn is_joined_ids(parts: &[Value], separator: &Value) -> bool {
    parts.len() % 2 == 1
        && parts.iter().enumerate().all(|(index, part)| match index % 2 {
            0 => part.origin.attribute_of.is_some(),
            _ => part.same(separator),
        })
}

fn select(index: Value, items: Value) -> Value {
    let position = index.as_text().and_then(|index| index.parse::<usize>().ok());
    let candidates = position.zip(items.as_list()).and_then(|(position, list)| list.get(..=position));
    match candidates {
        Some([before @ .., item]) if !before.iter().any(Value::may_be_absent) => {
            item.clone().after_steps(items.trail()).after_steps(index.trail())
        }
        _ => Value::call("Select", vec![index, items]),
    }
}

fn length(items: Value) -> Value {
    match items.as_list() {
        Some(list) if !list.iter().any(Value::may_be_absent) => {
            let number = Scalar::plain(&list.len().to_string());
            Value::text(number.value()).written_as(&number).derived_from(&items)
        }
        _ => Value::call("Length", vec![items]),
    }
}
