//! AWS::EC2::LaunchTemplate. Its handler adds versions, and can neither delete one nor set the default.

use super::{Site, Started, Wait};
use crate::cfn::template::texts;
use crate::cfn::{Resource, Tags};
use crate::{LaunchTemplate, World};

fn own_tags(template: &Resource) -> Tags {
    let specifications = template.properties["TagSpecifications"].as_array().into_iter().flatten();
    let tags = specifications.filter_map(|specification| specification["Tags"].as_array()).flatten();
    tags.map(|tag| (texts(&tag["Key"]).collect(), texts(&tag["Value"]).collect())).collect()
}

impl World {
    pub(super) fn create_launch_template_resource(&mut self, site: &Site, new: &mut Resource) -> Started {
        let name = self.name_for(site, new);
        if self.find_launch_template(site.environment(), None, Some(&name)).is_ok() {
            return Err(self.handler_failure("Launch template name already in use.", "AlreadyExists"));
        }
        new.physical_id = self.new_launch_template_id();
        self.launch_templates.push(LaunchTemplate {
            environment: site.environment().clone(),
            id: new.physical_id.clone(),
            name,
            default_version: 1,
            versions: vec![new.properties["LaunchTemplateData"].clone()],
            tags: own_tags(new),
        });
        Ok(Wait::Nothing)
    }

    pub(super) fn update_launch_template_resource(&mut self, site: &Site, old: &Resource, new: &Resource) -> Started {
        let differs = |property: &str| old.properties[property] != new.properties[property];
        let retagged = differs("TagSpecifications") || old.stack_tags != new.stack_tags;
        let mints = differs("LaunchTemplateData")
            || differs("VersionDescription")
            || retagged && self.switches.tag_mints_launch_template_version;
        let Some(template) = self.launch_templates.iter_mut().find(|it| it.id == new.physical_id) else {
            return Err(self.handler_failure("The specified launch template does not exist.", "NotFound"));
        };
        template.tags = own_tags(new);
        if mints && (!site.rolling_back || self.switches.rollback_mints_launch_template_version) {
            template.versions.push(new.properties["LaunchTemplateData"].clone());
        }
        Ok(Wait::Nothing)
    }
}
