//! Tells whether an edit takes a grant away from the old nodes.
//!
//! A resource that loses one cannot simply be kept as it is, because the new nodes may need the same edit. ngplan does not
//! work out what a grant allows, so one that is only rewritten is a possible loss.

use super::attachments::is_of_network;
use super::belongings::{Belongings, contains, leaves};
use super::grants::{entry, grants_in, is_granted_to};
use crate::model::template::evaluate::Resource;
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
    let lost: Vec<&Value> = before.iter().filter(|grant| !survives_in(grant, &after)).collect();
    if lost.iter().any(|grant| is_granted_to(abandoned, grant, old)) {
        let is_rewritten = after.iter().any(|grant| !contains(&before, grant) && is_granted_to(abandoned, grant, new));
        return Some(if is_rewritten { Loss::Possible } else { Loss::Certain });
    }
    // A rule or a route may know a subnet by its range of addresses or its route table, which no nodegroup names.
    let may_be_to_a_subnet = |grant: &Value| is_of_network(old) || has_range(grant);
    if abandoned.include_a_subnet() && lost.into_iter().any(may_be_to_a_subnet) { Some(Loss::Possible) } else { None }
}

fn has_range(grant: &Value) -> bool {
    ["CidrIp", "CidrIpv6"].iter().any(|key| entry(grant, key).is_some())
}

/// A grant that has only gained values, such as principals or actions, counts as still there.
fn survives_in(grant: &Value, grants: &[Value]) -> bool {
    let parts = leaves(grant);
    grants.iter().map(leaves).any(|others| parts.iter().all(|part| contains(&others, part)))
}
