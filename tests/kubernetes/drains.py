"""Each edit that takes nodes away causes an outage or fails, and with `--drain` does neither."""

import json
import time
from collections.abc import Callable

import edits
from authenticator import authenticator
from cluster import Cluster
from control_plane import Json, control_plane, scheduler
from edits import AUTOSCALED_SIZE, Edit
from nodes import is_ready
from roles import apply_documented_role
from simulator import expect, expect_in, simulator
from workloads import REPLICAS, WEB_MIN_AVAILABLE, add_workloads, app_of, fewest_serving, new_pods_refused, set_web_budget

CONTROLLERS = ["disruption", "deployment", "replicaset", "daemonset", "nodelifecycle"]
DEPLOY = "aws cloudformation deploy --template-file after.yaml --stack-name Nodes"
DRAIN = "ngplan apply after.yaml --stack-name Nodes --drain --yes"
AWS_FAILED = 255
FAILED = 1
BLOCKED = 3
TAINT = "ngplan/draining"
SCALE_DOWN_DISABLED = "cluster-autoscaler.kubernetes.io/scale-down-disabled"
ALL_REPLICAS = sum(REPLICAS.values())


def expect_outage(cluster: Cluster, edit: Edit) -> None:
    """This also shows that the count of serving pods and the list of killed ones can tell an outage."""
    cluster.set_up(edit)
    cluster.run(DEPLOY)
    # The successor starts at the template's size, so one replica has no room and the workloads never fully recover.
    cluster.wait_until(lambda: len([pod for pod in replicas(cluster.pods()) if is_ready(pod)]) == ALL_REPLICAS - 1)
    expect("the fewest serving pods", fewest_serving(cluster.plane, cluster.pods_at_start), {"web": 0, "api": 0})
    expect("the pods that were spared", names(replicas(cluster.pods_at_start)) - set(cluster.kubelet.killed), set())


def plain_deployment_under_a_generated_name(cluster: Cluster) -> None:
    expect_outage(cluster, edits.GENERATED_NAME)


def plain_deployment_under_a_fixed_name(cluster: Cluster) -> None:
    cluster.set_up(edits.FIXED_NAME)
    cluster.run(DEPLOY, exits=AWS_FAILED)
    [stack] = cluster.sim.report()["stacks"]
    expect("the stack's status", stack["status"], "UPDATE_ROLLBACK_COMPLETE")
    expect_in(stack["failure"], "already exists")


def plain_deployment_of_a_renamed_logical_id(cluster: Cluster) -> None:
    expect_outage(cluster, edits.RENAMED_LOGICAL_ID)


def drain_under_a_generated_name(cluster: Cluster) -> None:
    cluster.set_up(edits.GENERATED_NAME)
    cluster.run(DRAIN)
    expect_clean_finish(cluster, edits.GENERATED_NAME, moves=1)


def drain_under_a_fixed_name(cluster: Cluster) -> None:
    cluster.set_up(edits.FIXED_NAME)
    cluster.run(DRAIN)
    expect_clean_finish(cluster, edits.FIXED_NAME, moves=2)
    expect("the successor's name", cluster.nodegroups()[-1]["name"], "workers")


def drain_of_a_renamed_logical_id(cluster: Cluster) -> None:
    cluster.set_up(edits.RENAMED_LOGICAL_ID)
    cluster.run(DRAIN)
    expect_clean_finish(cluster, edits.RENAMED_LOGICAL_ID, moves=1)


def drain_that_could_never_end_is_blocked(cluster: Cluster) -> None:
    cluster.set_up(edits.GENERATED_NAME)
    set_web_budget(cluster.plane, "100%")
    cluster.wait_until(cluster.is_healthy)
    aws_writes = cluster.sim.report()["writes"]
    output = cluster.run(DRAIN, exits=BLOCKED)
    expect_in(output.stdout + output.stderr, "error[drain-blocked]")
    expect("the writes to AWS", cluster.sim.report()["writes"], aws_writes)
    expect("the writes to Kubernetes", cluster.kubernetes_writes(), [])


def drain_that_gets_stuck_is_undone_and_resumed(cluster: Cluster) -> None:
    cluster.set_up(edits.NEW_NAME)
    old_nodes = names(cluster.nodes())
    command = f"{DRAIN} --drain-timeout 10s"

    def tighten_the_budget_after_an_eviction() -> None:
        if count_evictions(cluster) > 0:
            set_web_budget(cluster.plane, "100%")

    output = cluster.run(command, exits=FAILED, meanwhile=tighten_the_budget_after_an_eviction)
    cluster.wait_until(cluster.is_healthy)
    stuck = [pod for pod in cluster.pods() if app_of(pod) == "web" and pod["spec"]["nodeName"] in old_nodes]
    # The progress lines name pods too, so only the error counts.
    _, _, error = output.stderr.partition("error")
    expect("whether the error names a stuck pod", any(name in error for name in names(stuck)), True)
    expect("the old nodes that are not Ready", old_nodes - names([it for it in cluster.nodes() if is_ready(it)]), set())
    expect("the cordoned nodes", cordoned(cluster), old_nodes)
    expect("the old nodegroup's taints", taint_keys(cluster.nodegroups()[0]), [TAINT])
    protected = [node for node in cluster.nodes() if SCALE_DOWN_DISABLED in node["metadata"].get("annotations", {})]
    expect("the new nodes that an autoscaler may remove", names(cluster.nodes()) - old_nodes - names(protected), set())

    cluster.run("ngplan drain --cluster-name prod --nodegroup-name blue --undo --yes")
    expect("the old nodegroup's taints", taint_keys(cluster.nodegroups()[0]), [])
    # The stand-in takes a pass to bring a nodegroup's taints to its nodes.
    cluster.wait_until(lambda: all(TAINT not in taint_keys(node["spec"]) for node in cluster.nodes()))
    expect_no_trace_on_nodes(cluster)

    set_web_budget(cluster.plane, WEB_MIN_AVAILABLE)
    cluster.wait_until(cluster.is_healthy)
    cluster.run(command)
    expect_clean_finish(cluster, edits.NEW_NAME, moves=1)


