//! The way of one request through the API server: who sent it, what stands in its way, and what is recorded of it.

use std::time::SystemTime;

use serde_json::{Value, json};

use super::reply::Answer;
use super::route::Route;
use super::{KUBERNETES_TOKEN, KubernetesFault, KubernetesReply, KubernetesRequest};
use crate::kubernetes::ClusterKey;
use crate::{ApiError, Caller, Effect, Outcome, Request, World};

const STATIC_USER: &str = "simulated-admin";

pub(super) struct Call<'a> {
    pub method: &'a str,
    pub path_and_query: &'a str,
    /// Null when there is none.
    pub body: &'a Value,
    pub token: Option<&'a str>,
    /// The date by which the token's age is judged.
    pub date: SystemTime,
    pub shared: Shared,
}

/// Which calls share the log, the hooks and the faults of AWS's calls.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Shared {
    Writes,
    Everything,
}

/// Whom a valid token stands for.
struct User {
    name: String,
    caller: Caller,
}

impl World {
    pub(super) fn answer_kubernetes(&mut self, cluster: &ClusterKey, call: &Call) -> KubernetesReply {
        let user = match call.token {
            Some(KUBERNETES_TOKEN) => {
                Some(User { name: STATIC_USER.into(), caller: Caller::client(cluster.0.clone()) })
            }
            Some(token) => {
                self.identify(token, &cluster.1, call.date).map(|caller| User { name: caller.arn(), caller })
            }
            None => None,
        };
        let reply = match (Route::of(call.method, call.path_and_query), &user) {
            (Ok(route), Some(user)) if call.shared == Shared::Everything || route.action().is_write() => {
                self.between_hooks(route.action(), |world| world.answer_like_aws(cluster, call, route, user))
            }
            _ => self.admit_and_answer(cluster, call, user.as_ref()).unwrap_or_else(|refusal| refusal),
        };
        let request = KubernetesRequest {
            at: self.now(),
            method: call.method.into(),
            path_and_query: call.path_and_query.into(),
            token: call.token.map(str::to_owned),
            user: user.map(|user| user.name),
            status: reply.status,
        };
        self.api(cluster).log.push(request);
        reply
    }

    /// Lets any [`crate::Fault`] strike the call, and puts it in the log.
    fn answer_like_aws(&mut self, cluster: &ClusterKey, call: &Call, route: Route, user: &User) -> KubernetesReply {
        let (action, caller) = (route.action(), user.caller.clone());
        let input = json!({"cluster": cluster.1, "path": call.path_and_query, "body": call.body});
        let effect = self.effect_on(&caller, action, &input);
        let answer = match effect.and_then(|effect| refusal_for(effect, route, &user.name)) {
            Some(refusal) => Err(refusal),
            None => self.admit_and_answer(cluster, call, Some(user)),
        };
        let is_lost = effect == Some(Effect::LoseReply);
        let outcome = match &answer {
            Err(refusal) => Outcome::Refused(logged_error(refusal)),
            Ok(_) if is_lost => Outcome::AcceptedReplyLost,
            Ok(_) => Outcome::Accepted,
        };
        self.log.push(Request { at: self.now(), as_of: self.now(), caller, action, input, outcome });
        if is_lost { KubernetesReply::dropped() } else { answer.unwrap_or_else(|refusal| refusal) }
    }

    fn admit_and_answer(&mut self, cluster: &ClusterKey, call: &Call, user: Option<&User>) -> Answer {
        use KubernetesFault::*;
        let api = self.api(cluster);
        if api.has(Silence) || api.has(RefuseConnections) {
            return Err(KubernetesReply::none());
        }
        let Some(user) = user.filter(|_| !api.has(Unauthorized)) else { return Err(KubernetesReply::unauthorized()) };
        if api.take(ThrottleOnce) {
            return Err(KubernetesReply::too_many_requests());
        }
        let route = Route::of(call.method, call.path_and_query)?;
        if !api.allows(&route.access()) {
            return Err(KubernetesReply::forbidden(&route.access(), &user.name));
        }
        match route {
            Route::List { list, query } => self.list_page(cluster, list, query),
            Route::PatchNode { name } => self.patch_node(cluster, name, call.body),
            Route::Evict { namespace, name } => self.evict_pod(cluster, namespace, name, call.body),
            Route::GetScale { namespace, resource, name } => self.get_scale(cluster, namespace, resource, name),
            Route::ReviewAccess => api.review_access(call.body),
        }
    }
}

/// The answer that stands in for the real one, in the words of the API server.
fn refusal_for(effect: Effect, route: Route, user: &str) -> Option<KubernetesReply> {
    Some(match effect {
        Effect::LoseReply | Effect::Stale(_) | Effect::RepeatToken => return None,
        Effect::Deny => KubernetesReply::forbidden(&route.access(), user),
        Effect::Throttle => KubernetesReply::too_many_requests(),
        Effect::ServerError => KubernetesReply::failure(500, "InternalError", "etcdserver: request timed out", None),
        Effect::ExpiredToken => KubernetesReply::unauthorized(),
        Effect::BareStatus(status) => KubernetesReply { status, body: format!("<html><h1>{status}</h1></html>\n") },
        Effect::Silence => KubernetesReply::none(),
        Effect::NotFound => KubernetesReply::not_found(),
    })
}

fn logged_error(refusal: &KubernetesReply) -> ApiError {
    match refusal.json()["message"].as_str() {
        Some(message) => ApiError::new(refusal.status, "Status", message),
        None if refusal.status == 0 => ApiError::silence(),
        None => ApiError::bare_status(refusal.status),
    }
}
