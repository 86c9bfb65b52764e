//! Custom resources whose function is registered: the requests that they get and the responses that they PUT.

use std::task::Poll;
use std::time::Duration;

use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};
use serde_json::{Value, json};

use super::{Site, Started, Wait};
use crate::cfn::template::members;
use crate::cfn::{Resource, schema};
use crate::error::Answer;
use crate::{Action, ApiError, Caller, StackStatus, World};

pub(crate) const RESPONSE_BUCKET: &str = "/cloudformation-custom-resource-response/";
const ESCAPED_IN_KEY: &AsciiSet = &CONTROLS.add(b':').add(b'|').add(b' ');
const MAX_RESPONSE: usize = 4096;
const MAX_PHYSICAL_ID: usize = 1024;
const HOUR: u64 = 3600;
const NO_RESPONSE: &str = "CloudFormation did not receive a response from your Custom Resource. \
                           Please check your logs for requestId";

#[derive(Clone, Debug)]
pub struct CustomRequest {
    /// What the function is invoked with.
    pub event: Value,
    pub sent_at: Duration,
    pub deadline: Duration,
    /// Every response that arrived. Only the first counts, and only before the deadline.
    pub responses: Vec<CustomResponse>,
    pub timed_out: bool,
    /// The path and query of its ResponseURL.
    target: String,
}

#[derive(Clone, Debug)]
pub struct CustomResponse {
    pub at: Duration,
    pub text: String,
    /// Null if the text is not JSON.
    pub body: Value,
}

impl CustomRequest {
    /// What CloudFormation makes of it; none while it still waits.
    pub fn verdict(&self) -> Option<Result<(), String>> {
        let id = self.event["RequestId"].as_str().unwrap_or_default();
        if self.timed_out {
            return Some(Err(format!("{NO_RESPONSE} [{id}].")));
        }
        let response = self.responses.first()?;
        Some(self.check(response).and_then(|()| match response.body["Reason"].as_str().unwrap_or_default() {
            _ if response.body["Status"] == "SUCCESS" => Ok(()),
            reason => Err(format!(
                "Received response status [FAILED] from custom resource. Message returned: {reason} (RequestId: {id})"
            )),
        }))
    }

    /// Whether a response keeps to the protocol, be it SUCCESS or FAILED.
    pub fn check(&self, response: &CustomResponse) -> Result<(), String> {
        let body = &response.body;
        if response.text.len() > MAX_RESPONSE {
            return Err("Response object is too long.".into());
        }
        if !matches!(body["Status"].as_str(), Some("SUCCESS" | "FAILED")) {
            return Err("Invalid Response object: 'Status' property must be SUCCESS or FAILED".into());
        }
        if let Some(member) = ["StackId", "RequestId", "LogicalResourceId"].iter().find(|it| body[it] != self.event[it])
        {
            return Err(format!("Invalid Response object: '{member}' does not match the request"));
        }
        if !body["PhysicalResourceId"].as_str().is_some_and(|id| (1..=MAX_PHYSICAL_ID).contains(&id.len())) {
            return Err("Invalid PhysicalResourceId".into());
        }
        if self.event["RequestType"] == "Delete" && body["PhysicalResourceId"] != self.event["PhysicalResourceId"] {
            return Err("Invalid PhysicalResourceId: it cannot change during deletion".into());
        }
        Ok(())
    }

    fn is_open(&self) -> bool {
        !self.timed_out && self.responses.is_empty()
    }
}

impl World {
    /// Every request, oldest first, with its responses.
    pub fn custom_requests(&self) -> &[CustomRequest] {
        &self.cfn.custom_requests
    }

    /// Invokes a function with a request that belongs to no stack, and returns its position among the requests.
    ///
    /// The event gets a ResponseURL, and the ids and resource type that it lacks.
    pub fn send_custom_event(&mut self, function: &str, mut event: Value) -> usize {
        let function = self.find_function(&self.home, function).expect("the function is registered");
        let stack = self.home.arn("cloudformation", &format!("stack/Absent/{}", self.ids.uuid()));
        for (member, default) in
            [("StackId", &*stack), ("LogicalResourceId", "Resource"), ("ResourceType", "Custom::Resource")]
        {
            if event[member].is_null() {
                event[member] = default.into();
            }
        }
        let timeout = service_timeout(&event["ResourceProperties"]).unwrap_or(Duration::from_secs(HOUR));
        self.open_request(function, event, timeout)
    }

    /// PUTs a response as the client, so faults on [`Action::PutResponse`] apply.
    pub fn put_response(&mut self, url: &str, body: &str) -> Result<(), ApiError> {
        let target = url.strip_prefix(&self.endpoint).unwrap_or(url);
        let input = json!({"Target": target, "Body": body});
        self.call(self.now(), &Caller::client(self.home.clone()), Action::PutResponse, input).map(drop)
    }

