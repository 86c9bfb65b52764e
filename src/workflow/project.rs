//! The user's templates, with where and how each stack deploys.

use std::collections::BTreeMap;

use crate::model::arn::{S3Object, partition_of};
use crate::model::plan::{Finding, StackId};
use crate::model::template::app::App;
use crate::workflow::cloud::{Access, Role};

#[derive(Clone, Default)]
pub struct Project {
    pub app: App,
    /// Only a cloud assembly has these.
    pub targets: BTreeMap<StackId, Target>,
    pub findings: Vec<Finding>,
    /// Two selected artifacts deploy to one stack, and only the first is in `app`.
    pub has_duplicates: bool,
}

/// What a cloud assembly's manifest says of a stack. Texts may hold placeholders such as `${AWS::Region}`.
#[derive(Clone, Default)]
pub struct Target {
    /// The lookup role, unless binding finds that only another can read.
    pub reading_role: Option<Role>,
    pub deploy_role: Option<Role>,
    pub execution_role: Option<String>,
    pub notification_arns: Vec<String>,
    /// Where the stack's own template is published, and so where intermediate ones can go.
    pub template: Option<Asset>,
    pub assets: Vec<Asset>,
    pub asset_listing: Option<AssetListing>,
}

/// What the CDK's tools have to be told to publish a stack's assets.
#[derive(Clone)]
pub struct AssetListing {
    pub manifest: String,
    pub assembly: String,
    pub display_name: String,
}

#[derive(Clone)]
pub struct Asset {
    pub object: S3Object,
    pub access: Access,
}

impl Project {
    pub fn target(&self, stack: &StackId) -> Target {
        self.targets.get(stack).cloned().unwrap_or_default()
    }

    pub fn reading(&self, stack: &StackId) -> Access {
        let role = self.targets.get(stack).and_then(|target| target.reading_role.clone());
        Access { region: stack.region.clone(), role }
    }

    pub fn deploying(&self, stack: &StackId) -> Access {
        Access {
            region: stack.region.clone(),
            role: self.targets.get(stack).and_then(|target| target.deploy_role.clone()),
        }
    }

    /// The role that publishes a stack's files. Unlike the lookup role, it may decrypt them.
    pub fn publishing(&self, stack: &StackId) -> Option<Access> {
        let target = self.targets.get(stack)?;
        Some(target.template.as_ref().or(target.assets.first())?.access.clone())
    }

    /// Gives every stack an account and a region.
    pub fn bind(&mut self, account: &str, region: &str) {
        let bound = |id: &StackId| StackId {
            name: id.name.clone(),
            account: id.account.clone().or_else(|| Some(account.into())),
            region: id.region.clone().or_else(|| Some(region.into())),
        };
        for stack in &mut self.app.stacks {
            stack.root = bound(&stack.root);
            stack.after = stack.after.iter().map(bound).collect();
        }
        let targets = std::mem::take(&mut self.targets).into_iter();
        self.targets = targets.map(|(id, target)| (bound(&id), target.filled_in(&bound(&id)))).collect();
    }
}

impl Target {
    fn filled_in(mut self, stack: &StackId) -> Self {
        let (account, region) =
            (stack.account.as_deref().unwrap_or_default(), stack.region.as_deref().unwrap_or_default());
        let partition = partition_of(region).map_or("aws", |partition| partition.name);
        let mut texts: Vec<&mut String> = self.execution_role.iter_mut().chain(&mut self.notification_arns).collect();
        texts.extend(self.reading_role.iter_mut().chain(&mut self.deploy_role).map(|role| &mut role.arn));
        for asset in self.template.iter_mut().chain(&mut self.assets) {
            texts.extend([&mut asset.object.bucket, asset.access.region.get_or_insert_with(|| region.into())]);
            texts.extend(asset.access.role.as_mut().map(|role| &mut role.arn));
        }
        for text in texts {
            *text = text
                .replace("${AWS::Partition}", partition)
                .replace("${AWS::AccountId}", account)
                .replace("${AWS::Region}", region);
        }
        self
    }
}
