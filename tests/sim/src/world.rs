//! The simulated AWS itself: its state, its time, and the door through which every request comes.

use std::collections::BTreeSet;
use std::time::{Duration, SystemTime};

use serde_json::Value;

use crate::cfn::CloudFormation;
use crate::ec2::Subnets;
use crate::eks::Eks;
use crate::error::Answer;
use crate::faults::{Faults, repeat_token, without_repeated_token};
use crate::iam::Iam;
use crate::ids::Ids;
use crate::kubernetes::Kubernetes;
use crate::lambda::Lambda;
use crate::quotas::Quotas;
use crate::s3::Buckets;
use crate::secrets::Secrets;
use crate::shape::without_nulls;
use crate::ssm::ParameterStore;
use crate::sts::Sessions;
use crate::{
    Action, ApiError, Caller, Effect, Environment, InstancesSeed, LaunchTemplate, Origin, Outcome, PageSizes, Request,
    Switches, Timing,
};

/// Synchronous and deterministic: the same calls at the same times give the same answers.
///
/// Helpers that seed or read state work in the home environment, and panic when what they name does not exist.
pub struct World {
    pub switches: Switches,
    pub timing: Timing,
    pub page_sizes: PageSizes,
    /// The date at time zero, for timestamps.
    pub epoch: SystemTime,
    now: Duration,
    wakeups: BTreeSet<Duration>,
    pub(crate) home: Environment,
    pub(crate) ids: Ids,
    pub(crate) log: Vec<Request>,
    pub(crate) faults: Faults,
    pub(crate) eks: Eks,
    pub(crate) kubernetes: Kubernetes,
    pub(crate) launch_templates: Vec<LaunchTemplate>,
    pub(crate) subnets: Subnets,
    pub(crate) instances: Vec<(Environment, InstancesSeed)>,
    pub(crate) quotas: Quotas,
    pub(crate) sessions: Sessions,
    pub(crate) iam: Iam,
    pub(crate) buckets: Buckets,
    pub(crate) parameter_store: ParameterStore,
    pub(crate) secrets: Secrets,
    pub(crate) cfn: CloudFormation,
    pub(crate) lambda: Lambda,
    /// Where response URLs point.
    pub(crate) endpoint: String,
}

impl Default for World {
    fn default() -> Self {
        Self::new(Switches::default())
    }
}

impl World {
    pub fn new(switches: Switches) -> Self {
        const START_OF_2027: Duration = Duration::from_secs(1_798_761_600);
        Self {
            switches,
            timing: Timing::default(),
            page_sizes: PageSizes::default(),
            epoch: SystemTime::UNIX_EPOCH + START_OF_2027,
            now: Duration::ZERO,
            wakeups: BTreeSet::new(),
            home: Environment::default(),
            ids: Ids::new(),
            log: Vec::new(),
            faults: Faults::default(),
            eks: Eks::default(),
            kubernetes: Kubernetes::default(),
            launch_templates: Vec::new(),
            subnets: Subnets::new(),
            instances: Vec::new(),
            quotas: Quotas::new(),
            sessions: Sessions::default(),
            iam: Iam::default(),
            buckets: Buckets::default(),
            parameter_store: ParameterStore::new(),
            secrets: Secrets::new(),
            cfn: CloudFormation::default(),
            lambda: Lambda::default(),
            // Nothing can listen on port 0.
            endpoint: "http://127.0.0.1:0".into(),
        }
    }

    pub fn home(&self) -> &Environment {
        &self.home
    }

    /// Runs helpers in another account or region.
    pub fn within<T>(&mut self, environment: &Environment, helpers: impl FnOnce(&mut Self) -> T) -> T {
        let home = std::mem::replace(&mut self.home, environment.clone());
        let result = helpers(self);
        self.home = home;
        result
    }

    pub fn now(&self) -> Duration {
        self.now
    }

