//! What `ngplan explain` and the findings page say of each code.

use crate::model::plan::Code;

pub struct Entry {
    pub severity: &'static str,
    pub cause: &'static str,
    pub remedy: &'static str,
    pub source: &'static str,
}

const SCHEMA: &str = "The resource schema of AWS::EKS::Nodegroup.";
const API: &str = "The EKS API reference for UpdateNodegroupVersion.";
const OWN: &str = "How ngplan works; see docs/architecture.md.";
const DEPENDENCIES: &str = "The CloudFormation User Guide, on DependsOn and Fn::ImportValue.";
const ROLLS: &str = "The EKS User Guide, on the phases of a managed node update.";
const DRAINS: &str = "How ngplan drains; see docs/replacement.md.";
const CUSTOM: &str = "How the custom resource works; see docs/custom-resource.md.";

pub fn entry(code: Code) -> Entry {
    let (severity, cause, remedy, source) = match code {
        Code::ReplacementNameCollision => (
            "error",
            "The nodegroup is replaced while its fixed NodegroupName and its cluster stay. CloudFormation creates the new one before it deletes the old, and EKS refuses a second nodegroup of that name. With --drain, it is also found when a nodegroup outside the stack has the successor's name.",
            "Pass --drain, which goes by a temporary name and moves the pods. Or change NodegroupName in the same edit, or remove it and let CloudFormation make names.",
            SCHEMA,
        ),
        Code::PossibleReplacement => (
            "warning",
            "A create-only property has a value that ngplan cannot resolve, and it may differ. If it does, every node is replaced.",
            "Give parameters their values with --parameter and --from-parameter, plan against the deployed stack, or inspect a change set.",
            SCHEMA,
        ),
        Code::LaunchTemplateSwapped => (
            "error; warning when uncertain",
            "The nodegroup moves to another launch template, gains one or loses one. CloudFormation calls that an update in place, but EKS takes only new versions of the template that the nodegroup was created with.",
            "Keep the launch template and its name, or replace the nodegroup under a new name.",
            API,
        ),
        Code::LaunchTemplateVersionMissing => (
            "error",
            "A direct update asks for a launch template version that does not exist, or for $Latest or $Default when the template cannot be read.",
            "Create the version first, or give its number. Reading a launch template needs ec2:DescribeLaunchTemplates.",
            API,
        ),
        Code::CustomAmiWithVersion => (
            "error",
            "Version or ReleaseVersion is set on a nodegroup whose launch template names its own AMI. EKS refuses both.",
            "Remove them. Upgrade by putting a new AMI in a new launch template version.",
            API,
        ),
        Code::ReleaseVersionMismatch => (
            "error; warning when only the nodegroup's present version tells the minor",
            "The release is for another Kubernetes minor or another operating system. Bottlerocket releases name no minor, so only their form is checked.",
            "Use a release of the nodegroup's minor, or change Version with it.",
            "eksctl-io/eksctl#7976, which shows EKS's refusal.",
        ),
        Code::VersionNotReachable => (
            "error; warning when the change of a control plane is uncertain",
            "A control plane would skip a minor, a nodegroup's new Version is not the one that the cluster has once this plan has run, or the nodegroup runs Amazon Linux 2, which ends at Kubernetes 1.32.",
            "Upgrade the control plane one minor at a time, and give nodegroups its version. For Amazon Linux 2, move to an AL2023 AmiType.",
            "terraform-aws-modules/terraform-aws-eks#2607, aws-controllers-k8s/community#2957, and the EKS User Guide on the end of Amazon Linux 2 AMIs.",
        ),
        Code::Downgrade => (
            "error for a Kubernetes minor, warning for an AMI",
            "The target is older than what the nodegroup or the control plane has. EKS takes an older AMI of the same minor. An older minor is documented only as a step of a cluster rollback.",
            "Correct the value. For a cluster rollback, pass --allow downgrade.",
            "The EKS User Guide, on rolling back a cluster.",
        ),
        Code::InvalidScaling => (
            "error",
            "The sizes are out of order, or MaxUnavailable is above MaxSize. EKS judges a size that is not given by its live value.",
            "Keep MinSize <= DesiredSize <= MaxSize, and MaxUnavailable <= MaxSize.",
            "terraform-aws-modules/terraform-aws-eks#835 and hashicorp/terraform-provider-aws#26535.",
        ),
        Code::InvalidConfig => (
            "error; warning when the nodegroup may not exist, and for an AmiType or CapacityType that AWS may have added",
            "EKS would refuse a value, such as a taint effect in the Kubernetes spelling, an AmiType that its API does not list, or a label with a reserved prefix. Such a label has been seen to fail the rollback too.",
            "Correct the value that the message names.",
            "The EKS API reference, and aws-cloudformation/cloudformation-coverage-roadmap#1326.",
        ),
        Code::CapacityBlockNotEmpty => (
            "error; warning when the roll is uncertain",
            "The plan rolls a Capacity Block nodegroup that has nodes. EKS rolls one only when it is empty.",
            "Set MinSize and DesiredSize to 0 in the same change; ngplan then scales before it rolls.",
            "awslabs/awsome-distributed-ai, in its notes on updating EKS nodegroups.",
        ),
        Code::ScaleIn => (
            "error; warning when it is not certain that a new nodegroup takes the old one's place, or when DesiredSize is lowered from a size that the nodegroup has outgrown",
            "The nodegroup would lose nodes although DesiredSize was not lowered: a new MaxSize is below the live size, CloudFormation would reset the size to the template's, or a successor would start smaller, since it inherits no size. A renamed logical id makes a successor too. Scaling in ignores pod disruption budgets.",
            "Set DesiredSize to the live size, and keep MaxSize above it. For a nodegroup that stays, removing DesiredSize does too. To shrink on purpose, lower DesiredSize or pass --allow scale-in.",
            "eksctl-io/eksctl#3532, and the EKS User Guide on updating a managed node group.",
        ),
        Code::DesiredSizeReset => (
            "warning",
            "ScalingConfig changes and declares DesiredSize, and the live size is not known. CloudFormation sends the whole block, which undoes the autoscaler's work.",
            "Plan against the deployed stack, which compares with the live size, or remove DesiredSize.",
            "eksctl-io/eksctl#3532.",
        ),
        Code::DesiredSizeDrift => (
            "warning",
            "The nodegroup is larger than its DesiredSize, and other config or tags change. Whether CloudFormation then resets the size is not established. It is also raised for a roll of a nodegroup whose size differs, which CloudFormation may count as a combined update.",
            "Remove DesiredSize, which leaves the size as it is. --fail-on desired-size-drift makes this stop a pipeline.",
            "Not established; see docs/assumptions.md.",
        ),
        Code::TagOnlyRoll => (
            "warning",
            "A tag in the launch template's data changes. That makes a new template version, and every new version replaces every node.",
            "Keep tags that change often, such as a release number, out of TagSpecifications.",
            "aws/aws-cdk#16644, and the EKS User Guide on launch templates.",
        ),
        Code::ForcedRoll => (
            "note",
            "The roll terminates nodes even when a pod disruption budget stops them from draining. The CDK turns this on by default.",
            "Set ForceUpdateEnabled to false to have such a roll fail instead.",
            API,
        ),
        Code::ChangeNotRolledOut => (
            "warning",
            "The launch template gets a new version, but the nodegroup names a fixed version or the default one, which CloudFormation never moves.",
            "Set LaunchTemplate.Version to the template's LatestVersionNumber.",
            "The resource schema of AWS::EC2::LaunchTemplate.",
        ),
        Code::NodesBehindCluster => (
            "warning",
            "The control plane is upgraded, or has been, and this nodegroup is not. Nodes may trail it by three minors at most.",
            "Set the nodegroup's Version, now or in a later change.",
            "The EKS User Guide, on updating a cluster.",
        ),
        Code::LaunchTemplateAhead => (
            "warning",
            "The launch template has a later version than the nodegroup runs. Versions only go up, so a rollback leaves it ahead, and the next edit of any kind then carries a version change.",
            "Deploy with ngplan, which counts that change. To avoid the roll, pin LaunchTemplate.Version.",
            "awslabs/awsome-distributed-ai, in its notes on updating EKS nodegroups.",
        ),
        Code::VersionDrift => (
            "error",
            "A version property has to be held, and the deployed template and EKS disagree on it. Which of them CloudFormation compares with is not established, so either value may count as a change.",
            "Deploy the deployed template with only that property set to the live value, then plan again.",
            "Not established; see docs/assumptions.md.",
        ),
        Code::StackLeftBehind => (
            "warning",
            "Direct calls change a nodegroup that a stack owns. Its template then differs from EKS, and its next deployment may still fail as a combined update.",
            "Prefer the stack route: `ngplan apply TEMPLATE --stack-name S`.",
            "Not established; see docs/assumptions.md.",
        ),
        Code::LeftToDeployment => (
            "warning",
            "The direct route cannot make this change: it needs a launch template version, a control plane or a value that only the stack's deployment makes, or it replaces the nodegroup.",
            "Deploy the stack after the direct calls, or take the stack route.",
            OWN,
        ),
        Code::UnknownProperty => (
            "warning",
            "A property that ngplan does not know changes, or is given to a new nodegroup. A change is counted as config, and so kept apart from any roll.",
            "Check the spelling. If AWS has added it, check that it updates in place.",
            SCHEMA,
        ),
        Code::NotInspected => (
            "warning",
            "Part of the input is out of sight: a nested template or change set that was not found, a macro, a module, an import whose name is not known, a nodegroup or launch template that could not be read, or what is left of a deployment that failed without a rollback. A nodegroup may change there.",
            "Give the missing part, or inspect the change set. --fail-on not-inspected makes this stop a pipeline.",
            OWN,
        ),
        Code::IncompleteChangeSet => (
            "warning",
            "Only the view with property values was given. It can leave out a change that comes from another resource's attribute, such as a launch template's latest version.",
            "Also give the output of describe-change-set without --include-property-values.",
            "DescribeChangeSet responses that the LocalStack project recorded from AWS.",
        ),
        Code::CannotHold => (
            "error",
            "A property has to be held, and ngplan cannot write its value: a transform generates the nodegroup, or the value is NoEcho or not known. Or something has to outlast a drain, and cannot be kept that long.",
            "Make the listed deployments by hand, or write the nodegroup out in the template.",
            OWN,
        ),
        Code::EarlyRemoval => (
            "warning",
            "The first deployment ships everything that is not held. It deletes or replaces a resource while the old nodes, which may use it, are still running. With --drain, it also warns of a rule or a policy that is rewritten or narrowed before the old nodes are empty.",
            "If the nodes need it until they have rolled, remove it in a later change.",
            OWN,
        ),
        Code::ChangeSetsDeleted => (
            "warning; note when they cannot be listed",
            "The stack has other change sets. Executing any change set deletes all the others.",
            "In a pipeline, run `prepare` before the step that creates the change set.",
            "The CloudFormation API reference for ExecuteChangeSet.",
        ),
        Code::StackTagKept => (
            "warning",
            "A nodegroup rolls, and the deployed stack has a tag that ngplan was not given. ngplan keeps it, but your own deployment may remove it, and so add a tag change to the roll.",
            "Give the whole set with --tags, or with --exact-tags for a CDK app or a parameters file. Or pass --tag KEY=VALUE if your deployment sets it, and --remove-tag KEY if it should go.",
            "eksctl-io/eksctl#2565, which shows that stack tags count as an update.",
        ),
        Code::StackNotDeployed => (
            "warning",
            "The stack does not exist in this account and region, so everything in it counts as new. With a mistyped name or the wrong region, `prepare` would do nothing and `apply` would create a stack.",
            "Check the name, account and region. --fail-on stack-not-deployed makes this stop a pipeline.",
            OWN,
        ),
        Code::AssetsNotPublished => (
            "error",
            "A file asset of the cloud assembly is not in its bucket. ngplan never builds or publishes assets.",
            "Publish the assets with a command that the finding gives.",
            OWN,
        ),
        Code::PrepareNeedsApply => (
            "error",
            "`prepare` runs only the deployments that hold something, and one of those needs a deployment that holds nothing.",
            "Run `ngplan apply`, or deploy the needed stack first.",
            OWN,
        ),
        Code::ExportInUse => (
            "warning if the order gets round it or the change is uncertain, else error",
            "An export changes or goes while another stack imports it. CloudFormation refuses that late, after resources have changed, and rolls back.",
            "Keep to the plan's order. Where no hold frees the export, deploy the importer without the import first, or read the value with Fn::GetStackOutput.",
            DEPENDENCIES,
        ),
        Code::ResourceCycle => (
            "error",
            "Resources of one stack depend on one another.",
            "Cut the edge that the finding names. A DependsOn that no data needs is the usual one.",
            DEPENDENCIES,
        ),
        Code::StackCycle => (
            "error",
            "Stacks read from one another, so none can be deployed first.",
            "Replace an import by its literal where the value is known without deploying, or move the shared part into a third stack.",
            DEPENDENCIES,
        ),
        Code::CrossStageDependency => (
            "warning",
            "A stack reads from a stack in another CDK stage, or two artifacts deploy to the same stack. A pipeline deploys stages apart, so the order is not assured.",
            "Give each stage its own stacks.",
            "The cloud assembly schema of the AWS CDK.",
        ),
        Code::ProducerNotSelected => (
            "warning",
            "A selected stack reads a value that changes with a stack that --stacks leaves out. The plan assumes the new value.",
            "Select the producer too, or deploy it first.",
            OWN,
        ),
        Code::TwoWriters => (
            "warning",
            "The deployment changes a native property that a Custom::NodegroupUpdate also sets. The last to write wins, and nodes may roll twice.",
            "Freeze the native property at its deployed value, and edit only the custom resource.",
            CUSTOM,
        ),
        Code::UnsafeHandover => (
            "error",
            "The deployment removes a native property that a Custom::NodegroupUpdate takes over. CloudFormation undoes it first: it strips taints and labels, or sends the nodes back to the launch template's default version.",
            "Keep the native property, frozen at its deployed value.",
            CUSTOM,
        ),
        Code::RollOutlastsTimeout => (
            "warning",
            "A custom resource starts a roll that may take longer than CloudFormation waits for it, which is one hour at most.",
            "Keep the version on the native resource, which gets 36 hours, or raise MaxUnavailable.",
            "The CloudFormation User Guide, on ServiceTimeout.",
        ),
        Code::RepeatedKey => (
            "warning",
            "A map in the template has the same key twice. CloudFormation takes such a template, and which of the two values it uses is not established.",
            "Keep one of the two.",
            "aws-samples/amazon-eks-security-immersion-day, a published template that repeats a key.",
        ),
        Code::BucketNeeded => (
            "note",
            "A template that ngplan would deploy is over 51,200 bytes, or is a nested one with a hold. CloudFormation takes either only from S3.",
            "Give `prepare` or `apply` a bucket in the stack's region with --s3-bucket.",
            "The CloudFormation API reference for CreateChangeSet.",
        ),
        Code::SsmNotRead => (
            "note",
            "A nodegroup or its launch template takes a value from SSM, and an offline plan cannot tell whether that value has moved. If it is an AMI and has moved, the deployment rolls the nodes.",
            "Plan against the deployed stack, which reads the value.",
            "The CloudFormation User Guide, on SSM parameter types and dynamic references.",
        ),
        Code::SsmChangeAlone => (
            "warning",
            "A {{resolve:ssm:}} reference has a new value, and nothing else in the stack changes. CloudFormation has been seen to find nothing to do then, which leaves the nodes as they are.",
            "Read the value through a parameter of type AWS::SSM::Parameter::Value<String>, or name its version in the reference.",
            "aws-cloudformation/cloudformation-coverage-roadmap#844.",
        ),
        Code::RollOutlastsWait => (
            "warning",
            "A roll that is left to your own deployment may take more than an hour. The AWS CLI and SAM stop waiting then and report a failure, while CloudFormation goes on.",
            "Run `ngplan apply`, which waits to the end, or raise MaxUnavailable.",
            "The source of `aws cloudformation deploy` and of the SAM CLI.",
        ),
        Code::ReplacementWithoutRollback => (
            "error",
            "The deployment replaces a resource, and --disable-rollback is given. CloudFormation refuses that late, and leaves the stack in UPDATE_FAILED.",
            "Leave out --disable-rollback.",
            "aws/aws-cdk#30546.",
        ),
        Code::NotChecked => (
            "note",
            "An optional read of AWS or Kubernetes was denied, or got no answer. The plan goes on without it, so what depends on it is uncertain, and a roll may still be blocked.",
            "Allow what the finding lists; docs/permissions.md has the statements and the ClusterRole. For a private endpoint, see docs/readiness.md.",
            OWN,
        ),
        Code::InvalidLaunchTemplate => (
            "error; warning when uncertain",
            "EKS refuses the launch template for this nodegroup. It has an instance profile, a subnet, hibernation or Spot options; or it conflicts with the nodegroup's InstanceTypes, DiskSize, RemoteAccess or AmiType; or its ImageId comes or goes on a running nodegroup; or its user data for Amazon Linux is not a MIME multipart archive.",
            "Follow the finding's help. To move between your own image and EKS's, replace the nodegroup.",
            "The EKS API reference for LaunchTemplateSpecification, and the EKS User Guide on launch templates.",
        ),
        Code::InstanceTypeMismatch => (
            "error; warning when uncertain",
            "An instance type has another architecture than the AmiType. A family that ngplan does not know is never reported.",
            "Use an ARM AmiType for Graviton types, and an x86-64 one for the others.",
            "eksctl-io/eksctl#8444, which shows EKS's refusal.",
        ),
        Code::UserDataMismatch => (
            "warning",
            "The user data is for another operating system than the image, such as a call of bootstrap.sh on AL2023. EKS takes it, and the nodes never join.",
            "Rewrite the user data for the image: a NodeConfig for AL2023, TOML for Bottlerocket, PowerShell for Windows.",
            "aws/containers-roadmap#2455, and the EKS User Guide on launch templates.",
        ),
        Code::VersionSkew => (
            "warning",
            "After the control plane's upgrade, the nodes would trail it by more than three minors, which Kubernetes does not support.",
            "Upgrade the nodegroup first.",
            "The Kubernetes version skew policy.",
        ),
        Code::SharedRoleRemoved => (
            "warning",
            "The last managed nodegroup with this node role goes, and self-managed nodes in the app use the role too. EKS then takes the role out of aws-auth, and those nodes leave the cluster.",
            "Give the self-managed nodes a role of their own first, or map the role again afterwards.",
            "The EKS User Guide, on deleting a managed node group.",
        ),
        Code::NodegroupUnhealthy => (
            "error for an issue under which EKS refuses a roll; otherwise warning",
            "EKS lists an issue in the nodegroup's health. It refuses to roll a nodegroup with any issue but AsgInstanceLaunchFailures, InstanceLimitExceeded, InsufficientFreeAddresses, ClusterUnreachable and Ec2LaunchTemplateVersionMismatch.",
            "Follow the finding's help, which depends on the issue's code.",
            "The EKS API reference for Issue, and EKS's own refusal.",
        ),
        Code::RollBlocked => (
            "error when no healthy state would allow the eviction; warning when it is refused only for now, and for Jobs, budgets that an operator owns and workloads that tolerate the drain",
            "The roll is not forced, and a pod on the old nodes cannot be evicted: its disruption budget allows none, several budgets select it, or it tolerates the drain's taint and comes back. EKS gives up after 15 minutes with PodEvictionFailure.",
            "Correct each workload as the finding says; docs/readiness.md has the rules. Forcing the roll kills the pods instead.",
            "The Kubernetes API server's eviction rules, and the EKS User Guide on the phases of a managed node update.",
        ),
        Code::ForcedEviction => (
            "warning",
            "A pod on the old nodes cannot be evicted, and is killed in spite of its disruption budget: after 15 minutes in a forced roll, which is the CDK's default, and within 5 when its nodegroup is replaced or deleted.",
            "Correct each workload as the finding says. Set ForceUpdateEnabled to false to have such a roll stopped beforehand.",
            "The EKS User Guide, on updating and on deleting a managed node group.",
        ),
        Code::SubnetFull => (
            "error when a roll needs a node in a zone that has no free address; warning when addresses are short",
            "The subnets may lack addresses for a roll's extra nodes, or for a new nodegroup. A roll launches a node in each zone that has one, unless its strategy is MINIMAL.",
            "Free addresses, or set UpdateConfig.UpdateStrategy to MINIMAL.",
            ROLLS,
        ),
        Code::QuotaShort => (
            "warning",
            "The nodes that are launched at one time may take the account past an EC2 quota on vCPUs.",
            "Raise the quota in Service Quotas, roll fewer nodegroups at once with --max-parallel, or set UpdateConfig.UpdateStrategy to MINIMAL.",
            ROLLS,
        ),
        Code::AddonIncompatible => (
            "warning",
            "The control plane is upgraded, and EKS does not list an add-on's version for the new Kubernetes version.",
            "Update the add-on with the control plane, or before it.",
            "The EKS API reference for DescribeAddonVersions.",
        ),
        Code::UpgradeInsight => (
            "warning",
            "The control plane is upgraded, and one of EKS's upgrade insights for that version is not passing.",
            "Read the insight in the EKS console. EKS refreshes insights once a day, so one may be out of date.",
            "The EKS User Guide, on cluster insights.",
        ),
        Code::UndrainedRemoval => (
            "warning",
            "A nodegroup is replaced or deleted with its pods on it. EKS drains all of its nodes at once, and terminates them after five minutes whatever the disruption budgets say. The warning also names a nodegroup that an unfinished replacement has left outside the stack.",
            "Give `prepare` or `apply` the template with --drain; docs/replacement.md shows how.",
            "The EKS User Guide, on deleting a managed node group.",
        ),
        Code::DrainBlocked => (
            "error; warning when the drain may only stall, or the replacement is only possible",
            "A drain cannot be made. A pod can never be evicted, has no owner, or fits no other node; or the nodegroup's cluster may change or go; or the cluster does not let ngplan in; or a nodegroup that is to stay after all is still drained. The warning is about Jobs, budgets that refuse only for now, and pods that tolerate a cordon.",
            "Correct what the finding names. Accepting it evicts pods that have no owner or no room, and takes a workload that has lost pods to be scaled down if its scale cannot be read. It never overrides a budget, and cannot stand in for access to the cluster.",
            DRAINS,
        ),
        Code::DrainPlanned => (
            "note",
            "ngplan writes to the cluster: it cordons nodes and evicts their pods, or takes its cordons off again. Under a fixed NodegroupName the pods move twice. A release that knows no drains cannot read this code, and so refuses the saved plan.",
            "None is needed. To move the pods only once, change NodegroupName too, or remove it.",
            DRAINS,
        ),
        Code::DrainLosesData => (
            "warning",
            "A pod that is to be moved has an emptyDir volume, whose content is deleted with the pod.",
            "Save whatever in it is more than a cache.",
            "The Kubernetes documentation, on volumes.",
        ),
        Code::EvictingTaint => (
            "warning",
            "A nodegroup that has nodes gets a NO_EXECUTE taint. Once a node has it, Kubernetes deletes each pod there that does not tolerate it, and asks no disruption budget. Whether EKS puts a new taint on running nodes is not established, so ngplan assumes that it may.",
            "Give the pods that are to stay a toleration first. To keep only new pods away, use NO_SCHEDULE.",
            "The Kubernetes documentation, on taints and tolerations.",
        ),
        Code::AmiBehind => (
            "warning in `status`; note in `update`",
            "AWS has published a newer AMI release for the nodegroup's AmiType and Kubernetes version.",
            "Set ReleaseVersion to it in the template. For a nodegroup without a stack, run `ngplan update --release-version latest`. Either rolls the nodes.",
            "The EKS User Guide, on retrieving the recommended AMI from SSM.",
        ),
        Code::SupportEnding => (
            "warning",
            "The standard support for a cluster's or a nodegroup's Kubernetes version ends within 90 days, or has ended. Extended support costs more, and at its end EKS upgrades the control plane itself. Or the nodegroup runs Amazon Linux 2, which has had no new AMI since 26 November 2025.",
            "Upgrade the control plane and then the nodegroups, as docs/walkthroughs.md shows. Move from Amazon Linux 2 with `ngplan apply --drain`.",
            "The EKS API reference for DescribeClusterVersions, and the EKS User Guide on the end of Amazon Linux 2.",
        ),
    };
    Entry { severity, cause, remedy, source }
}
