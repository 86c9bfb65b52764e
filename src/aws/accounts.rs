//! Clients for each region and role, made once.

use std::collections::BTreeMap;
use std::rc::Rc;

use aws_config::sts::AssumeRoleProvider;
use aws_config::{Region, SdkConfig};
use aws_credential_types::provider::SharedCredentialsProvider;
use tokio::sync::Mutex;

use super::{Client, Pace, config_loader, incomplete};
use crate::arn::account_of;
use crate::cloud::{Access, AwsError, Cloud, ErrorKind, Reply};

pub struct Accounts {
    base: SdkConfig,
    pace: Rc<Pace>,
    clients: Mutex<BTreeMap<Access, Client>>,
    own_account: tokio::sync::OnceCell<String>,
}

impl Accounts {
    pub async fn load(region: Option<String>, profile: Option<String>) -> Self {
        let mut loader = config_loader();
        if let Some(region) = region {
            loader = loader.region(Region::new(region));
        }
        if let Some(profile) = profile {
            loader = loader.profile_name(profile);
        }
        Self {
            base: loader.load().await,
            pace: Rc::default(),
            clients: Mutex::default(),
            own_account: Default::default(),
        }
    }

    fn in_region(&self, access: &Access) -> Reply<SdkConfig> {
        let message = "no region is set".to_owned();
        let missing = AwsError { action: "connecting to AWS", kind: ErrorKind::NoRegion, message };
        let region = access.region.clone().or_else(|| self.default_region()).ok_or(missing)?;
        Ok(self.base.to_builder().region(Region::new(region)).build())
    }
}

impl Cloud for Accounts {
    type Client = Client;

    async fn client(&self, access: &Access) -> Reply<Client> {
        let mut clients = self.clients.lock().await;
        if let Some(client) = clients.get(access) {
            return Ok(client.clone());
        }
        let mut config = self.in_region(access)?;
        if let Some(role) = &access.role {
            let mut provider = AssumeRoleProvider::builder(&role.arn).session_name("ngplan").configure(&config);
            if let Some(id) = &role.external_id {
                provider = provider.external_id(id);
            }
            config = config
                .into_builder()
                .credentials_provider(SharedCredentialsProvider::new(provider.build().await))
                .build();
        }
        Ok(clients.entry(access.clone()).or_insert(Client::new(&config, self.pace.clone())).clone())
    }

    async fn account(&self, access: &Access) -> Reply<String> {
        const ACTION: &str = "sts:GetCallerIdentity";
        if let Some(account) = access.role.as_ref().and_then(|role| account_of(&role.arn)) {
            return Ok(account);
        }
        let ask = async || {
            let request = aws_sdk_sts::Client::new(&self.in_region(access)?).get_caller_identity();
            self.pace.request(ACTION, request.send()).await?.account.ok_or_else(|| incomplete(ACTION))
        };
        self.own_account.get_or_try_init(ask).await.cloned()
    }

    fn default_region(&self) -> Option<String> {
        self.base.region().map(ToString::to_string)
    }
}
