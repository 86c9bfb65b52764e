//! The differences between two values, and how sure each one is.

pub mod launch_template;

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::document::Name;
use super::resource_types::is_tag_property;
use super::value::{Data, Function, Movement, Place, Step, Symbol, Value};

/// Lists whose order means nothing, in the nodegroup's schema and in a cluster's.
const UNORDERED: &[&str] = &[
    "InstanceTypes",
    "NodeRepairConfigOverrides",
    "SourceSecurityGroups",
    "Subnets",
    "Taints",
    "securityGroupIds",
    "subnetIds",
];

#[derive(Clone, Debug)]
pub struct Difference {
    pub path: Vec<Name>,
    pub before: Value,
    pub after: Value,
    pub certain: bool,
    /// The changed inputs and resources that lead to it.
    pub trail: Vec<Step>,
    /// The edit behind it.
    pub place: Option<Place>,
    /// It follows from a change to another resource, and not from an edit here.
    pub ripple: Option<Movement>,
}

impl Difference {
    pub fn dotted_path(&self) -> String {
        self.path.join(".")
    }

    pub fn is_tag(&self) -> bool {
        self.path.iter().any(|name| is_tag_property(name))
    }

    /// The cause of a change to `owner`, ending with this difference. User data never gives its values away.
    pub fn cause_in(&self, owner: &str) -> Vec<Step> {
        let is_text = |value: &Value| value.as_text().is_some();
        let is_user_data = self.path.iter().any(|name| name.eq_ignore_ascii_case("UserData"));
        // Anything but a plain text may have user data inside.
        let is_plain = !is_user_data && self.dotted_path() != "LaunchTemplateData";
        let shows_added_value = is_plain && !self.is_tag() && self.before.is_absent() && is_text(&self.after);
        let shows_values = shows_added_value || (is_plain && is_text(&self.before) && is_text(&self.after));
        let subject = match self.path.as_slice() {
            [.., list, key] if &**list == "Tags" => format!("tag {key}"),
            _ => format!("{owner}.{}", self.dotted_path()),
        };
        let own = if shows_values {
            Step::with_values(subject, &self.before, &self.after)
        } else {
            Step::edit(subject, &self.before, &self.after)
        };
        let mut steps: Vec<Step> = self.trail.iter().cloned().chain([own]).collect();
        // The edit and the last links are what a reader needs of a long chain.
        const LONGEST_CAUSE: usize = 16;
        if steps.len() > LONGEST_CAUSE {
            steps.splice(LONGEST_CAUSE / 2..=steps.len() - LONGEST_CAUSE / 2, [Step::says("...")]);
        }
        if !shows_values {
            steps = steps.iter().map(Step::without_values).collect();
        }
        steps
    }
}

/// `name` is the property that holds the values; it starts each difference's path.
pub fn differences(name: &str, old: &Value, new: &Value) -> Vec<Difference> {
    let mut walk = Walk { path: name.split_terminator('.').map(Name::from).collect(), found: Vec::new() };
    walk.compare(old, new);
    walk.found
}

/// The difference to name as a cause: a certain one if there is any.
pub fn strongest<'a>(differences: impl IntoIterator<Item = &'a Difference>) -> Option<&'a Difference> {
    differences.into_iter().min_by_key(|difference| (!difference.certain, difference.is_tag()))
}

struct Walk {
    path: Vec<Name>,
    found: Vec<Difference>,
}

impl Walk {
    fn compare(&mut self, old: &Value, new: &Value) {
        if old.same(new) {
            return;
        }
        match (&old.data, &new.data) {
            (Data::Map(before), Data::Map(after)) => {
                for key in before.keys().chain(after.keys()).collect::<BTreeSet<_>>() {
                    self.descend(key.clone(), &old.field(key), &new.field(key));
                }
            }
            (Data::List(before), Data::List(after)) => self.compare_lists(old, new, before, after),
            (Data::Absent, _) => self.report(old, new, !new.may_be_absent()),
            (_, Data::Absent) => self.report(old, new, !old.may_be_absent()),
            (Data::Symbol(_), _) | (_, Data::Symbol(_)) => self.compare_symbols(old, new),
            (Data::Text(_), Data::Text(_))
                if self.is_flag() && old.as_bool().is_some_and(|b| Some(b) == new.as_bool()) => {}
            _ => self.report(old, new, true),
        }
    }

    /// A boolean property, where `True` and `true` are the same.
    fn is_flag(&self) -> bool {
        let names: Vec<&str> = self.path.iter().map(|name| &**name).collect();
        matches!(names[..], ["ForceUpdateEnabled"] | ["NodeRepairConfig" | "WarmPoolConfig", _])
    }

    fn descend(&mut self, name: Name, old: &Value, new: &Value) {
        self.path.push(name);
        self.compare(old, new);
        self.path.pop();
    }

    fn compare_lists(&mut self, old: &Value, new: &Value, before: &[Value], after: &[Value]) {
        let name = self.path.last().map_or("", |name| &**name);
        if UNORDERED.contains(&name) {
            return self.compare_unordered(old, new, before, after);
        }
        if let ("Tags", Some(before), Some(after)) = (name, tag_map(before), tag_map(after)) {
            // Whether CloudFormation counts a new order of tags as a change is not established.
            if before.same(&after) {
                return self.report(old, new, false);
            }
            return self.compare(&before, &after.or_place(&new.origin.place).after_steps(new.trail()));
        }
        if before.len() != after.len() {
            return self.report(old, new, lengths_surely_differ(before, after));
        }
        for (index, (before, after)) in before.iter().zip(after).enumerate() {
            self.descend(index.to_string().into(), before, &after.clone().after_steps(new.trail()));
        }
    }

