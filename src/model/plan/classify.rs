//! What a nodegroup's changes amount to.

use super::{Change, Classification, Kind};

/// The classification, and whether it stands however the uncertain changes turn out.
pub fn classify<'a>(changes: impl Iterator<Item = &'a Change> + Clone) -> (Classification, bool) {
    let surely = |kind| changes.clone().any(|change| change.kind == kind && change.certain);
    let maybe = |kind| changes.clone().any(|change| change.kind == kind);
    if surely(Kind::Replacement) {
        return (Classification::Replacement, true);
    }
    let classification = in_place(maybe);
    (classification, classification == in_place(surely) && !maybe(Kind::Replacement))
}

fn in_place(has: impl Fn(Kind) -> bool) -> Classification {
    match (has(Kind::Version), has(Kind::Config), has(Kind::Tags)) {
        (true, false, false) => Classification::Version,
        (true, ..) => Classification::Combined,
        (false, true, _) => Classification::Config,
        (false, false, true) => Classification::Tags,
        (false, false, false) => Classification::None,
    }
}
