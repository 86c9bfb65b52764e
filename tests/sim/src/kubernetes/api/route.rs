//! What a request asks for, by its method and path.

use super::access::Access;
use super::{KubernetesList, KubernetesReply};
use crate::Action;

#[derive(Clone, Copy)]
pub(super) enum Route<'a> {
    List { list: KubernetesList, query: &'a str },
    PatchNode { name: &'a str },
    Evict { namespace: &'a str, name: &'a str },
    GetScale { namespace: &'a str, resource: &'a str, name: &'a str },
    ReviewAccess,
}

impl<'a> Route<'a> {
    pub fn of(method: &str, path_and_query: &'a str) -> Result<Self, KubernetesReply> {
        let (path, query) = path_and_query.split_once('?').unwrap_or((path_and_query, ""));
        let (allowed_method, route) = match path.split('/').skip(1).collect::<Vec<_>>()[..] {
            ["api", "v1", "nodes", name] => ("PATCH", Self::PatchNode { name }),
            ["api", "v1", "namespaces", namespace, "pods", name, "eviction"] => {
                ("POST", Self::Evict { namespace, name })
            }
            ["apis", "apps", "v1", "namespaces", namespace, resource, name, "scale"] => {
                ("GET", Self::GetScale { namespace, resource, name })
            }
            ["apis", "authorization.k8s.io", "v1", "selfsubjectaccessreviews"] => ("POST", Self::ReviewAccess),
            _ => ("GET", Self::List { list: KubernetesList::at(path).ok_or_else(KubernetesReply::not_found)?, query }),
        };
        if method != allowed_method {
            return Err(KubernetesReply::method_not_allowed());
        }
        if form_urlencoded::parse(query.as_bytes()).any(|(name, _)| name == "dryRun") {
            return Err(KubernetesReply::bad_request("dryRun is not simulated"));
        }
        Ok(route)
    }

    pub fn action(self) -> Action {
        match self {
            Self::List { list: KubernetesList::Nodes, .. } => Action::ListNodes,
            Self::List { list: KubernetesList::Pods, .. } => Action::ListPods,
            Self::List { list: KubernetesList::Budgets, .. } => Action::ListBudgets,
            Self::List { list: KubernetesList::Volumes, .. } => Action::ListVolumes,
            Self::PatchNode { .. } => Action::PatchNode,
            Self::Evict { .. } => Action::EvictPod,
            Self::GetScale { .. } => Action::GetScale,
            Self::ReviewAccess => Action::ReviewAccess,
        }
    }

    pub fn access(self) -> Access {
        match self {
            Self::List { list: list @ KubernetesList::Budgets, .. } => Access::new("list", "policy", list.resource()),
            Self::List { list, .. } => Access::new("list", "", list.resource()),
            Self::PatchNode { .. } => Access::new("patch", "", "nodes"),
            Self::Evict { .. } => Access::new("create", "", "pods/eviction"),
            Self::GetScale { resource, .. } => Access::new("get", "apps", &format!("{resource}/scale")),
            Self::ReviewAccess => Access::new("create", "authorization.k8s.io", "selfsubjectaccessreviews"),
        }
    }
}
