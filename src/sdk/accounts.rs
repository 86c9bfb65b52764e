//! Clients for each region and role, made once.

use std::collections::BTreeMap;
use std::rc::Rc;

use aws_config::{Region, SdkConfig};
use aws_credential_types::provider::SharedCredentialsProvider;
use tokio::sync::{Mutex, OnceCell};

use super::client::FinishedUpdates;
use super::error::cannot_connect;
use super::kubernetes::{Clusters, KubernetesRoute};
use super::role::AssumedRole;
use super::{Client, Pace, identity, incomplete};
use crate::model::arn::account_of;
use crate::workflow::cloud::{Access, Cloud, ErrorKind, Reply};

pub struct Accounts {
    /// An error waits here for the first call, which reports it like any other.
    base: Reply<SdkConfig>,
    pace: Rc<Pace>,
    /// A plan and its run may have different clients.
    finished_updates: FinishedUpdates,
    connections: Mutex<BTreeMap<Access, Connection>>,
    own_account: OnceCell<String>,
    /// `None` if the Kubernetes checks are not wanted.
    kubernetes: Option<KubernetesRoute>,
    /// Tells the user that their own credentials stand in for a role.
    warn: fn(&str),
}

#[derive(Clone)]
struct Connection {
    client: Client,
    has_role: bool,
}

impl Accounts {
    pub async fn load(
        region: Option<String>,
        profile: Option<String>,
        kubernetes: Option<KubernetesRoute>,
        warn: fn(&str),
    ) -> Self {
        let base = identity::load(region, profile).await;
        Self {
            base,
            pace: Rc::default(),
            finished_updates: Rc::default(),
            connections: Mutex::default(),
            own_account: OnceCell::new(),
            kubernetes,
            warn,
        }
    }

    fn in_region(&self, access: &Access) -> Reply<SdkConfig> {
        let base = self.base.as_ref().map_err(Clone::clone)?;
        let Some(region) = access.region.clone().or_else(|| self.default_region()) else {
            return Err(cannot_connect(ErrorKind::NoRegion, "no region is set".into()));
        };
        Ok(base.to_builder().region(Region::new(region)).build())
    }

    async fn connection(&self, access: &Access) -> Reply<Connection> {
        let mut connections = self.connections.lock().await;
        if let Some(connection) = connections.get(access) {
            return Ok(connection.clone());
        }
        let mut config = self.in_region(access)?;
        // The CDK's roles have no access to a cluster, so its token always comes from the user's own credentials.
        let clusters = self.kubernetes.clone().map(|route| Rc::new(Clusters::new(config.clone(), route)));
        let role = self.assume(access, &config).await?;
        let has_role = role.is_some();
        if let Some(role) = role {
            config = config.into_builder().credentials_provider(SharedCredentialsProvider::new(role)).build();
        }
        let finished_updates = self.finished_updates.clone();
        let client = Client { clusters, finished_updates, ..Client::new(&config, self.pace.clone()) };
        let connection = Connection { client, has_role };
        connections.insert(access.clone(), connection.clone());
        Ok(connection)
    }

    /// `None` to go on with the user's own credentials. Like the CDK, it does so when the role cannot be assumed and
    /// they are for the role's account.
    async fn assume(&self, access: &Access, config: &SdkConfig) -> Reply<Option<AssumedRole>> {
        let Some(role) = &access.role else { return Ok(None) };
        let refusal = match AssumedRole::assume(config, role).await {
            Err(error) if error.kind == ErrorKind::Denied => error,
            answer => return answer.map(Some),
        };
        if account_of(&role.arn) != Some(self.own_account(access).await?) {
            return Err(refusal);
        }
        (self.warn)(&format!(
            "{} cannot be assumed; going on with your credentials, which are for its account",
            role.arn
        ));
        Ok(None)
    }

    async fn own_account(&self, access: &Access) -> Reply<String> {
        const ACTION: &str = "sts:GetCallerIdentity";
        let ask = async || {
            let request = aws_sdk_sts::Client::new(&self.in_region(access)?).get_caller_identity();
            self.pace.request(ACTION, request.send()).await?.account.ok_or_else(|| incomplete(ACTION))
        };
        self.own_account.get_or_try_init(ask).await.cloned()
    }
}

impl Cloud for Accounts {
    type Client = Client;

    async fn client(&self, access: &Access) -> Reply<Client> {
        Ok(self.connection(access).await?.client)
    }

    async fn assumes_role(&self, access: &Access) -> Reply<bool> {
        Ok(self.connection(access).await?.has_role)
    }

    async fn account(&self, access: &Access) -> Reply<String> {
        match access.role.as_ref().and_then(|role| account_of(&role.arn)) {
            Some(account) => Ok(account),
            None => self.own_account(access).await,
        }
    }

    fn default_region(&self) -> Option<String> {
        self.base.as_ref().ok()?.region().map(ToString::to_string)
    }
}