    fn compare_unordered(&mut self, old: &Value, new: &Value, before: &[Value], after: &[Value]) {
        let (gone, come) = (without(before, after), without(after, before));
        if gone.is_empty() && come.is_empty() {
            return;
        }
        // Real lists are short; the bound keeps a hostile one from taking quadratic time.
        const MOST_PAIRS: usize = 10_000;
        let pairs: Vec<Vec<Difference>> = match gone.len() * come.len() {
            0..=MOST_PAIRS => come.iter().map(|b| gone.iter().filter_map(|a| sub_difference(a, b)).collect()).collect(),
            _ => Vec::new(),
        };
        let unlike_all = |row: &&Vec<Difference>| row.len() == gone.len() && row.iter().all(|pair| pair.certain);
        let surely_new = pairs.iter().filter(|row| !row.is_empty()).find(unlike_all);
        let all_literal = gone.iter().chain(&come).all(|item| item.known);
        let certain = lengths_surely_differ(before, after) || all_literal || surely_new.is_some();
        self.report_with(old, new, certain, surely_new.or(pairs.first()).and_then(|row| row.first()));
    }

    fn compare_symbols(&mut self, old: &Value, new: &Value) {
        match (old.as_symbol(), new.as_symbol()) {
            (_, Some(Symbol::Moved { movement, .. })) => self.report(old, new, movement.certain),
            (Some(Symbol::Call(before_function, before)), Some(Symbol::Call(function, after)))
                if before_function == function && before.len() == after.len() =>
            {
                let parts: Vec<_> = before.iter().zip(after).map(|(a, b)| sub_difference(a, b)).collect();
                let certain = match (function, parts.as_slice()) {
                    (Function::If, [None, Some(then), Some(otherwise)]) => then.certain && otherwise.certain,
                    (Function::Concat | Function::Base64, _) => {
                        parts.iter().flatten().all(|part| part.certain && part.ripple.is_some())
                    }
                    _ => false,
                };
                self.report_with(old, new, certain, strongest(parts.iter().flatten()));
            }
            _ => self.report(old, new, is_of_another_resource(old, new)),
        }
    }

    fn report(&mut self, old: &Value, new: &Value, certain: bool) {
        let ripple = new.find_symbol(&|symbol| match symbol {
            Symbol::Moved { movement, .. } => Some(movement.clone()),
            _ => None,
        });
        let ripple = ripple.filter(|_| !old.is_absent());
        let upstream = ripple.as_ref().map_or(&[][..], |movement| &movement.cause);
        let trail =
            upstream.iter().chain(new.trail().iter().filter(|step| !upstream.contains(step))).cloned().collect();
        let place = ripple.as_ref().and_then(|movement| movement.place.clone()).or_else(|| new.origin.place.clone());
        let (path, before, after) = (self.path.clone(), old.clone(), new.clone());
        self.found.push(Difference { path, before, after, certain, trail, place, ripple });
    }

    /// Reports two whole values, with the cause of the part that differs.
    fn report_with(&mut self, old: &Value, new: &Value, certain: bool, part: Option<&Difference>) {
        self.report(old, new, certain);
        if let (Some(whole), Some(part)) = (self.found.last_mut(), part)
            && !part.trail.is_empty()
        {
            whole.trail.clone_from(&part.trail);
        }
    }
}

fn sub_difference(old: &Value, new: &Value) -> Option<Difference> {
    strongest(&differences("", old, new)).cloned()
}

fn is_of_another_resource(old: &Value, new: &Value) -> bool {
    match (old.as_symbol(), new.as_symbol()) {
        (
            Some(Symbol::Attribute { resource: before, distinct: true, .. }),
            Some(Symbol::Attribute { resource: after, distinct: true, .. }),
        ) => before != after,
        _ => false,
    }
}

fn lengths_surely_differ(before: &[Value], after: &[Value]) -> bool {
    let shortest = |items: &[Value]| items.iter().filter(|item| !item.may_be_absent()).count();
    shortest(before) > after.len() || shortest(after) > before.len()
}

/// `items` less one copy of each of `others`.
fn without<'a>(items: &'a [Value], others: &[Value]) -> Vec<&'a Value> {
    let mut copies = HashMap::<u64, isize>::new();
    others.iter().for_each(|other| *copies.entry(other.identity()).or_default() += 1);
    let unmatched = |item: &&Value| {
        let left = copies.entry(item.identity()).or_default();
        *left -= 1;
        *left < 0
    };
    items.iter().filter(unmatched).collect()
}

/// A list of `Key` and `Value` pairs as a map, when its keys are known and differ.
pub fn tag_map(tags: &[Value]) -> Option<Value> {
    let entry = |tag: &Value| Some((tag.field("Key").shown()?.into(), tag.field("Value")));
    let entries: BTreeMap<Name, Value> = tags.iter().map(entry).collect::<Option<_>>()?;
    (entries.len() == tags.len()).then(|| Value::map(entries))
}
