"""Runs the packaged function as a custom resource under ministack, which shares nothing with our simulator.

ministack has no nodegroup update calls, and its DescribeNodegroup ignores TagResource. So the requests that succeed
here are those that the nodegroup already meets.
"""

import json
import os
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import boto3

ROLE = "arn:aws:iam::000000000000:role/any"


def wait_until(what: str, holds: Callable[[], bool]) -> None:
    deadline = time.monotonic() + 120
    while not holds():
        assert time.monotonic() < deadline, f"gave up waiting until {what}"
        time.sleep(0.2)


def is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def emulator() -> Iterator[str]:
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port: int = free.getsockname()[1]
    endpoint = f"http://127.0.0.1:{port}"
    os.environ.update(
        AWS_ENDPOINT_URL=endpoint,
        AWS_EC2_METADATA_DISABLED="true",
        AWS_ACCESS_KEY_ID="none",
        AWS_SECRET_ACCESS_KEY="none",
        AWS_DEFAULT_REGION="us-east-1",
    )
    with tempfile.TemporaryDirectory() as scratch:
        # By default it listens on every interface, and starts containers.
        settings = {
            "BIND_HOST": "127.0.0.1",
            "MINISTACK_HOST": "127.0.0.1",
            "GATEWAY_PORT": str(port),
            "SFTP_ENABLED": "0",
            "IOT_MTLS_ENABLED": "0",
            "LAMBDA_EXECUTOR": "local",
            "DOCKER_HOST": f"unix://{scratch}/none",
            "LOG_LEVEL": "WARNING",
            "TMPDIR": scratch,
        }
        program = Path(sys.executable).with_name("ministack")
        server = subprocess.Popen([program], env=os.environ | settings, cwd=scratch, stdout=subprocess.DEVNULL)
        try:
            wait_until("ministack listens", lambda: is_listening(port))
            yield endpoint
        finally:
            server.terminate()
            server.wait()


def template(token: str, properties: dict[str, Any]) -> str:
    own = {"ServiceToken": token, "ServiceTimeout": 60, "ClusterName": "prod", "NodegroupName": "workers"}
    resource = {"Type": "Custom::NodegroupUpdate", "Properties": own | properties}
    outputs = {"Version": {"Value": {"Fn::GetAtt": ["Update", "Version"]}}}
    return json.dumps({"Resources": {"Update": resource}, "Outputs": outputs})


def run(package: bytes, endpoint: str) -> None:
    eks, stacks = boto3.client("eks"), boto3.client("cloudformation")
    eks.create_cluster(name="prod", version="1.33", roleArn=ROLE, resourcesVpcConfig={"subnetIds": ["subnet-1"]})
    eks.create_nodegroup(clusterName="prod", nodegroupName="workers", subnets=["subnet-1"], nodeRole=ROLE)
    token: str = boto3.client("lambda").create_function(
        FunctionName="ngplan",
        Runtime="provided.al2023",
        Handler="bootstrap",
        Role=ROLE,
        Timeout=60,
        Code={"ZipFile": package},
        Environment={"Variables": {"AWS_ENDPOINT_URL": endpoint, "AWS_EC2_METADATA_DISABLED": "true"}},
    )["FunctionArn"]

    def nodegroup() -> dict[str, Any]:
        return dict(eks.describe_nodegroup(clusterName="prod", nodegroupName="workers")["nodegroup"])

    def ends_in(status: str) -> str:
        """Gives the reasons of the stack's events."""
        wait_until("the stack rests", lambda: not stack()["StackStatus"].endswith("_IN_PROGRESS"))
        events = stacks.describe_stack_events(StackName=arn)["StackEvents"]
        reasons = "\n".join(event.get("ResourceStatusReason", "") for event in events)
        assert stack()["StackStatus"] == status, f"{stack()['StackStatus']}:\n{reasons}"
        return reasons

    def stack() -> dict[str, Any]:
        return dict(stacks.describe_stacks(StackName=arn)["Stacks"][0])

    before = nodegroup()
    met = {"ScalingConfig": {"MaxSize": before["scalingConfig"]["maxSize"]}}
    arn: str = stacks.create_stack(StackName="Nodes", TemplateBody=template(token, met))["StackId"]
    ends_in("CREATE_COMPLETE")
    assert stack()["Outputs"][0]["OutputValue"] == before["version"], stack()

    stacks.update_stack(StackName=arn, TemplateBody=template(token, met | {"Version": before["version"]}))
    ends_in("UPDATE_COMPLETE")

    refusals: list[tuple[dict[str, Any], str]] = [
        ({"Lables": {}}, "Lables is not a property"),
        ({"ScalingConfig": {"MinSize": 9, "MaxSize": 5}}, "invalid-scaling"),
        ({"Labels": {"a": "b"}}, "eks:ListUpdates failed"),
    ]
    for properties, reason in refusals:
        stacks.update_stack(StackName=arn, TemplateBody=template(token, met | properties))
        assert reason in ends_in("UPDATE_ROLLBACK_COMPLETE"), reason

    stacks.delete_stack(StackName=arn)
    ends_in("DELETE_COMPLETE")
    assert nodegroup() == before, nodegroup()


if __name__ == "__main__":
    with emulator() as url:
        run(Path(sys.argv[1]).read_bytes(), url)
    print("ministack: the resource is created, updated, refused and deleted")
