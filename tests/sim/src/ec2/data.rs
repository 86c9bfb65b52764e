//! LaunchTemplateData in the types of EC2's API. CloudFormation hands every scalar over as text.

use serde_json::{Number, Value};

const BOOLEANS: [&str; 18] = [
    "AssociateCarrierIpAddress",
    "AssociatePublicIpAddress",
    "Configured",
    "DeleteOnTermination",
    "DisableApiStop",
    "DisableApiTermination",
    "EbsOptimized",
    "EnaSrdEnabled",
    "EnaSrdUdpEnabled",
    "EnableResourceNameDnsAAAARecord",
    "EnableResourceNameDnsARecord",
    "Enabled",
    "Encrypted",
    "IsPrimaryIpv6",
    "Primary",
    "PrimaryIpv6",
    "RequireEncryptionInTransit",
    "RequireHibernateSupport",
];

/// Members are numbers when their names end like this.
const NUMBERS: [&str; 15] = [
    "Count",
    "HopLimit",
    "Index",
    "Iops",
    "Max",
    "Min",
    "Minutes",
    "OnDemandPrice",
    "OverLowestPrice",
    "PartitionNumber",
    "Rate",
    "ThreadsPerCore",
    "Throughput",
    "Timeout",
    "VolumeSize",
];

pub(super) fn in_api_types(data: &Value) -> Value {
    typed("", data)
}

fn typed(name: &str, value: &Value) -> Value {
    match value {
        Value::Object(members) => members.iter().map(|(name, member)| (name.clone(), typed(name, member))).collect(),
        Value::Array(items) => items.iter().map(|item| typed(name, item)).collect(),
        Value::String(text) if BOOLEANS.contains(&name) => text.eq_ignore_ascii_case("true").into(),
        Value::String(text) if NUMBERS.iter().any(|ending| name.ends_with(ending)) => {
            text.parse::<Number>().map_or_else(|_| value.clone(), Value::Number)
        }
        other => other.clone(),
    }
}
