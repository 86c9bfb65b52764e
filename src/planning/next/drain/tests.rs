//! The decisions of a drain, each from one look at a small cluster.

use serde_json::{Value as Json, json};

use super::*;
use crate::model::kubernetes::ClusterContents;
use crate::model::nodegroup::{Live, Mark, MarkReason, NodegroupName, Scaling, Settings, Status, drain_taint};
use crate::model::plan::{Address, AfterDrain};

const CORDONED_AT: &str = "2026-01-02T00:00:00Z";
const EARLIER: &str = "2026-01-01T00:00:00Z";
const LATER: &str = "2026-01-03T00:00:00Z";

/// The nodegroup `old` is tainted and its one node is cordoned. Its successor `new` has one node that is Ready.
struct Scene {
    nodes: Vec<Json>,
    pods: Vec<Json>,
    old: Live,
    new: Live,
}

fn mark() -> Mark {
    Mark { stack_arn: "stack".into(), resource: "Workers".into(), reason: MarkReason::Replaced }
}

fn live(name: &str) -> Live {
    let scaling_config = Some(Scaling { min_size: Some(0), max_size: Some(5), desired_size: Some(1) });
    Live {
        name: NodegroupName { cluster: "prod".into(), nodegroup: name.into() },
        arn: format!("arn of {name}"),
        status: Status::Active,
        health: Vec::new(),
        ami_type: None,
        capacity_type: None,
        placement: Default::default(),
        settings: Settings { scaling_config, ..Settings::default() },
    }
}

fn task() -> Task {
    let old = live("old");
    Task {
        address: Address::default(),
        name: old.name,
        arn: old.arn,
        endpoint: None,
        successors: vec!["new".into()],
        then: AfterDrain::Delete,
        mark: Some(mark()),
    }
}

fn node(nodegroup: &str, annotations: Json) -> Json {
    json!({
        "metadata": {"name": nodegroup, "labels": {"eks.amazonaws.com/nodegroup": nodegroup}, "annotations": annotations},
        "spec": {"unschedulable": nodegroup == "old"},
        "status": {
            "allocatable": {"cpu": "1930m", "memory": "7Gi", "pods": "29"},
            "conditions": [{"type": "Ready", "status": "True"}],
        },
    })
}

fn pod(name: &str, node: &str, created_at: &str, is_ready: bool) -> Json {
    let owner = json!({"kind": "StatefulSet", "name": name.split('-').next(), "controller": true});
    json!({
        "metadata": {"name": name, "namespace": "shop", "uid": name, "creationTimestamp": created_at, "ownerReferences": [owner]},
        "spec": {"nodeName": node},
        "status": {"phase": "Running", "conditions": [{"type": "Ready", "status": if is_ready { "True" } else { "False" }}]},
    })
}

impl Scene {
    fn new() -> Self {
        let mut old = live("old");
        old.settings.taints = Some(vec![drain_taint()]);
        old.settings.tags = Some(mark().tags());
        let nodes = vec![
            node("old", json!({"ngplan/draining-since": CORDONED_AT})),
            node("new", json!({"cluster-autoscaler.kubernetes.io/scale-down-disabled": "true"})),
        ];
        let pods = ["web-0", "web-1", "cart-0"].map(|name| pod(name, "old", EARLIER, true)).into();
        Self { nodes, pods, old, new: live("new") }
    }

    fn not_begun(&mut self) {
        self.old.settings.taints = None;
        self.nodes[0]["metadata"]["annotations"] = json!({});
        self.nodes[0]["spec"] = json!({});
    }

    fn writes(&self) -> String {
        let contents = ClusterContents {
            nodes: serde_json::from_value(json!(self.nodes)).unwrap(),
            pods: serde_json::from_value(json!(self.pods)).unwrap(),
            budgets: Vec::new(),
        };
        let nodegroups = [self.old.clone(), self.new.clone()];
        let seen = Observation::new(&contents, &[], &nodegroups);
        let decision =
            next_action(&[task()], Rules { max_parallel: None, is_forced: false }, &seen, &Memory::default());
        decision.writes.iter().map(in_words).collect::<Vec<_>>().join(", ")
    }
}

fn in_words(write: &Write) -> String {
    match write {
        Write::Evict { eviction, .. } => format!("evict {}", eviction.pod),
        Write::Grow { size, .. } => format!("grow to {size}"),
        Write::EditNode { node, edit: NodeEdit::Cordon { .. } } => format!("cordon {node}"),
        Write::ToOld { call, .. } => format!("{call:?}").to_lowercase(),
        other => format!("{other:?}"),
    }
}

