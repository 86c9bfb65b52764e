//! Makes the calls to EKS through its SDK.

use aws_sdk_eks::types as sdk;

use super::{Client, all_pages, eks_settings, incomplete};
use crate::model::nodegroup::{
    Cluster, Endpoint, Issue, Live, NodegroupName, Placement, RollTarget, Status, Update, UpdateState,
};
use crate::model::plan::{ConfigRequest, Request, VersionRequest};
use crate::workflow::cloud::{Eks, Reply};

impl Eks for Client {
    async fn nodegroup(&self, name: &NodegroupName) -> Reply<Live> {
        const ACTION: &str = "eks:DescribeNodegroup";
        let request = self.eks.describe_nodegroup().cluster_name(&name.cluster).nodegroup_name(&name.nodegroup);
        let nodegroup = self.pace.request(ACTION, request.send()).await?.nodegroup.ok_or_else(|| incomplete(ACTION))?;
        Ok(Live {
            name: name.clone(),
            arn: nodegroup.nodegroup_arn.clone().ok_or_else(|| incomplete(ACTION))?,
            status: nodegroup.status().and_then(|status| status.as_str().parse().ok()).unwrap_or(Status::Active),
            health: nodegroup
                .health()
                .map(|health| health.issues().iter().map(read_issue).collect())
                .unwrap_or_default(),
            ami_type: nodegroup.ami_type().map(ToString::to_string),
            capacity_type: nodegroup.capacity_type().map(ToString::to_string),
            placement: Placement {
                node_role: nodegroup.node_role.clone(),
                subnets: nodegroup.subnets.clone(),
                instance_types: nodegroup.instance_types.clone(),
                disk_size: nodegroup.disk_size,
            },
            settings: eks_settings::read(nodegroup),
        })
    }

    async fn cluster(&self, name: &str) -> Reply<Cluster> {
        const ACTION: &str = "eks:DescribeCluster";
        let answer = self.pace.request(ACTION, self.eks.describe_cluster().name(name).send()).await?;
        let cluster = answer.cluster.ok_or_else(|| incomplete(ACTION))?;
        let updating = cluster.status == Some(sdk::ClusterStatus::Updating);
        let endpoint = read_endpoint(name, &cluster);
        Ok(Cluster { version: cluster.version.ok_or_else(|| incomplete(ACTION))?, updating, endpoint })
    }

    async fn update_ids(&self, name: &NodegroupName) -> Reply<Vec<String>> {
        const ACTION: &str = "eks:ListUpdates";
        all_pages(ACTION, async |token| {
            let request = self.eks.list_updates().name(&name.cluster).nodegroup_name(&name.nodegroup);
            let page = self.pace.request(ACTION, request.set_next_token(token).send()).await?;
            Ok((page.update_ids.unwrap_or_default(), page.next_token))
        })
        .await
    }

    async fn update(&self, name: &NodegroupName, id: &str) -> Reply<Update> {
        const ACTION: &str = "eks:DescribeUpdate";
        if let Some(update) = self.finished_updates.borrow().get(id) {
            return Ok(update.clone());
        }
        let request = self.eks.describe_update().name(&name.cluster).nodegroup_name(&name.nodegroup).update_id(id);
        let update = read_update(ACTION, self.pace.request(ACTION, request.send()).await?.update)?;
        if update.state != UpdateState::Running {
            self.finished_updates.borrow_mut().insert(id.into(), update.clone());
        }
        Ok(update)
    }

    async fn send(&self, live: &Live, request: &Request, token: &str) -> Reply<Option<Update>> {
        match request {
            Request::UntagResource { keys } => {
                let call = self.eks.untag_resource().resource_arn(&live.arn).set_tag_keys(Some(keys.clone()));
                self.pace.request("eks:UntagResource", call.send()).await?;
                Ok(None)
            }
            Request::TagResource { tags } => {
                let tags = tags.clone().into_iter().collect();
                let call = self.eks.tag_resource().resource_arn(&live.arn).set_tags(Some(tags));
                self.pace.request("eks:TagResource", call.send()).await?;
                Ok(None)
            }
            Request::UpdateNodegroupConfig(config) => Ok(Some(self.update_config(live, config, token).await?)),
            Request::UpdateNodegroupVersion(version) => Ok(Some(self.update_version(live, version, token).await?)),
        }
    }
}

