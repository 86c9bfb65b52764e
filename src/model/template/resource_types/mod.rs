//! What ngplan knows about CloudFormation's resource types.

mod known;
mod names;
mod stable;

pub use known::{CreateOnly, changes_when_replaced, known_type};
pub use names::{
    ADDON, CDK_CLUSTER, CLUSTER, CUSTOM_UPDATE, DEFAULT_VERSION, LATEST_VERSION, LAUNCH_TEMPLATE, MANAGED_POLICY,
    NESTED_STACK, NODEGROUP, ROLE, SECURITY_GROUP, SUBNET, WAIT_CONDITION_HANDLE, is_tag_property,
};
pub use stable::stable_type;