fn requesting(cpu: &str) -> Json {
    json!({"resources": {"requests": {"cpu": cpu}}})
}

#[test]
fn each_look_leads_to_its_writes() {
    type Change = fn(&mut Scene);
    let cases: [(&str, Change, &str); 20] = [
        ("one pod of each workload goes", |_| {}, "evict cart-0, evict web-0"),
        ("nothing goes before the cordon", Scene::not_begun, "taint, cordon old"),
        (
            "smaller nodes make a larger successor",
            |scene| {
                scene.not_begun();
                scene.nodes[1]["status"]["allocatable"]["memory"] = json!("3000Mi");
            },
            "grow to 3",
        ),
        (
            "slightly smaller ones do not",
            |scene| {
                scene.not_begun();
                scene.nodes[1]["status"]["allocatable"]["cpu"] = json!("1.9");
            },
            "taint, cordon old",
        ),
        (
            "a successor that is not Ready is waited for",
            |scene| {
                scene.not_begun();
                scene.nodes[1]["status"]["conditions"] = json!([]);
            },
            "",
        ),
        (
            "a drain that was begun for another successor sizes this one too",
            |scene| scene.old.settings.scaling_config.as_mut().unwrap().desired_size = Some(4),
            "grow to 4",
        ),
        ("a node that has been added is cordoned", |scene| scene.nodes[0]["spec"] = json!({}), "cordon old"),
        (
            "another run's eviction is still terminating",
            |scene| scene.pods[0]["metadata"]["deletionTimestamp"] = json!(LATER),
            "evict cart-0",
        ),
        ("its new pod is not Ready", |scene| scene.pods[0] = pod("web-0", "new", LATER, false), "evict cart-0"),
        (
            "a pod that was ailing before holds nothing up",
            |scene| scene.pods[0] = pod("web-0", "new", EARLIER, false),
            "evict cart-0, evict web-1",
        ),
        ("a pod has no owner", |scene| scene.pods[2]["metadata"]["ownerReferences"] = json!([]), "evict web-0"),
        (
            "a pod that runs once is left to finish",
            |scene| scene.pods[2]["spec"]["restartPolicy"] = json!("Never"),
            "evict web-0",
        ),
        ("a pod has no room", |scene| scene.pods[0]["spec"]["containers"] = json!([requesting("2")]), "grow to 2"),
        (
            "an init container needs no room beside the others",
            |scene| {
                scene.pods[0]["spec"]["containers"] = json!([requesting("1")]);
                scene.pods[0]["spec"]["initContainers"] = json!([requesting("1500m")]);
            },
            "evict cart-0, evict web-0",
        ),
        ("an empty nodegroup is deleted", |scene| scene.pods.clear(), "delete"),
        (
            "a pod that is terminating keeps its node",
            |scene| {
                scene.pods.truncate(1);
                scene.pods[0]["metadata"]["deletionTimestamp"] = json!(LATER);
            },
            "",
        ),
        ("nodes without the label may have pods", |scene| scene.nodes[0]["metadata"]["labels"] = json!({}), ""),
        (
            "and so may those of a nodegroup that is degraded",
            |scene| {
                scene.nodes[0]["metadata"]["labels"] = json!({});
                scene.old.status = Status::Degraded;
            },
            "",
        ),
        (
            "Karpenter's nodes are none of them",
            |scene| scene.nodes[0]["metadata"]["labels"] = json!({"karpenter.sh/nodepool": "default"}),
            "delete",
        ),
        ("a later nodegroup has taken the name", |scene| scene.old.arn = "another".into(), ""),
    ];
    for (case, change, expected) in cases {
        let mut scene = Scene::new();
        change(&mut scene);
        assert_eq!(scene.writes(), expected, "{case}");
    }
}

#[test]
fn only_a_marked_nodegroup_outside_its_stack_may_be_deleted() {
    let marked = Scene::new().old;
    assert_eq!(objection_to_deleting(&task(), &marked, &[]), None);
    assert_eq!(objection_to_deleting(&task(), &marked, &[task().name]), Some(Objection::InStack));
    assert_eq!(objection_to_deleting(&task(), &live("old"), &[]), Some(Objection::NotMarked));
    let of_another_stack = Task { mark: Some(Mark { stack_arn: "other".into(), ..mark() }), ..task() };
    assert_eq!(objection_to_deleting(&of_another_stack, &marked, &[]), Some(Objection::NotMarked));
}
