//! Runs `ngplan` in a folder of its own, with no way to reach a real AWS.

use std::path::{Path, PathBuf};
use std::process::{Child, Command, Output, Stdio};

use ngplan_sim::Sim;
use serde_json::Value;
use tempfile::TempDir;

pub struct Workspace {
    folder: TempDir,
    env: Vec<(&'static str, String)>,
}

pub struct Run {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

pub fn repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

impl Workspace {
    /// Its endpoint is a port on which nothing listens.
    pub fn offline() -> Self {
        let env = [
            ("AWS_EC2_METADATA_DISABLED", "true"),
            ("AWS_ENDPOINT_URL", "http://127.0.0.1:9"),
            ("AWS_ACCESS_KEY_ID", "none"),
            ("AWS_SECRET_ACCESS_KEY", "none"),
        ];
        Self { folder: TempDir::new().unwrap(), env: env.map(|(name, value)| (name, value.into())).into() }
    }

    pub fn against(sim: &Sim) -> Self {
        Self { folder: TempDir::new().unwrap(), env: sim.env() }
    }

    pub fn with_env(&mut self, change: impl FnOnce(&mut Vec<(&'static str, String)>)) -> &Self {
        change(&mut self.env);
        self
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> &Self {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), content).unwrap();
        self
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    /// `line` is split as a shell would split it.
    pub fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_ngplan"));
        command.args(shlex::split(line).unwrap()).current_dir(&self.folder).env_clear().envs(self.env.clone());
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    pub fn spawn(&self, line: &str) -> Child {
        self.command(line).spawn().unwrap()
    }

    pub fn run(&self, line: &str) -> Run {
        Run::of(self.spawn(line))
    }
}

impl Run {
    pub fn of(child: Child) -> Self {
        let Output { status, stdout, stderr } = child.wait_with_output().unwrap();
        Self {
            code: status.code(),
            stdout: String::from_utf8(stdout).unwrap(),
            stderr: String::from_utf8(stderr).unwrap(),
        }
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "{self}");
        self
    }

    #[track_caller]
    pub fn stdout_has(self, text: &str) -> Self {
        assert!(self.stdout.contains(text), "`{text}` is missing from the stdout of {self}");
        self
    }

    #[track_caller]
    pub fn stderr_has(self, text: &str) -> Self {
        assert!(self.stderr.contains(text), "`{text}` is missing from the stderr of {self}");
        self
    }

    #[track_caller]
    pub fn never_says(self, text: &str) -> Self {
        assert!(!self.stdout.contains(text) && !self.stderr.contains(text), "`{text}` is in {self}");
        self
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error} in {self}"))
    }

    /// The exit status and both streams, for the snapshot of a run that prints no progress.
    pub fn transcript(&self) -> String {
        mask_what_varies(&self.to_string())
    }

    /// The exit status and the error that ends stderr. This is for the snapshot of a run that prints progress, since
    /// the number and order of those lines depend on timing.
    #[track_caller]
    pub fn final_error(&self) -> String {
        assert!(!self.error_text().is_empty(), "there is no error in {self}");
        self.transcript_of("")
    }

    /// The exit status, then `summary` in place of stdout, then the final error if there is one.
    pub fn transcript_of(&self, summary: &str) -> String {
        let mut text = format!("exit {}\n{summary}", self.status());
        let error = self.error_text();
        if !error.is_empty() {
            text += &format!("--- end of stderr\n{error}");
        }
        mask_what_varies(&text)
    }

    fn error_text(&self) -> String {
        self.stderr.split_inclusive('\n').skip_while(|line| !line.starts_with("error: ")).collect()
    }

    fn status(&self) -> String {
        self.code.map_or("none".into(), |code| code.to_string())
    }
}

impl std::fmt::Display for Run {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "exit {}\n--- stdout\n{}--- stderr\n{}", self.status(), self.stdout, self.stderr)
    }
}

/// Replaces what differs from run to run: a workspace's folder, the names of ngplan's change sets, and generated ids.
pub fn mask_what_varies(text: &str) -> String {
    // The path of a workspace is this prefix and some random letters. The replacement makes the two into one word.
    let folder_prefix = std::env::temp_dir().join(".tmp");
    let text = text.replace(folder_prefix.to_str().unwrap(), "workspace-folder-");

    let is_separator = |c: char| !c.is_ascii_alphanumeric() && c != '-';
    let mut masked = String::new();
    for piece in text.split_inclusive(is_separator) {
        let word = piece.trim_end_matches(is_separator);
        masked += mask_word(word);
        masked += &piece[word.len()..];
    }
    masked
}

fn mask_word(word: &str) -> &str {
    if word.starts_with("workspace-folder-") {
        "[folder]"
    } else if word.starts_with("ngplan-run-") {
        "[change set]"
    } else if is_uuid(word) {
        "[id]"
    } else {
        word
    }
}

fn is_uuid(word: &str) -> bool {
    word.split('-').map(str::len).eq([8, 4, 4, 4, 12]) && word.chars().all(|c| c == '-' || c.is_ascii_hexdigit())
}
