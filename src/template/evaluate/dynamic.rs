//! What CloudFormation reads from SSM and Secrets Manager while it deploys.

use std::cell::RefCell;
use std::collections::BTreeSet;

/// The SSM parameters that evaluation has asked for.
pub(super) type SsmNames = RefCell<BTreeSet<String>>;
