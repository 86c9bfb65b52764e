//! Builds ngplan, and installs the peer.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::Value;

use crate::Result;
use crate::measure::output;

pub const PEER: &str = "@aws-cdk/cloudformation-diff@2.187.8";

fn repository() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..")
}

pub fn build_ngplan() -> Result<PathBuf> {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(["build", "--release", "--locked", "--package=ngplan", "--message-format=json-render-diagnostics"]);
    let messages = output(cargo.current_dir(repository()).stderr(Stdio::inherit()))?;
    let executable = |line| Some(serde_json::from_str::<Value>(line).ok()?["executable"].as_str()?.into());
    Ok(messages.lines().find_map(executable).ok_or("cargo built no executable")?)
}

/// The script that runs the peer, beside its `node_modules`.
pub fn install_peer() -> Result<PathBuf> {
    let folder = repository().join("target/bench-peer");
    std::fs::create_dir_all(&folder)?;
    let mut npm = Command::new("npm");
    npm.args(["install", "--ignore-scripts", "--no-audit", "--no-fund", "--no-update-notifier", PEER, "--prefix"]);
    output(npm.arg(&folder))?;
    let script = folder.join("peer.js");
    std::fs::write(&script, include_str!("../peer.js"))?;
    Ok(script)
}
