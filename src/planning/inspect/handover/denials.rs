//! Tells whether an edit adds a denial that may reach the old nodes and not their successors.

use super::belongings::{Belongings, contains};
use super::grants::{applies_to, denials_in, entry, is_exception};
use crate::model::template::evaluate::Resource;
use crate::model::template::value::Value;

/// The keys of a condition that tell one role from another. IAM ignores their case.
const IDENTITY_KEYS: [&str; 2] = ["aws:PrincipalArn", "aws:userid"];

/// `old` and `new` are one resource on the two sides.
pub(super) fn gains_denial_for(abandoned: &Belongings, old: &Resource<'_>, new: &Resource<'_>) -> bool {
    let before = denials_in(old);
    let mut added = denials_in(new).into_iter().filter(|denial| !contains(&before, denial));
    added.any(|denial| may_reach(abandoned, &denial, new))
}

fn may_reach(abandoned: &Belongings, denial: &Value, resource: &Resource<'_>) -> bool {
    let spared = spared_by(denial);
    if spared.is_empty() {
        applies_to(abandoned, denial, resource)
    } else {
        abandoned.include_a_role_not_named_in(&Value::list(spared))
    }
}

/// The principals that are left out of a denial for everyone else.
fn spared_by(denial: &Value) -> Vec<Value> {
    let mut spared = Vec::from_iter(entry(denial, "NotPrincipal"));
    let condition = denial.field("Condition");
    for operator in condition.keys().iter().filter(|operator| is_exception(operator)) {
        let tests = condition.field(operator);
        for key in tests.keys() {
            if IDENTITY_KEYS.iter().any(|identity| identity.eq_ignore_ascii_case(&key)) {
                spared.push(tests.field(&key));
            }
        }
    }
    spared
}
