//! Lists a region's clusters, and the Kubernetes versions that EKS supports.

use aws_sdk_eks::types as sdk;

use super::{Client, all_pages};
use crate::model::upgrade::Support;
use crate::workflow::cloud::{Fleet, Reply, date_of};

impl Fleet for Client {
    async fn cluster_names(&self) -> Reply<Vec<String>> {
        const ACTION: &str = "eks:ListClusters";
        all_pages(ACTION, async |token| {
            let page = self.pace.request(ACTION, self.eks.list_clusters().set_next_token(token).send()).await?;
            Ok((page.clusters.unwrap_or_default(), page.next_token))
        })
        .await
    }

    async fn support(&self) -> Reply<Vec<Support>> {
        const ACTION: &str = "eks:DescribeClusterVersions";
        all_pages(ACTION, async |token| {
            let request = self.optional_eks.describe_cluster_versions().include_all(true).set_next_token(token);
            let page = self.pace.request(ACTION, request.send()).await?;
            Ok((page.cluster_versions().iter().filter_map(read_support).collect(), page.next_token))
        })
        .await
    }
}

fn read_support(version: &sdk::ClusterVersionInformation) -> Option<Support> {
    Some(Support {
        version: version.cluster_version.clone()?,
        standard_ends_on: date_of(version.end_of_standard_support_date?.try_into().ok()?),
        extended_ends_on: date_of(version.end_of_extended_support_date?.try_into().ok()?),
    })
}
