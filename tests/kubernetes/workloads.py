"""The workloads that a drain has to keep running, and how many of their pods were serving."""

from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from control_plane import ControlPlane, Json
from nodes import is_ready

PODS = "/api/v1/namespaces/shop/pods"
BUDGETS = "/apis/policy/v1/namespaces/shop/poddisruptionbudgets"
APPS = "/apis/apps/v1/namespaces/shop"
# `web` has a disruption budget, and `api` has none.
REPLICAS = {"web": 3, "api": 2}
WEB_MIN_AVAILABLE = 2
DAEMON_SET = "logs"


def add_workloads(plane: ControlPlane) -> None:
    plane.create("/api/v1/namespaces", {"metadata": {"name": "shop"}})
    plane.create(f"{APPS}/deployments", web())
    plane.create(f"{APPS}/deployments", api())
    plane.create(f"{APPS}/daemonsets", daemon_set())
    budget = {"selector": {"matchLabels": {"app": "web"}}, "minAvailable": WEB_MIN_AVAILABLE}
    plane.create(BUDGETS, {"metadata": {"name": "web"}, "spec": budget})


def web() -> Json:
    """A node has room for one of these pods, so they need the autoscaled size.

    An evicted pod outlasts the start of its successor. A drain that waits only for the successor kills it.
    """
    deployment = workload("web", cpu="1200m", stop_seconds=2)
    deployment["spec"]["replicas"] = REPLICAS["web"]
    return deployment


def api() -> Json:
    """Both pods share a node and stop at once, so only a drain that waits for each successor keeps one serving."""
    deployment = workload("api", cpu="200m", stop_seconds=0)
    deployment["spec"]["replicas"] = REPLICAS["api"]
    pod, peers = deployment["spec"]["template"]["spec"], deployment["spec"]["selector"]
    together = {"weight": 100, "podAffinityTerm": {"labelSelector": peers, "topologyKey": "kubernetes.io/hostname"}}
    pod["affinity"] = {"podAffinity": {"preferredDuringSchedulingIgnoredDuringExecution": [together]}}
    # Every node has the same OS, so this only displaces the scheduler's default, which would spread the pods.
    pod["topologySpreadConstraints"] = [
        {"labelSelector": peers, "topologyKey": "kubernetes.io/os", "maxSkew": 1, "whenUnsatisfiable": "ScheduleAnyway"}
    ]
    return deployment


def daemon_set() -> Json:
    """It tolerates a cordon and every taint, so a drain that evicted its pods would never end."""
    daemons = workload(DAEMON_SET, cpu="100m", stop_seconds=0)
    daemons["spec"]["template"]["spec"]["tolerations"] = [{"operator": "Exists"}]
    return daemons


def workload(app: str, cpu: str, stop_seconds: int) -> Json:
    container = {"name": "main", "image": "none", "resources": {"requests": {"cpu": cpu, "memory": "256Mi"}}}
    pod = {"containers": [container], "terminationGracePeriodSeconds": stop_seconds}
    template = {"metadata": {"labels": {"app": app}}, "spec": pod}
    return {"metadata": {"name": app}, "spec": {"selector": {"matchLabels": {"app": app}}, "template": template}}


def set_web_budget(plane: ControlPlane, min_available: int | str) -> None:
    plane.patch(f"{BUDGETS}/web", {"spec": {"minAvailable": min_available}})


@contextmanager
def new_pods_refused(plane: ControlPlane) -> Iterator[None]:
    """None of these pods meets the restricted Pod Security Standard, which leaves running ones alone."""
    namespace, label = "/api/v1/namespaces/shop", "pod-security.kubernetes.io/enforce"
    plane.patch(namespace, {"metadata": {"labels": {label: "restricted"}}})
    try:
        yield
    finally:
        plane.patch(namespace, {"metadata": {"labels": {label: None}}})


def is_budget_current(plane: ControlPlane) -> bool:
    """Tells whether the disruption controller has seen the budget's last edit, and all its pods in good health."""
    [budget] = plane.items(BUDGETS)
    status = budget["status"]
    return status.get("observedGeneration") == budget["metadata"]["generation"] and status["currentHealthy"] == REPLICAS["web"]


def app_of(pod: Json) -> str:
    return pod["metadata"]["labels"]["app"]


def count_serving(pods: Iterable[Json]) -> Counter[str]:
    """A terminating pod may still be Ready, but it gets no new requests and no budget counts it."""
    return Counter(app_of(pod) for pod in pods if is_ready(pod) and "deletionTimestamp" not in pod["metadata"])


def fewest_serving(plane: ControlPlane, at_start: list[Json]) -> dict[str, int]:
    """Replays every change since the pods were `at_start`, so no dip is too short to be seen.

    The replay ends at the newest pod's last change, so call this once the workloads have recovered.
    """
    pods = {pod["metadata"]["uid"]: pod for pod in at_start}
    fewest = {app: count_serving(at_start)[app] for app in REPLICAS}
    first, last = newest_version(at_start), newest_version(plane.items(PODS))
    if first == last:
        return fewest
    for change in plane.changes(PODS, after_version=first):
        pod = change["object"]
        if change["type"] == "DELETED":
            # The start's list may already lack a pod whose deletion is replayed.
            pods.pop(pod["metadata"]["uid"], None)
        else:
            pods[pod["metadata"]["uid"]] = pod
        serving = count_serving(pods.values())
        fewest = {app: min(count, serving[app]) for app, count in fewest.items()}
        if newest_version([pod]) >= last:
            return fewest
    raise AssertionError("the server ended the replay early")


def newest_version(pods: list[Json]) -> int:
    return max(int(pod["metadata"]["resourceVersion"]) for pod in pods)
