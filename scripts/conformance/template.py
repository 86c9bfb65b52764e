"""The templates that the experiments deploy."""

from dataclasses import dataclass
from typing import Any

Template = dict[str, Any]

NODE_POLICIES = ["AmazonEKSWorkerNodePolicy", "AmazonEKS_CNI_Policy", "AmazonEC2ContainerRegistryReadOnly"]


@dataclass(frozen=True)
class Cluster:
    name: str
    subnets: list[str]
    instance_type: str


@dataclass(frozen=True)
class Design:
    """What the experiments vary. The defaults are what each one starts from."""

    # A tag for the instances. Changing it makes a new launch template version.
    release: str = "1"
    label: str = "a"
    tag: str = "a"
    max_size: int = 2
    # None follows the launch template's latest version.
    pinned_version: str | None = None
    stack_tag: str | None = None


def launch_template(release: Any) -> dict[str, Any]:
    tags = {"ResourceType": "instance", "Tags": [{"Key": "release", "Value": release}]}
    return {"Type": "AWS::EC2::LaunchTemplate", "Properties": {"LaunchTemplateData": {"TagSpecifications": [tags]}}}


def node_role() -> dict[str, Any]:
    """Deleting a nodegroup can take its role's access to the cluster away, so no other nodes may share the role."""
    trust = {"Effect": "Allow", "Principal": {"Service": "ec2.amazonaws.com"}, "Action": "sts:AssumeRole"}
    policies = [{"Fn::Sub": "arn:${AWS::Partition}:iam::aws:policy/" + name} for name in NODE_POLICIES]
    return {
        "Type": "AWS::IAM::Role",
        "Properties": {
            "AssumeRolePolicyDocument": {"Version": "2012-10-17", "Statement": [trust]},
            "ManagedPolicyArns": policies,
        },
    }


def nodes(cluster: Cluster, design: Design) -> Template:
    version = design.pinned_version or {"Fn::GetAtt": "Template.LatestVersionNumber"}
    nodegroup = {
        "ClusterName": cluster.name,
        "Subnets": cluster.subnets,
        "NodeRole": {"Fn::GetAtt": "Role.Arn"},
        "AmiType": "AL2023_x86_64_STANDARD",
        "InstanceTypes": [cluster.instance_type],
        "ScalingConfig": {"MinSize": 1, "DesiredSize": 1, "MaxSize": design.max_size},
        "LaunchTemplate": {"Id": {"Ref": "Template"}, "Version": version},
        "Labels": {"experiment": design.label},
        # The taint keeps the cluster's own workloads off these nodes.
        "Taints": [{"Key": "ngplan-conformance", "Value": "true", "Effect": "NO_SCHEDULE"}],
        "Tags": {"experiment": design.tag},
    }
    return {
        "Resources": {
            "Role": node_role(),
            "Template": launch_template(design.release),
            "Nodes": {"Type": "AWS::EKS::Nodegroup", "Properties": nodegroup},
        }
    }
