//! The services and actions that are simulated.

use strum::{Display, EnumString};

/// Prints as, and parses from, its name in a SigV4 credential scope.
#[derive(Clone, Copy, Debug, Display, EnumString, PartialEq, Eq)]
#[strum(serialize_all = "lowercase")]
pub enum Service {
    Eks,
    Sts,
    #[strum(serialize = "cloudcontrolapi")]
    CloudControl,
    CloudFormation,
    S3,
    Lambda,
    Ssm,
    Ec2,
    ServiceQuotas,
    /// A cluster's own API, which is no AWS service.
    Kubernetes,
}

impl Service {
    pub(crate) fn iam_prefix(self) -> String {
        // Cloud Control has no IAM namespace of its own.
        if self == Self::CloudControl { Self::CloudFormation } else { self }.to_string()
    }
}

#[derive(Clone, Copy, Debug, Display, EnumString, PartialEq, Eq, PartialOrd, Ord)]
pub enum Action {
    DeleteNodegroup,
    DescribeAddon,
    DescribeAddonVersions,
    DescribeCluster,
    DescribeClusterVersions,
    DescribeInsight,
    DescribeNodegroup,
    DescribeUpdate,
    ListAddons,
    ListClusters,
    ListInsights,
    ListNodegroups,
    ListUpdates,
    TagResource,
    UntagResource,
    UpdateNodegroupConfig,
    UpdateNodegroupVersion,

    AssumeRole,
    GetCallerIdentity,

    GetResource,

    ContinueUpdateRollback,
    CreateChangeSet,
    DeleteChangeSet,
    DeleteStack,
    DescribeChangeSet,
    DescribeEvents,
    DescribeStackEvents,
    DescribeStacks,
    ExecuteChangeSet,
    GetTemplate,
    GetTemplateSummary,
    ListChangeSets,
    ListExports,
    ListImports,
    ListStackResources,
    UpdateTerminationProtection,

    GetBucketEncryption,
    GetBucketLocation,
    GetObject,
    HeadObject,
    ListObjectsV2,
    PutObject,
    /// The PUT to a custom resource's ResponseURL.
    PutResponse,

    Invoke,

    DeleteParameter,
    GetParameter,
    GetParameters,
    PutParameter,

    DescribeLaunchTemplates,
    DescribeLaunchTemplateVersions,
    DescribeInstances,
    DescribeInstanceTypes,
    DescribeSubnets,

    GetServiceQuota,

    EvictPod,
    GetScale,
    ListBudgets,
    ListNodes,
    ListPods,
    ListVolumes,
    PatchNode,
    ReviewAccess,
}

impl Action {
    pub fn service(self) -> Service {
        use Action::*;
        match self {
            DescribeCluster
            | DescribeNodegroup
            | DescribeUpdate
            | ListUpdates
            | TagResource
            | UntagResource
            | UpdateNodegroupConfig
            | UpdateNodegroupVersion => Service::Eks,
            DescribeAddon | DescribeAddonVersions | DescribeInsight | ListAddons | ListInsights => Service::Eks,
            DeleteNodegroup | DescribeClusterVersions | ListClusters | ListNodegroups => Service::Eks,
            AssumeRole | GetCallerIdentity => Service::Sts,
            GetResource => Service::CloudControl,
            ContinueUpdateRollback
            | CreateChangeSet
            | DeleteChangeSet
            | DescribeChangeSet
            | DescribeEvents
            | DescribeStackEvents
            | DescribeStacks
            | ExecuteChangeSet
            | GetTemplate
            | ListChangeSets
            | ListExports
            | ListImports
            | ListStackResources => Service::CloudFormation,
            DeleteStack | GetTemplateSummary | UpdateTerminationProtection => Service::CloudFormation,
            GetObject | HeadObject | PutObject | PutResponse => Service::S3,
            GetBucketEncryption | GetBucketLocation | ListObjectsV2 => Service::S3,
            Invoke => Service::Lambda,
            DeleteParameter | GetParameter | GetParameters | PutParameter => Service::Ssm,
            DescribeLaunchTemplates | DescribeLaunchTemplateVersions => Service::Ec2,
            DescribeInstances | DescribeInstanceTypes | DescribeSubnets => Service::Ec2,
            GetServiceQuota => Service::ServiceQuotas,
            EvictPod | GetScale | ListBudgets | ListNodes | ListPods | ListVolumes | PatchNode | ReviewAccess => {
                Service::Kubernetes
            }
        }
    }

    /// Whether it changes the user's resources, which a function's response and its own continuation do not.
    pub fn is_write(self) -> bool {
        use Action::*;
        matches!(
            self,
            DeleteNodegroup
                | TagResource
                | UntagResource
                | UpdateNodegroupConfig
                | UpdateNodegroupVersion
                | ContinueUpdateRollback
                | CreateChangeSet
                | DeleteChangeSet
                | ExecuteChangeSet
                | DeleteStack
                | UpdateTerminationProtection
                | PutObject
                | DeleteParameter
                | PutParameter
                | EvictPod
                | PatchNode
        )
    }
}
