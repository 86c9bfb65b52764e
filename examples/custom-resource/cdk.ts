import { CustomResource, Fn } from "aws-cdk-lib";
import { CfnLaunchTemplate } from "aws-cdk-lib/aws-ec2";
import { CfnNodegroup } from "aws-cdk-lib/aws-eks";

function nodegroupUpdate(workers: CfnNodegroup, properties: Record<string, unknown>): CustomResource {
  return new CustomResource(workers, "Update", {
    resourceType: "Custom::NodegroupUpdate",
    serviceToken: Fn.importValue("ngplan-ServiceToken"),
    properties: { ClusterName: workers.attrClusterName, NodegroupName: workers.attrNodegroupName, ...properties },
  });
}

/** `workers` names a fixed version of `template`, and the custom resource moves it on. */
export function everything(workers: CfnNodegroup, template: CfnLaunchTemplate, release: string): CustomResource {
  return nodegroupUpdate(workers, {
    LaunchTemplate: { Id: template.ref, Version: template.attrLatestVersionNumber },
    Labels: { tier: "web" },
    Tags: { release },
  });
}

/** `workers` follows its launch template, and nothing else of it may change: keep `Tags.of` away from it. */
export function versionOnNative(workers: CfnNodegroup, release: string): CustomResource {
  return nodegroupUpdate(workers, { Labels: { tier: "web" }, Tags: { release } });
}
