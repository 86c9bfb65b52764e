//! Faults and hooks that a test puts in the way of the program under test.

use std::borrow::Cow;
use std::collections::VecDeque;
use std::time::Duration;

use serde_json::Value;

use crate::ssm::parameter_arn;
use crate::{Action, ApiError, Caller, Service, World};

/// The token that leads back to the first page of any listing.
const FIRST_PAGE_AGAIN: &str = "first-page-again";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    Deny,
    Throttle,
    ServerError,
    ExpiredToken,
    /// The request takes effect, then the connection drops.
    LoseReply,
    /// The answer is the one of this long ago. Affects DescribeNodegroup, DescribeUpdate, ListUpdates and the status
    /// in DescribeStacks.
    Stale(Duration),
    /// A proxy answers with an HTML page and this status. The request never reaches AWS.
    BareStatus(u16),
    /// A listing of CloudFormation, EKS or EC2 comes with a token that leads to the same page.
    RepeatToken,
    /// The connection stays open and no answer comes. The request is logged as refused, and has no effect.
    Silence,
    /// ResourceNotFoundException, as from a DescribeUpdate that has not yet heard of the update.
    NotFound,
}

/// An effect and the requests that get it. It lasts until `times` runs out or the faults are cleared.
#[derive(Clone, Debug)]
pub struct Fault {
    effect: Effect,
    action: Option<Action>,
    role: Option<String>,
    text: Option<String>,
    skip: usize,
    times: usize,
}

impl Fault {
    pub fn on(action: Action, effect: Effect) -> Self {
        Self { action: Some(action), ..Self::on_any(effect) }
    }

    pub fn on_any(effect: Effect) -> Self {
        Self { effect, action: None, role: None, text: None, skip: 0, times: usize::MAX }
    }

    pub fn times(self, times: usize) -> Self {
        Self { times, ..self }
    }

    /// Lets the first `skip` matching requests through.
    pub fn after(self, skip: usize) -> Self {
        Self { skip, ..self }
    }

    /// Only callers whose role ARN contains `role`.
    pub fn for_role(self, role: &str) -> Self {
        Self { role: Some(role.into()), ..self }
    }

    /// Only requests whose input, as JSON, contains `text`.
    pub fn mentioning(self, text: &str) -> Self {
        Self { text: Some(text.into()), ..self }
    }