    pub(crate) fn receive_response(&mut self, input: &Value) -> Answer {
        let (at, text) = (self.now(), input["Body"].as_str().unwrap_or_default());
        // The signature covers the exact path and query, and an empty content type.
        let request = self.cfn.custom_requests.iter_mut().find(|it| input["Target"] == it.target.as_str());
        let request = request.filter(|_| input["ContentType"].as_str().is_none_or(str::is_empty)).ok_or_else(|| {
            ApiError::new(
                403,
                "SignatureDoesNotMatch",
                "The request signature we calculated does not match the signature you provided.",
            )
        })?;
        request.responses.push(CustomResponse {
            at,
            text: text.into(),
            body: serde_json::from_str(text).unwrap_or_default(),
        });
        self.wake_after(Duration::ZERO);
        Ok(json!({}))
    }

    pub(crate) fn next_response_deadline(&self) -> Option<Duration> {
        self.cfn.custom_requests.iter().filter(|it| it.is_open()).map(|it| it.deadline).min()
    }

    pub(crate) fn expire_custom_requests(&mut self) {
        let now = self.now();
        for request in self.cfn.custom_requests.iter_mut().filter(|it| it.is_open() && it.deadline <= now) {
            request.timed_out = true;
        }
    }

    /// The registered function that serves a custom resource.
    pub(in crate::cfn) fn provider_of(&self, resource: &Resource) -> Option<usize> {
        let token = resource.properties["ServiceToken"].as_str().filter(|_| schema::is_custom(&resource.kind))?;
        self.lambda.functions.iter().position(|function| function.arn == token)
    }

    pub(super) fn update_custom_resource(&mut self, site: &Site, old: &Resource, new: &Resource) -> Started {
        if old.properties["ServiceToken"] == new.properties["ServiceToken"] {
            self.send_custom_request(site, "Update", new, Some(old))
        } else if site.rolling_back {
            Ok(Wait::Nothing)
        } else {
            Err("Modifying service token is not allowed.".into())
        }
    }

    pub(super) fn send_custom_request(
        &mut self,
        site: &Site,
        kind: &str,
        resource: &Resource,
        old: Option<&Resource>,
    ) -> Started {
        let function = self.provider_of(resource).ok_or("Invalid service token")?;
        let timeout =
            service_timeout(&resource.properties).ok_or("ServiceTimeout must be between 1 and 3600 seconds")?;
        let event = json!({
            "RequestType": kind,
            "StackId": site.definition.identity.id,
            "LogicalResourceId": site.logical_id,
            "PhysicalResourceId": (kind != "Create").then_some(&resource.physical_id),
            "ResourceType": resource.kind,
            "ResourceProperties": resource.properties,
            "OldResourceProperties": old.map(|old| &old.properties),
        });
        Ok(Wait::Response(self.open_request(function, crate::shape::without_nulls(event), timeout)))
    }

    fn open_request(&mut self, function: usize, mut event: Value, timeout: Duration) -> usize {
        if event["RequestId"].is_null() {
            event["RequestId"] = self.ids.uuid().into();
        }
        let key =
            ["StackId", "LogicalResourceId", "RequestId"].map(|it| event[it].as_str().unwrap_or_default()).join("|");
        let date = humantime::format_rfc3339_seconds(self.epoch + self.now()).to_string().replace(['-', ':'], "");
        let target = format!(
            "{RESPONSE_BUCKET}{}?X-Amz-Algorithm=AWS4-HMAC-SHA256&X-Amz-Date={date}&X-Amz-SignedHeaders=host&X-Amz-Expires=7200&X-Amz-Signature={}",
            utf8_percent_encode(&key, ESCAPED_IN_KEY),
            self.ids.hex(64),
        );
        event["ResponseURL"] = format!("{}{target}", self.endpoint).into();
        event["ServiceToken"] = self.lambda.functions[function].arn.as_str().into();
        self.enqueue(function, event.clone(), 1);
        let (sent_at, responses) = (self.now(), Vec::new());
        self.cfn.custom_requests.push(CustomRequest {
            event,
            sent_at,
            deadline: sent_at + timeout,
            responses,
            timed_out: false,
            target,
        });
        self.cfn.custom_requests.len() - 1
    }

    pub(super) fn poll_custom_request(&mut self, position: usize, resource: &mut Resource) -> Poll<Result<(), String>> {
        let request = &self.cfn.custom_requests[position];
        let Some(verdict) = request.verdict() else { return Poll::Pending };
        match request.responses.first().filter(|it| !request.timed_out && request.check(it).is_ok()) {
            _ if resource.status == StackStatus::DeleteInProgress => {}
            Some(CustomResponse { body, .. }) => {
                let text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), Into::into);
                resource.physical_id = text(&body["PhysicalResourceId"]);
                if verdict.is_ok() {
                    resource.attributes = members(&body["Data"]).map(|(name, it)| (name.clone(), text(it))).collect();
                }
            }
            // The Delete that follows carries an id that the function never issued.
            None if resource.physical_id.is_empty() => resource.physical_id = format!("made-up-{}", self.ids.hex(12)),
            None => {}
        }
        Poll::Ready(verdict)
    }
}

/// None when it is not valid.
fn service_timeout(properties: &Value) -> Option<Duration> {
    let seconds = properties["ServiceTimeout"].as_str().map_or(Some(HOUR), |text| text.parse().ok());
    seconds.filter(|seconds| (1..=HOUR).contains(seconds)).map(Duration::from_secs)
}
