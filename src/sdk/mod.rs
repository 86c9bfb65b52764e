//! The only place that imports an SDK.

#[cfg(feature = "cli")]
mod accounts;
mod capacity;
mod change_set;
mod client;
mod cloudformation;
mod config;
mod ec2;
mod ec2_query;
mod eks;
#[cfg(feature = "cli")]
mod eks_removal;
mod eks_settings;
mod error;
#[cfg(feature = "cli")]
mod fleet;
#[cfg(feature = "cli")]
mod identity;
#[cfg(feature = "cli")]
mod kubernetes;
mod pace;
mod pages;
mod patience;
mod protocols;
#[cfg(feature = "cli")]
mod role;
#[cfg(feature = "cli")]
mod s3;
mod ssm;
mod stack_types;
#[cfg(feature = "cli")]
mod trust;
mod unmodelled;
mod upgrades;

#[cfg(feature = "cli")]
pub use accounts::Accounts;
pub use client::Client;
pub use config::config_loader;
use error::incomplete;
#[cfg(feature = "cli")]
pub use kubernetes::{KubeconfigError, KubernetesRoute};
#[cfg(feature = "cli")]
pub use pace::Pace;
use pages::all_pages;