    fn matches(&self, caller: &Caller, action: Action, input: &Value) -> bool {
        self.times > 0
            && self.action.is_none_or(|wanted| wanted == action)
            && self.role.as_ref().is_none_or(|wanted| caller.role.as_ref().is_some_and(|role| role.contains(wanted)))
            && self.text.as_ref().is_none_or(|text| input.to_string().contains(text))
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Moment {
    Before,
    After,
}

struct Hook {
    moment: Moment,
    write: usize,
    run: Box<dyn FnOnce(&mut World) + Send>,
}

#[derive(Default)]
pub(crate) struct Faults {
    faults: Vec<Fault>,
    hooks: Vec<Hook>,
    latencies: Vec<(Option<Action>, Duration)>,
    last_second: VecDeque<Duration>,
    writes_seen: usize,
}

impl World {
    /// When several faults match a request, the one injected first applies.
    pub fn inject(&mut self, fault: Fault) {
        self.faults.faults.push(fault);
    }

    /// Removes faults, latencies, hooks that have not run and planted failures that have not struck.
    pub fn clear_faults(&mut self) {
        self.faults = Faults { writes_seen: self.faults.writes_seen, ..Faults::default() };
        self.eks.roll_failures.clear();
        self.clear_kubernetes_faults();
        self.cfn.planted_failures.clear();
        self.cfn.planted_validation_errors.clear();
        self.duplicate_deliveries(0);
    }

    /// Delays one action, or all with `None`. The server waits this long; an in-process driver reads [`Self::latency`].
    pub fn set_latency(&mut self, action: Option<Action>, latency: Duration) {
        self.faults.latencies.push((action, latency));
    }

    pub fn latency(&self, action: Action) -> Duration {
        let mut newest_first = self.faults.latencies.iter().rev();
        newest_first.find(|(only, _)| only.is_none_or(|only| only == action)).map_or(Duration::ZERO, |found| found.1)
    }

    /// Runs `hook` before the client's `nth` write from now (1 is the next) takes effect.
    pub fn before_write(&mut self, nth: usize, hook: impl FnOnce(&mut World) + Send + 'static) {
        self.add_hook(Moment::Before, nth, Box::new(hook));
    }

    /// Runs `hook` after the client's `nth` write from now has taken effect, and before it is answered.
    pub fn after_write(&mut self, nth: usize, hook: impl FnOnce(&mut World) + Send + 'static) {
        self.add_hook(Moment::After, nth, Box::new(hook));
    }

    fn add_hook(&mut self, moment: Moment, nth: usize, run: Box<dyn FnOnce(&mut World) + Send>) {
        self.faults.hooks.push(Hook { moment, write: self.faults.writes_seen + nth, run });
    }

    /// Serves a client's request, and runs the hooks around it if it is a write.
    pub(crate) fn between_hooks<T>(&mut self, action: Action, serve: impl FnOnce(&mut Self) -> T) -> T {
        if !action.is_write() {
            return serve(self);
        }
        self.faults.writes_seen += 1;
        let write = self.faults.writes_seen;
        self.run_hooks(Moment::Before, write);
        let answer = serve(self);
        self.run_hooks(Moment::After, write);
        answer
    }

    fn run_hooks(&mut self, moment: Moment, write: usize) {
        while let Some(due) = self.faults.hooks.iter().position(|hook| hook.moment == moment && hook.write == write) {
            (self.faults.hooks.remove(due).run)(self);
        }
    }

    pub(crate) fn effect_on(&mut self, caller: &Caller, action: Action, input: &Value) -> Option<Effect> {
        if action.service() != Service::Kubernetes && self.over_request_rate() {
            return Some(Effect::Throttle);
        }
        for fault in self.faults.faults.iter_mut().filter(|fault| fault.matches(caller, action, input)) {
            if fault.skip == 0 {
                fault.times -= 1;
                return Some(fault.effect);
            }
            fault.skip -= 1;
        }
        None
    }

    fn over_request_rate(&mut self) -> bool {
        let Some(limit) = self.switches.requests_per_second else { return false };
        let (now, recent) = (self.now(), &mut self.faults.last_second);
        while recent.pop_front_if(|at| *at + Duration::from_secs(1) <= now).is_some() {}
        let over = recent.len() >= limit;
        if !over {
            recent.push_back(now);
        }
        over
    }
}

impl Effect {
    /// The error that stands in for the answer, in the words of the action's service.
    pub(crate) fn refusal(self, caller: &Caller, action: Action, input: &Value) -> Option<ApiError> {
        use Service::*;
        const EXPIRED: &str = "The security token included in the request is expired";
        Some(match (self, action.service()) {
            (Self::LoseReply | Self::Stale(_) | Self::RepeatToken, _) => return None,
            (Self::BareStatus(status), _) => ApiError::bare_status(status),
            (Self::Silence, _) => ApiError::silence(),
            (Self::NotFound, _) => match input["updateId"].as_str() {
                Some(id) => ApiError::not_found(format!("No update found for ID: {id}")),
                None => ApiError::not_found("The requested resource was not found."),
            },
            (Self::Deny, _) => {
                let (permission, resource) = permission_for(caller, action, input);
                access_denied(action, denial(caller, &permission, &resource))
            }
            (Self::Throttle, Eks | Lambda) => ApiError::new(429, "TooManyRequestsException", "Too Many Requests"),
            (Self::Throttle, Ec2) => ApiError::new(503, "RequestLimitExceeded", "Request limit exceeded."),
            (Self::Throttle, CloudControl | Ssm | ServiceQuotas) => {
                ApiError::new(400, "ThrottlingException", "Rate exceeded")
            }
            (Self::Throttle, S3) => ApiError::new(503, "SlowDown", "Please reduce your request rate."),
            (Self::Throttle, _) => ApiError::new(400, "Throttling", "Rate exceeded"),
            (Self::ServerError, Eks) => ApiError::new(500, "ServerException", "Internal server error"),
            (Self::ServerError, Lambda | ServiceQuotas) => {
                ApiError::new(500, "ServiceException", "Internal server error")
            }
            (Self::ServerError, Ssm) => ApiError::new(500, "InternalServerError", "Internal server error"),
            (Self::ServerError, S3 | Ec2) => ApiError::new(500, "InternalError", "We encountered an internal error."),
            (Self::ServerError, _) => ApiError::new(500, "InternalFailure", "Internal server error"),
            (Self::ExpiredToken, Eks | Lambda) => ApiError::new(403, "ExpiredTokenException", EXPIRED),
            (Self::ExpiredToken, Ec2) => ApiError::new(400, "RequestExpired", "Request has expired."),
            (Self::ExpiredToken, CloudControl | Ssm | ServiceQuotas) => {
                ApiError::new(400, "ExpiredTokenException", EXPIRED)
            }
            (Self::ExpiredToken, S3) => ApiError::new(400, "ExpiredToken", "The provided token has expired."),
            (Self::ExpiredToken, _) => ApiError::new(403, "ExpiredToken", EXPIRED),
        })
    }
}

/// The member that holds the token, if the action is a listing.
fn token_member(action: Action) -> Option<&'static str> {
    use Action::*;
    match action {
        DescribeAddonVersions | ListAddons | ListInsights | ListNodegroups | ListUpdates => Some("nextToken"),
        DescribeClusterVersions | ListClusters => Some("nextToken"),
        DescribeChangeSet
        | DescribeEvents
        | DescribeInstances
        | DescribeInstanceTypes
        | DescribeLaunchTemplates
        | DescribeLaunchTemplateVersions
        | DescribeStackEvents
        | DescribeStacks
        | DescribeSubnets
        | ListChangeSets
        | ListExports
        | ListImports
        | ListStackResources => Some("NextToken"),
        _ => None,
    }
}

pub(crate) fn repeat_token(action: Action, input: &Value, output: &mut Value) {
    if let Some(member) = token_member(action) {
        output[member] = input[member].as_str().unwrap_or(FIRST_PAGE_AGAIN).into();
    }
}

/// The token stays valid after the fault has ended.
pub(crate) fn without_repeated_token(action: Action, input: &Value) -> Cow<'_, Value> {
    match (token_member(action), input) {
        (Some(member), Value::Object(members)) if input[member] == FIRST_PAGE_AGAIN => {
            let mut members = members.clone();
            members.remove(member);
            Cow::Owned(members.into())
        }
        _ => Cow::Borrowed(input),
    }
}

