//! Tells whether an edit takes a grant away from the old nodes.
//!
//! A resource that loses one cannot simply be kept as it is, because the new nodes may need the same edit. ngplan does not
//! work out what a grant allows, so one that is only rewritten is a possible loss.

use super::attachments::is_of_network;
use super::belongings::{Belongings, contains, leaves};
use super::denials::gains_denial_for;
use super::grants::{applies_to, entry, grants_in, is_exception};
use crate::model::template::evaluate::Resource;
use crate::model::template::resource_types::SECURITY_GROUP;
use crate::model::template::value::Value;

#[derive(Clone, Copy)]
pub(super) enum Loss {
    Certain,
    Possible,
}

/// `old` and `new` are one resource on the two sides. `abandoned` is what the old nodes have and a successor lacks.
/// Nothing else counts: if the user takes a grant from a role that all successors have too, the pods are to do without it.
pub(super) fn loss(old: &Resource<'_>, new: &Resource<'_>, abandoned: &Belongings) -> Option<Loss> {
    if new.fate().differences.is_empty() {
        return None;
    }
    let (before, after) = (grants_in(old), grants_in(new));
    let lost: Vec<&Value> = before.iter().filter(|grant| !after.iter().any(|it| is_as_wide(grant, it))).collect();
    if lost.iter().any(|grant| applies_to(abandoned, grant, old)) {
        let is_rewritten = after.iter().any(|grant| !contains(&before, grant) && applies_to(abandoned, grant, new));
        return Some(if is_rewritten { Loss::Possible } else { Loss::Certain });
    }
    let is_theirs = abandoned.are_named_in(&old.attribute(None));
    if (is_theirs && gets_first_egress_rule(old, new)) || gains_denial_for(abandoned, old, new) {
        return Some(Loss::Possible);
    }
    // A rule or a route may know a subnet by its range of addresses or its route table, which no nodegroup names.
    let may_be_to_a_subnet = |grant: &Value| is_of_network(old) || has_range(grant);
    if abandoned.include_a_subnet() && lost.into_iter().any(may_be_to_a_subnet) { Some(Loss::Possible) } else { None }
}

/// A security group that is created with no egress rule allows all outbound traffic.
fn gets_first_egress_rule(old: &Resource<'_>, new: &Resource<'_>) -> bool {
    let has_one = |group: &Resource<'_>| !leaves(&group.properties().field("SecurityGroupEgress")).is_empty();
    old.type_name() == SECURITY_GROUP && !has_one(old) && has_one(new)
}

fn has_range(grant: &Value) -> bool {
    ["CidrIp", "CidrIpv6"].iter().any(|key| entry(grant, key).is_some())
}

/// A grant stays as wide if it only gains values, such as principals or actions. It narrows if it gains a field, such as
/// `Condition`, or if an exception such as `NotAction` gains a value.
fn is_as_wide(before: &Value, after: &Value) -> bool {
    if !before.is_map() || !after.is_map() {
        return has_all_values_of(before, after);
    }
    before.keys().iter().chain(&after.keys()).all(|key| match (entry(before, key), entry(after, key)) {
        (Some(before), Some(after)) if is_exception(key) => before.same(&after),
        // Each field of `Principal` is a kind of principal, so a further one widens the grant.
        (Some(before), Some(after)) if &**key == "Principal" => has_all_values_of(&before, &after),
        (Some(before), Some(after)) => is_as_wide(&before, &after),
        _ => false,
    })
}

fn has_all_values_of(before: &Value, after: &Value) -> bool {
    let values = leaves(after);
    leaves(before).iter().all(|value| contains(&values, value))
}
