//! A simulated account with the function installed, and a stack whose nodegroup it updates.

use std::time::Duration;

use ngplan_sim::{
    Action, CustomRequest, Deployed, Deployment, Function, Nodegroup, RunningFunction, Service, Sim, StackStatus, World,
};
use serde_json::{Value, json};

pub const STACK: &str = "Nodes";

pub struct Account {
    pub function: RunningFunction,
    pub sim: Sim,
}

/// The stack's template. `update` holds the custom resource's properties, besides those that name the nodegroup.
#[derive(Clone)]
pub struct Template(pub Value);

impl Template {
    pub fn new(update: Value) -> Self {
        Self(json!({
            "Resources": {
                "Template": {
                    "Type": "AWS::EC2::LaunchTemplate",
                    "Properties": {"LaunchTemplateData": {"InstanceType": "m7i.large"}},
                },
                "Workers": {
                    "Type": "AWS::EKS::Nodegroup",
                    "Properties": {
                        "ClusterName": "prod",
                        "NodeRole": "arn:aws:iam::111122223333:role/nodes",
                        "Subnets": ["subnet-1"],
                        "ScalingConfig": {"MinSize": 1, "DesiredSize": 3, "MaxSize": 10},
                        "LaunchTemplate": {"Id": {"Ref": "Template"}, "Version": "1"},
                    },
                },
                "Update": {
                    "Type": "Custom::NodegroupUpdate",
                    "Properties": {
                        "ServiceToken": {"Fn::ImportValue": "ngplan-ServiceToken"},
                        "ClusterName": {"Fn::GetAtt": ["Workers", "ClusterName"]},
                        "NodegroupName": {"Fn::GetAtt": ["Workers", "NodegroupName"]},
                    },
                },
            },
        }))
        .with(update)
    }

    /// Each release has a launch template version, a label and a tag of its own.
    pub fn release(number: u32) -> Self {
        let version = json!({"Fn::GetAtt": ["Template", "LatestVersionNumber"]});
        let mut template = Self::new(json!({
            "LaunchTemplate": {"Id": {"Ref": "Template"}, "Version": version},
            "Labels": {"release": number},
            "Tags": {"release": number},
        }));
        template.properties("Template")["LaunchTemplateData"]["UserData"] = format!("release{number}").into();
        template
    }

    pub fn with(mut self, update: Value) -> Self {
        self.properties("Update").as_object_mut().unwrap().extend(update.as_object().unwrap().clone());
        self
    }

    pub fn without_the_resource(mut self) -> Self {
        self.0["Resources"].as_object_mut().unwrap().remove("Update");
        self
    }

    /// Adds a resource that goes after the custom resource, to plant a failure in.
    pub fn followed_by(mut self, logical_id: &str) -> Self {
        self.0["Resources"][logical_id] = json!({"Type": "AWS::SNS::Topic", "DependsOn": "Update"});
        self
    }

    pub fn properties(&mut self, logical_id: &str) -> &mut Value {
        &mut self.0["Resources"][logical_id]["Properties"]
    }

    pub fn deployment(&self) -> Deployment {
        Deployment::new(STACK, &self.0.to_string())
    }
}

impl Account {
    pub fn new() -> Self {
        Self::with_function_timeout(900)
    }

    pub fn with_function_timeout(seconds: u64) -> Self {
        let mut world = World::default();
        world.add_cluster("prod", "1.33");
        let sim = Sim::start(world);
        let function = Function::new("ngplan", env!("CARGO_BIN_EXE_ngplan-lambda")).env("RUST_LOG", "trace");
        let function = sim.run_function(function.timeout(Duration::from_secs(seconds)));
        sim.world().add_export("ngplan-ServiceToken", function.arn());
        Self { function, sim }
    }

    /// Deploys a template, and forgets the calls that it took.
    pub fn starting_from(self, template: &Template) -> Self {
        self.deploy(template).assert_succeeded();
        self.wait_for_the_function();
        self.sim.world().clear_log();
        self
    }

    pub fn deploy(&self, template: &Template) -> Deployed {
        self.sim.deploy(&template.deployment())
    }

    /// Returns once EKS rolls the nodes, which it does until the test releases the roll.
    pub fn start_a_held_roll(&self, template: &Template) {
        self.sim.world().hold_rolls();
        self.sim.world().start_deployment(&template.deployment()).unwrap();
        self.sim.wait_until("the nodes roll", |world| world.stack_nodegroup(STACK, "Workers").is_rolling());
    }

    pub fn wait_for_the_stack(&self) -> StackStatus {
        self.sim.wait_until("the stack rests", |world| !world.stack(STACK).status.is_in_progress());
        self.wait_for_the_function();
        self.sim.world().stack(STACK).status
    }

    pub fn wait_for_the_function(&self) {
        self.sim.wait_until("the function is idle", |world| !world.has_invocation_to_run());
    }

    pub fn wait_for_leg(&self, leg: u32) {
        self.sim.wait_until("the leg starts", |world| {
            world.invocations().last().is_some_and(|it| it.payload["NgplanContinuation"]["leg"] == leg)
                && self.function.logs().contains(&format!("\"leg\":{leg}"))
        });
    }

    /// Sends an event that belongs to no stack.
    pub fn ask(&self, event: Value) -> CustomRequest {
        let position = self.sim.world().send_custom_event(self.function.arn(), event);
        self.sim.wait_for_verdict(position)
    }

    /// Has Lambda deliver an event once more.
    pub fn redeliver(&self, event: &Value) {
        let input = json!({"FunctionName": self.function.arn(), "InvocationType": "Event", "Payload": event});
        self.sim.world().call_as_someone_else(Action::Invoke, input).unwrap();
    }

    pub fn workers<T>(&self, read: impl FnOnce(&Nodegroup) -> T) -> T {
        read(self.sim.world().stack_nodegroup(STACK, "Workers"))
    }

    pub fn label(&self, key: &str) -> Option<String> {
        self.workers(|workers| workers.settings.labels.get(key).cloned())
    }

    pub fn requests(&self) -> Vec<CustomRequest> {
        self.sim.world().custom_requests().to_vec()
    }

    pub fn eks_writes(&self) -> Vec<Action> {
        let writes = self.sim.world().writes();
        writes.iter().filter(|write| write.service() == Service::Eks).map(|write| write.action).collect()
    }
}

/// What must hold in every test.
impl Drop for Account {
    fn drop(&mut self) {
        let logs = self.function.logs();
        if std::thread::panicking() {
            return eprintln!("{logs}");
        }
        assert!(!logs.contains("X-Amz-"), "a response URL's query is in the log: {logs}");
        assert!(logs.lines().all(|line| serde_json::from_str::<Value>(line).is_ok()), "not JSON lines: {logs}");
        for request in self.requests() {
            assert!(!request.timed_out, "CloudFormation got no answer: {logs}");
            for response in &request.responses {
                request.check(response).unwrap();
                assert_eq!(response.body["Status"], request.responses[0].body["Status"], "two verdicts: {logs}");
            }
        }
    }
}