def drain_whose_new_pods_are_refused_takes_no_second_pod(cluster: Cluster) -> None:
    cluster.set_up(edits.NEW_NAME)
    # A budget would stop the second run by itself.
    set_web_budget(cluster.plane, 0)
    cluster.wait_until(cluster.is_healthy)
    with new_pods_refused(cluster.plane):
        for _ in range(2):
            output = cluster.run(f"{DRAIN} --drain-timeout 10s", exits=FAILED)
        _, _, error = output.stderr.partition("error")
        expect_in(error, "and no other has been created")
        # That advice is for a workload whose scale could not be read.
        expect("whether the error suggests a scale-down", "scaled down" in error, False)
        fewest = fewest_serving(cluster.plane, cluster.pods_at_start)
        expect("the workloads that lost two pods", [app for app in REPLICAS if fewest[app] < REPLICAS[app] - 1], [])


def expect_clean_finish(cluster: Cluster, edit: Edit, moves: int) -> None:
    """`moves` is how often each replica has to move, which is also how many nodegroups are made and deleted."""
    *old, successor = cluster.nodegroups()
    expect("the old nodegroups", [nodegroup["status"] for nodegroup in old], ["DELETED"] * moves)
    expect("the successor's status and size", (successor["status"], successor["desired_size"]), ("ACTIVE", AUTOSCALED_SIZE))
    expect("the successor's taints", taint_keys(successor), [])
    deployed = json.loads(cluster.sim.run("aws cloudformation get-template --stack-name Nodes"))["TemplateBody"]
    expect("the stack's template", deployed, edit.after)

    cluster.wait_until(cluster.is_healthy)
    expect("the killed pods", cluster.kubelet.killed, [])
    # Each Deployment loses exactly the one pod that is on the move. For `web`, that is all that its budget allows.
    fewest = {"web": WEB_MIN_AVAILABLE, "api": REPLICAS["api"] - 1}
    expect("the fewest serving pods", fewest_serving(cluster.plane, cluster.pods_at_start), fewest)
    expect("the evictions", count_evictions(cluster), ALL_REPLICAS * moves)
    expect_no_trace_on_nodes(cluster)


def expect_no_trace_on_nodes(cluster: Cluster) -> None:
    for node in cluster.nodes():
        expect(f"what the drain left on {node['metadata']['name']}", traces_of_a_drain(node), [])


def traces_of_a_drain(node: Json) -> list[str]:
    annotations = node["metadata"].get("annotations", {})
    traces = [key for key in annotations if key.startswith("ngplan/") or key == SCALE_DOWN_DISABLED]
    if TAINT in taint_keys(node["spec"]):
        traces.append(TAINT)
    if node["spec"].get("unschedulable"):
        traces.append("a cordon")
    return traces


def count_evictions(cluster: Cluster) -> int:
    accepted = [write for write in cluster.kubernetes_writes() if write["responseStatus"]["code"] == 201]
    return len([write for write in accepted if write["objectRef"].get("subresource") == "eviction"])


def cordoned(cluster: Cluster) -> set[str]:
    return names([node for node in cluster.nodes() if node["spec"].get("unschedulable")])


def taint_keys(nodegroup_or_node_spec: Json) -> list[str]:
    return [taint["key"] for taint in nodegroup_or_node_spec.get("taints", [])]


def replicas(pods: list[Json]) -> list[Json]:
    return [pod for pod in pods if app_of(pod) in REPLICAS]


def names(objects: list[Json]) -> set[str]:
    return {it["metadata"]["name"] for it in objects}


CHECKS: list[Callable[[Cluster], None]] = [
    plain_deployment_under_a_generated_name,
    plain_deployment_under_a_fixed_name,
    plain_deployment_of_a_renamed_logical_id,
    drain_under_a_generated_name,
    drain_under_a_fixed_name,
    drain_of_a_renamed_logical_id,
    drain_that_could_never_end_is_blocked,
    drain_that_gets_stuck_is_undone_and_resumed,
    drain_whose_new_pods_are_refused_takes_no_second_pod,
]


def run(checks: list[Callable[[Cluster], None]]) -> None:
    with authenticator("prod") as eks, control_plane(eks.url, CONTROLLERS) as plane, scheduler(plane):
        apply_documented_role(plane, "ngplan-drain")
        add_workloads(plane)
        for check in checks:
            started = time.monotonic()
            with simulator() as sim:
                eks.secret_key = sim.environment["AWS_SECRET_ACCESS_KEY"]
                check(Cluster(sim, plane))
            print(f"kubernetes: ok {check.__name__} ({time.monotonic() - started:.0f} s)", flush=True)
