//! Lambda's queue of asynchronous invocations. Running them is left to a test, or to [`crate::Sim`].

use std::time::Duration;

use serde_json::{Value, json};

use crate::error::Answer;
use crate::{ApiError, Caller, Environment, World};

const MAX_CHAIN: u32 = 16;
const MAX_ATTEMPTS: u32 = 3;
const MAX_PAYLOAD: usize = 1024 * 1024;

#[derive(Default)]
pub(crate) struct Lambda {
    pub functions: Vec<Function>,
    invocations: Vec<Invocation>,
    duplicates: usize,
}

pub(crate) struct Function {
    pub arn: String,
    timeout: Duration,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum InvocationState {
    Queued,
    Running,
    Succeeded,
    Failed(String),
    TimedOut,
}

/// One attempt at one event.
#[derive(Clone, Debug)]
pub struct Invocation {
    /// Its position among all invocations.
    pub id: usize,
    /// The same for each attempt at an event.
    pub request_id: String,
    pub function_arn: String,
    pub payload: Value,
    /// From 1 to 3.
    pub attempt: u32,
    /// Its place in a chain of invocations that invoke one another, from 1.
    pub depth: u32,
    pub state: InvocationState,
    /// While it is queued, when it can start; from then on, when it times out.
    pub deadline: Duration,
    pub timeout: Duration,
}

impl Invocation {
    /// Lambda counts a chain by this header, which an SDK forwards. Pass it as `TraceHeader` to [`crate::Action::Invoke`].
    pub fn trace_header(&self) -> String {
        format!("Root=1-00000000-{:024x};Sampled=0;Lineage={}:00000000:0", self.id, self.depth)
    }
}

fn depth_in(trace_header: &str) -> Option<u32> {
    trace_header.split_once("Lineage=")?.1.split(':').next()?.parse().ok()
}

impl World {
    /// Registers a function and returns its ARN, for use as a ServiceToken.
    pub fn add_function(&mut self, name: &str, timeout: Duration) -> String {
        let arn = self.home.arn("lambda", &format!("function:{name}"));
        self.lambda.functions.push(Function { arn: arn.clone(), timeout });
        arn
    }

    /// Every attempt so far, oldest first.
    pub fn invocations(&self) -> &[Invocation] {
        &self.lambda.invocations
    }

    /// Delivers each of the next `events` twice.
    pub fn duplicate_deliveries(&mut self, events: usize) {
        self.lambda.duplicates = events;
    }

    /// Starts the oldest invocation that is due. It times out unless [`Self::finish_invocation`] comes first.
    pub fn take_invocation(&mut self) -> Option<Invocation> {
        self.take_invocation_where(|_| true)
    }

    pub(crate) fn take_invocation_where(&mut self, wanted: impl Fn(&Invocation) -> bool) -> Option<Invocation> {
        let now = self.now();
        let due = |it: &Invocation| it.state == InvocationState::Queued && it.deadline <= now;
        let invocation = self.lambda.invocations.iter_mut().find(|it| due(it) && wanted(it))?;
        (invocation.state, invocation.deadline) = (InvocationState::Running, now + invocation.timeout);
        Some(invocation.clone())
    }

    /// An error or a crash is retried, twice at most. A report after the timeout is ignored.
    pub fn finish_invocation(&mut self, id: usize, result: Result<(), String>) {
        self.end_invocation(id, result.map_or_else(InvocationState::Failed, |()| InvocationState::Succeeded));
    }

    fn end_invocation(&mut self, id: usize, state: InvocationState) {
        let invocation = &mut self.lambda.invocations[id];
        if invocation.state != InvocationState::Running {
            return;
        }
        invocation.state = state;
        if invocation.state != InvocationState::Succeeded && invocation.attempt < MAX_ATTEMPTS {
            let failed = invocation.clone();
            let deadline = self.wake_after(self.timing.invocation_retry * failed.attempt);
            let (id, attempt) = (self.lambda.invocations.len(), failed.attempt + 1);
            self.lambda.invocations.push(Invocation {
                id,
                attempt,
                deadline,
                state: InvocationState::Queued,
                ..failed
            });
        }
    }

    /// Whether an invocation is running, or could start now.
    pub fn has_invocation_to_run(&self) -> bool {
        self.lambda.invocations.iter().any(|it| match it.state {
            InvocationState::Queued => it.deadline <= self.now(),
            ref state => *state == InvocationState::Running,
        })
    }

    pub(crate) fn next_invocation_deadline(&self) -> Option<Duration> {
        self.lambda.invocations.iter().filter(|it| it.state == InvocationState::Running).map(|it| it.deadline).min()
    }

    pub(crate) fn expire_invocations(&mut self) {
        for id in 0..self.lambda.invocations.len() {
            if self.lambda.invocations[id].deadline <= self.now() {
                self.end_invocation(id, InvocationState::TimedOut);
            }
        }
    }

    pub(crate) fn find_function(&self, environment: &Environment, name_or_arn: &str) -> Result<usize, ApiError> {
        let name = name_or_arn.trim_end_matches(":$LATEST");
        let arn =
            if name.starts_with("arn:") { name.into() } else { environment.arn("lambda", &format!("function:{name}")) };
        let found = self.lambda.functions.iter().position(|function| function.arn == arn);
        found.ok_or_else(|| ApiError::not_found(format!("Function not found: {arn}")))
    }

    /// The payload is JSON, or a string that holds JSON.
    pub(crate) fn invoke(&mut self, caller: &Caller, input: &Value) -> Answer {
        let function = self.find_function(&caller.environment, input["FunctionName"].as_str().unwrap_or_default())?;
        if input["InvocationType"] != "Event" {
            return Err(ApiError::new(
                400,
                "InvalidParameterValueException",
                "Only the Event invocation type is simulated",
            ));
        }
        let text = input["Payload"].as_str().map_or_else(|| input["Payload"].to_string(), Into::into);
        if text.len() > MAX_PAYLOAD {
            let message = format!("Request must be smaller than {MAX_PAYLOAD} bytes for the InvokeAsync operation");
            return Err(ApiError::new(413, "RequestTooLargeException", message));
        }
        let payload = serde_json::from_str(&text).map_err(|error| {
            ApiError::new(
                400,
                "InvalidRequestContentException",
                format!("Could not parse request body into json: {error}"),
            )
        })?;
        let depth = input["TraceHeader"].as_str().and_then(depth_in).unwrap_or(0);
        if depth >= MAX_CHAIN {
            let message = "Lambda has detected your function being invoked in a recursive loop and stopped it.";
            return Err(ApiError::new(400, "RecursiveInvocationException", message));
        }
        self.enqueue(function, payload, depth + 1);
        Ok(json!({"StatusCode": 202}))
    }

    pub(crate) fn enqueue(&mut self, function: usize, payload: Value, depth: u32) {
        let (request_id, deadline) = (self.ids.uuid(), self.now());
        let Lambda { functions, invocations, duplicates } = &mut self.lambda;
        let Function { arn, timeout } = &functions[function];
        let copies = if *duplicates > 0 { 2 } else { 1 };
        *duplicates = duplicates.saturating_sub(1);
        for _ in 0..copies {
            invocations.push(Invocation {
                id: invocations.len(),
                request_id: request_id.clone(),
                function_arn: arn.clone(),
                payload: payload.clone(),
                attempt: 1,
                depth,
                state: InvocationState::Queued,
                deadline,
                timeout: *timeout,
            });
        }
    }
}
