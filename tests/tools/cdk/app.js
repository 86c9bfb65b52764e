// Two small apps. `--context app=flat|nested` picks one, and `--context release=N` its revision.
const { App, CfnParameter, NestedStack, Stack } = require("aws-cdk-lib");
const { CfnLaunchTemplate, CfnSecurityGroup } = require("aws-cdk-lib/aws-ec2");
const { CfnNodegroup } = require("aws-cdk-lib/aws-eks");
const { CfnRole } = require("aws-cdk-lib/aws-iam");

const app = new App();
const release = app.node.getContext("release");
const env = { account: "111122223333", region: "eu-west-1" };

function addRole(scope) {
  const trust = { Effect: "Allow", Principal: { Service: "ec2.amazonaws.com" }, Action: "sts:AssumeRole" };
  return new CfnRole(scope, "Role", { assumeRolePolicyDocument: { Version: "2012-10-17", Statement: [trust] } });
}

function addLaunchTemplate(scope, securityGroupIds) {
  const tagSpecifications = [{ resourceType: "instance", tags: [{ key: "release", value: release }] }];
  return new CfnLaunchTemplate(scope, "Template", { launchTemplateData: { securityGroupIds, tagSpecifications } });
}

function addNodegroup(scope, role, template, properties) {
  new CfnNodegroup(scope, "Workers", {
    clusterName: "prod",
    nodegroupName: "workers",
    nodeRole: role.attrArn,
    subnets: ["subnet-0a1b2c3d", "subnet-4e5f6a7b"],
    launchTemplate: { id: template.ref, version: template.attrLatestVersionNumber },
    ...properties,
  });
}

// The nodegroup's own text never changes. Release 2 edits the launch template and drops a stack tag.
function flat() {
  const tags = release === "1" ? { team: "web", trial: "yes" } : { team: "web" };
  const stack = new Stack(app, "Flat", { env, tags });
  const tier = new CfnParameter(stack, "Tier", { default: "web" });
  addNodegroup(stack, addRole(stack), addLaunchTemplate(stack), { labels: { tier: tier.valueAsString } });
}

// Access feeds Images a security group, and both feed Capacity. The role is create-only on the nodegroup.
function nested() {
  const parent = new Stack(app, "Nested", { env });
  const access = new NestedStack(parent, "Access");
  const group = new CfnSecurityGroup(access, "Group", { groupDescription: "Nodes", vpcId: "vpc-0a1b2c3d" });
  const template = addLaunchTemplate(new NestedStack(parent, "Images"), [group.attrGroupId]);
  addNodegroup(new NestedStack(parent, "Capacity"), addRole(access), template, { tags: { release } });
}

({ flat, nested })[app.node.getContext("app")]();
