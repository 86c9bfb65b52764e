//! Settles what a deployed template leaves in doubt about a launch template.

use super::Resource;
use crate::template::value::Value;

impl Resource<'_> {
    pub(super) fn as_deployed(&self, properties: Value) -> Value {
        properties
    }
}
