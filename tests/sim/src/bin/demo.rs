//! Builds `ngplan`, and plays the demo with it.

use std::error::Error;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, Stdio};

use serde_json::Value;

fn main() -> ExitCode {
    let repository = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    match build(&repository).and_then(|ngplan| ngplan_sim::demo(&ngplan, &repository, &mut std::io::stdout())) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}

/// Cargo cannot make one package's binary a dependency of another's, so it is asked here.
fn build(repository: &Path) -> Result<PathBuf, Box<dyn Error>> {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(["build", "--locked", "--package", "ngplan", "--message-format", "json-render-diagnostics"]);
    // `cargo run` describes this package in these. A build script that watches one would be run again.
    for (name, _) in std::env::vars_os() {
        if name.to_str().is_some_and(|name| name.starts_with("CARGO_PKG_") || name.starts_with("CARGO_MANIFEST_")) {
            cargo.env_remove(name);
        }
    }
    let built = cargo.current_dir(repository).stderr(Stdio::inherit()).output()?;
    let mut messages = serde_json::Deserializer::from_slice(&built.stdout).into_iter::<Value>().map_while(Result::ok);
    let binary = messages.find_map(|message| message["executable"].as_str().map(PathBuf::from));
    binary.filter(|_| built.status.success()).ok_or_else(|| "ngplan could not be built".into())
}