impl Client {
    async fn update_config(&self, live: &Live, request: &ConfigRequest, token: &str) -> Reply<Update> {
        const ACTION: &str = "eks:UpdateNodegroupConfig";
        let call = self
            .eks
            .update_nodegroup_config()
            .cluster_name(&live.name.cluster)
            .nodegroup_name(&live.name.nodegroup)
            .client_request_token(token);
        let call = eks_settings::write(call, request, &live.settings);
        read_update(ACTION, self.pace.request(ACTION, call.send()).await?.update)
    }

    async fn update_version(&self, live: &Live, request: &VersionRequest, token: &str) -> Reply<Update> {
        const ACTION: &str = "eks:UpdateNodegroupVersion";
        let VersionRequest { version, release_version, launch_template, force } = request.clone();
        let mut call = self
            .eks
            .update_nodegroup_version()
            .cluster_name(&live.name.cluster)
            .nodegroup_name(&live.name.nodegroup)
            .client_request_token(token)
            .set_version(version)
            .set_release_version(release_version)
            .set_launch_template(launch_template.map(eks_settings::write_launch_template));
        if force {
            call = call.force(true);
        }
        read_update(ACTION, self.pace.request(ACTION, call.send()).await?.update)
    }
}

fn read_endpoint(name: &str, cluster: &sdk::Cluster) -> Option<Endpoint> {
    let is_restricted = cluster.resources_vpc_config().is_some_and(|network| {
        !network.endpoint_public_access || !network.public_access_cidrs().iter().any(|cidr| cidr == "0.0.0.0/0")
    });
    Some(Endpoint {
        cluster_name: name.into(),
        url: cluster.endpoint.clone()?,
        certificate_authority: cluster.certificate_authority()?.data.clone()?,
        is_restricted,
    })
}

fn read_issue(issue: &sdk::Issue) -> Issue {
    Issue {
        code: issue.code().map_or("Unknown", sdk::NodegroupIssueCode::as_str).into(),
        message: issue.message().unwrap_or_default().into(),
        resource_ids: issue.resource_ids().to_vec(),
    }
}

fn read_update(action: &'static str, update: Option<sdk::Update>) -> Reply<Update> {
    let update = update.ok_or_else(|| incomplete(action))?;
    Ok(Update {
        id: update.id.clone().ok_or_else(|| incomplete(action))?,
        state: UpdateState::from_status(update.status().map_or("", sdk::UpdateStatus::as_str)),
        roll: read_roll(&update),
        created_at: update.created_at().map_or(0.0, |time| time.as_secs_f64()),
        errors: update.errors().iter().map(read_error).collect(),
    })
}

fn read_roll(update: &sdk::Update) -> Option<RollTarget> {
    if update.r#type() != Some(&sdk::UpdateType::VersionUpdate) {
        return None;
    }
    Some(RollTarget {
        version: parameter(update, sdk::UpdateParamType::Version),
        release_version: parameter(update, sdk::UpdateParamType::ReleaseVersion),
        launch_template_version: parameter(update, sdk::UpdateParamType::LaunchTemplateVersion).map(Into::into),
    })
}

fn parameter(update: &sdk::Update, wanted: sdk::UpdateParamType) -> Option<String> {
    update.params().iter().find(|parameter| parameter.r#type() == Some(&wanted))?.value.clone()
}

fn read_error(error: &sdk::ErrorDetail) -> Issue {
    Issue {
        code: error.error_code().map_or("Unknown", sdk::ErrorCode::as_str).into(),
        message: error.error_message().unwrap_or_default().into(),
        resource_ids: error.resource_ids().to_vec(),
    }
}
