//! Tells whether a resource's own policy leaves it running when the stack lets go of it.

use crate::model::template::evaluate::Resource;

/// The one that retains most surely is the greatest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Retention {
    Deleted,
    /// The policy's value is not known. So ngplan deletes nothing itself, and still warns of a deletion.
    Unknown,
    Retained,
}

impl Retention {
    /// `resource` is of the old side.
    pub(super) fn on_removal(resource: &Resource<'_>) -> Self {
        Self::by_policy(resource, "DeletionPolicy")
    }

    /// `resource` is of the new side.
    pub(super) fn on_replacement(resource: &Resource<'_>) -> Self {
        Self::by_policy(resource, "UpdateReplacePolicy")
    }

    fn by_policy(resource: &Resource<'_>, policy: &str) -> Self {
        let Some(written) = resource.node.get(policy) else { return Self::Deleted };
        match resource.scope.evaluate(written).shown() {
            None => Self::Unknown,
            Some(value) if value.starts_with("Retain") => Self::Retained,
            Some(_) => Self::Deleted,
        }
    }

    pub fn may_retain(self) -> bool {
        self != Self::Deleted
    }
}
