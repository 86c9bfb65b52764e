//! Any type that is not simulated: it gets an id and attributes that last until it is replaced.

use super::{Site, Wait};
use crate::World;
use crate::cfn::Resource;
use crate::ids::Ids;

pub(super) fn attribute(resource: &Resource, name: &str) -> String {
    match (resource.properties[name].as_str(), name) {
        (Some(property), _) => property.into(),
        (None, "Id" | "GroupId" | "SubnetId" | "VpcId" | "Name" | "RoleName") => resource.physical_id.clone(),
        (None, _) => format!("{}-{}", name.to_lowercase(), Ids::derived_from((&resource.physical_id, name)).hex(12)),
    }
}

impl World {
    pub(super) fn create_generic_resource(&mut self, site: &Site, new: &mut Resource) -> Wait {
        new.physical_id = match new.kind.as_str() {
            "AWS::EC2::VPC" => format!("vpc-0{}", self.ids.hex(16)),
            "AWS::EC2::Subnet" => format!("subnet-0{}", self.ids.hex(16)),
            "AWS::EC2::SecurityGroup" => format!("sg-0{}", self.ids.hex(16)),
            _ => self.name_for(site, new),
        };
        let (environment, id) = (site.environment(), &new.physical_id);
        let arn = match new.kind.as_str() {
            "AWS::IAM::Role" => format!("arn:aws:iam::{}:role/{id}", environment.account),
            "AWS::Lambda::Function" => environment.arn("lambda", &format!("function:{id}")),
            kind => environment.arn(&kind.split("::").nth(1).unwrap_or(kind).to_lowercase(), id),
        };
        new.attributes.insert("Arn".into(), arn);
        Wait::Nothing
    }
}