    /// When something next happens by itself.
    pub fn next_event(&self) -> Option<Duration> {
        [self.wakeups.first().copied(), self.next_response_deadline(), self.next_invocation_deadline()]
            .into_iter()
            .flatten()
            .min()
    }

    /// Lets everything happen that is due by `now`. Time never goes back.
    pub fn advance_to(&mut self, now: Duration) {
        let now = now.max(self.now);
        while let Some(due) = self.next_event().filter(|due| *due <= now) {
            self.wakeups.remove(&due);
            self.now = due;
            self.finish_eks_work();
            self.advance_kubernetes();
            self.finish_nodegroup_deletions();
            self.expire_invocations();
            self.expire_custom_requests();
            self.advance_stacks();
        }
        self.now = now;
    }

    /// Moves time on until all that is not held has finished, or a function has to run.
    pub fn settle(&mut self) {
        self.run_until(|_| false);
    }

    /// As [`Self::settle`], but stops as soon as `done` holds.
    pub fn run_until(&mut self, mut done: impl FnMut(&Self) -> bool) {
        while let Some(due) = self.next_event().filter(|due| *due <= self.now || !self.has_invocation_to_run()) {
            if done(self) {
                break;
            }
            self.advance_to(due);
        }
    }

    /// Makes one API call at time `now`. Input and output have the shapes that the AWS CLI prints.
    pub fn call(&mut self, now: Duration, caller: &Caller, action: Action, input: Value) -> Result<Value, ApiError> {
        self.advance_to(now);
        if caller.origin != Origin::Client {
            return self.serve(caller, action, input, None);
        }
        self.between_hooks(action, |world| {
            let effect = world.effect_on(caller, action, &input);
            world.serve(caller, action, input, effect)
        })
    }

    /// Makes a call now, as a colleague in the home environment whom no fault touches.
    pub fn call_as_someone_else(&mut self, action: Action, input: Value) -> Result<Value, ApiError> {
        let caller = Caller { environment: self.home.clone(), role: None, origin: Origin::SomeoneElse };
        self.call(self.now, &caller, action, input)
    }

    pub(crate) fn serve(&mut self, caller: &Caller, action: Action, input: Value, effect: Option<Effect>) -> Answer {
        let as_of = match effect {
            Some(Effect::Stale(lag)) => self.now.saturating_sub(lag),
            _ => self.now,
        };
        let mut answer = match effect.and_then(|effect| effect.refusal(caller, action, &input)) {
            Some(refusal) => Err(refusal),
            None => self
                .authorize(caller, action, &input)
                .and_then(|()| self.dispatch(caller, action, &without_repeated_token(action, &input), as_of))
                .map(without_nulls),
        };
        if let (Some(Effect::RepeatToken), Ok(output)) = (effect, &mut answer) {
            repeat_token(action, &input, output);
        }
        let lost = effect == Some(Effect::LoseReply);
        let outcome = match &answer {
            Err(error) => Outcome::Refused(error.clone()),
            Ok(_) if lost => Outcome::AcceptedReplyLost,
            Ok(_) => Outcome::Accepted,
        };
        self.log.push(Request { at: self.now, as_of, caller: caller.clone(), action, input, outcome });
        if lost { Err(ApiError::lost_reply()) } else { answer }
    }

