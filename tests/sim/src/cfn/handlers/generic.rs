//! Any type that is not simulated: it gets an id and attributes that last until it is replaced.

use super::{Site, Started, Wait};
use crate::cfn::Resource;
use crate::ids::Ids;
use crate::{StackStatus, World};

pub(super) fn attribute(resource: &Resource, name: &str) -> String {
    match (resource.properties[name].as_str(), name) {
        (Some(property), _) => property.into(),
        (None, "Id" | "GroupId" | "GroupName" | "SubnetId" | "VpcId" | "Name" | "RoleName") => {
            resource.physical_id.clone()
        }
        (None, _) => format!("{}-{}", name.to_lowercase(), Ids::derived_from((&resource.physical_id, name)).hex(12)),
    }
}

impl World {
    pub(super) fn create_generic_resource(&mut self, site: &Site, new: &mut Resource) -> Started {
        new.physical_id = match new.kind.as_str() {
            "AWS::EC2::VPC" => format!("vpc-0{}", self.ids.hex(16)),
            "AWS::EC2::Subnet" => format!("subnet-0{}", self.ids.hex(16)),
            "AWS::EC2::SecurityGroup" => format!("sg-0{}", self.ids.hex(16)),
            _ => self.name_for(site, new),
        };
        let replaced = self.cfn.stacks[site.stack].resources.get(site.logical_id);
        if replaced.is_some_and(|old| old.status != StackStatus::CreateFailed && old.physical_id == new.physical_id) {
            return Err(format!(
                "CloudFormation cannot update a stack when a custom-named resource requires replacing. \
                 Rename {} and update the stack again.",
                new.physical_id
            ));
        }
        let (environment, id) = (site.environment(), &new.physical_id);
        let arn = match new.kind.as_str() {
            "AWS::IAM::Role" => format!("arn:aws:iam::{}:role/{id}", environment.account),
            "AWS::Lambda::Function" => environment.arn("lambda", &format!("function:{id}")),
            kind => environment.arn(&kind.split("::").nth(1).unwrap_or(kind).to_lowercase(), id),
        };
        new.attributes.insert("Arn".into(), arn);
        Ok(Wait::Nothing)
    }
}