/// A denial in the form of the action's service.
pub(crate) fn access_denied(action: Action, message: String) -> ApiError {
    match action.service() {
        Service::Eks | Service::Lambda => ApiError::new(403, "AccessDeniedException", message),
        Service::Ec2 => {
            let message = format!("You are not authorized to perform this operation. {message}");
            ApiError::new(403, "UnauthorizedOperation", message)
        }
        Service::CloudControl | Service::Ssm | Service::ServiceQuotas => {
            ApiError::new(400, "AccessDeniedException", message)
        }
        _ => ApiError::new(403, "AccessDenied", message),
    }
}

/// The IAM action that a request needs, and the resource that it needs it on.
pub(crate) fn permission_for(caller: &Caller, action: Action, input: &Value) -> (String, String) {
    let field = |name: &str| input[name].as_str();
    let environment = &caller.environment;
    let resource = if let Some(arn) = field("resourceArn").or(field("RoleArn")).or(field("FunctionName")) {
        arn.to_owned()
    } else if let Some(cluster) = field("clusterName").or(field("name")) {
        match field("nodegroupName") {
            Some(nodegroup) => environment.arn("eks", &format!("nodegroup/{cluster}/{nodegroup}/*")),
            None => environment.arn("eks", &format!("cluster/{cluster}")),
        }
    } else if let Some(stack) = field("StackName") {
        if stack.starts_with("arn:") {
            stack.into()
        } else {
            environment.arn("cloudformation", &format!("stack/{stack}/*"))
        }
    } else if let (Some(bucket), Some(key)) = (field("Bucket"), field("Key")) {
        format!("arn:aws:s3:::{bucket}/{key}")
    } else if let Some(name) = field("Name").or(input["Names"][0].as_str()) {
        parameter_arn(environment, name)
    } else {
        "*".to_owned()
    };
    let action_name = match action {
        Action::Invoke => "InvokeFunction".into(),
        Action::GetObject | Action::HeadObject if field("VersionId").is_some() => "GetObjectVersion".into(),
        Action::HeadObject => "GetObject".into(),
        Action::GetBucketEncryption => "GetEncryptionConfiguration".into(),
        Action::ListObjectsV2 => "ListBucket".into(),
        _ => action.to_string(),
    };
    (format!("{}:{action_name}", action.service().iam_prefix()), resource)
}

pub(crate) fn denial(caller: &Caller, permission: &str, resource: &str) -> String {
    format!(
        "User: {} is not authorized to perform: {permission} on resource: {resource} \
         because no identity-based policy allows the {permission} action",
        caller.arn()
    )
}