    fn dispatch(&mut self, caller: &Caller, action: Action, input: &Value, as_of: Duration) -> Answer {
        let environment = &caller.environment;
        match action {
            Action::DescribeCluster => self.describe_cluster(environment, input),
            Action::ListClusters => self.list_clusters(environment, input),
            Action::DescribeClusterVersions => self.describe_cluster_versions(input),
            Action::DescribeNodegroup => self.describe_nodegroup(environment, input, as_of),
            Action::ListNodegroups => self.list_nodegroups(environment, input),
            Action::DeleteNodegroup => self.answer_delete_nodegroup(caller, input),
            Action::DescribeUpdate => self.describe_update(environment, input, as_of),
            Action::ListUpdates => self.list_updates(environment, input, as_of),
            Action::ListAddons => self.list_addons(environment, input),
            Action::DescribeAddon => self.describe_addon(environment, input),
            Action::DescribeAddonVersions => self.describe_addon_versions(input),
            Action::ListInsights => self.list_insights(environment, input),
            Action::DescribeInsight => self.describe_insight(environment, input),
            Action::TagResource => self.tag_resource(environment, input),
            Action::UntagResource => self.untag_resource(environment, input),
            Action::UpdateNodegroupConfig => self.update_nodegroup_config(caller, input),
            Action::UpdateNodegroupVersion => self.update_nodegroup_version(caller, input),
            Action::AssumeRole => self.assume_role(caller, input),
            Action::GetCallerIdentity => Ok(crate::sts::caller_identity(caller)),
            Action::GetResource => self.get_resource(environment, input),
            Action::GetParameter => self.get_parameter(environment, input),
            Action::GetParameters => self.get_parameters(environment, input),
            Action::PutParameter => self.answer_put_parameter(environment, input),
            Action::DeleteParameter => self.delete_parameter(environment, input),
            Action::DescribeLaunchTemplates => self.describe_launch_templates(environment, input),
            Action::DescribeLaunchTemplateVersions => self.describe_launch_template_versions(environment, input),
            Action::DescribeInstances => self.describe_instances(environment, input),
            Action::DescribeInstanceTypes => self.describe_instance_types(input),
            Action::DescribeSubnets => self.describe_subnets(environment, input),
            Action::GetServiceQuota => self.get_service_quota(environment, input),
            Action::GetBucketEncryption => self.get_bucket_encryption(input),
            Action::GetBucketLocation => self.get_bucket_location(environment, input),
            Action::ListObjectsV2 => self.list_objects(input),
            Action::GetObject => self.get_object(input),
            Action::HeadObject => self.head_object(input),
            Action::PutObject => self.put_object(input),
            Action::PutResponse => self.receive_response(input),
            Action::Invoke => self.invoke(caller, input),
            Action::ContinueUpdateRollback => self.continue_update_rollback(environment, input),
            Action::CreateChangeSet => self.answer_create_change_set(caller, input),
            Action::DeleteChangeSet => self.delete_change_set(environment, input),
            Action::DescribeChangeSet => self.describe_change_set(environment, input),
            Action::DescribeEvents => self.describe_events(environment, input),
            Action::DescribeStackEvents => self.describe_stack_events(environment, input),
            Action::DescribeStacks => self.describe_stacks(environment, input, as_of),
            Action::ExecuteChangeSet => self.execute_change_set(environment, input),
            Action::GetTemplate => self.get_template(environment, input),
            Action::GetTemplateSummary => self.get_template_summary(environment, input),
            Action::DeleteStack => self.delete_stack(environment, input),
            Action::UpdateTerminationProtection => self.update_termination_protection(environment, input),
            Action::ListChangeSets => self.list_change_sets(environment, input),
            Action::ListExports => self.list_exports(environment, input),
            Action::ListImports => self.list_imports(environment, input),
            Action::ListStackResources => self.list_stack_resources(environment, input),
            Action::EvictPod
            | Action::GetScale
            | Action::ListBudgets
            | Action::ListNodes
            | Action::ListPods
            | Action::ListVolumes
            | Action::PatchNode
            | Action::ReviewAccess => panic!("{action} is a call to Kubernetes: make it with `kubernetes_call`"),
        }
    }

    /// Has the world look at its running work after `delay`, and returns that time.
    pub(crate) fn wake_after(&mut self, delay: Duration) -> Duration {
        let due = self.now + delay;
        self.wakeups.insert(due);
        due
    }

    pub(crate) fn timestamp(&self, at: Duration) -> String {
        humantime::format_rfc3339_millis(self.epoch + at).to_string()
    }
}
