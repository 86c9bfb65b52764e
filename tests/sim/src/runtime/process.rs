//! One process of a function, with a Runtime API of its own.

use std::io::{self, BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use std::sync::{Arc, Mutex};
use std::time::SystemTime;

use super::api::Mailbox;
use super::{Function, locked};
use crate::Invocation;
use crate::server::Server;

/// Killed when dropped.
pub(super) struct Process {
    /// The id of the invocation that it is working on.
    pub invocation: Option<usize>,
    child: Child,
    mailbox: Arc<Mutex<Mailbox>>,
    _api: Server,
}

impl Process {
    pub fn start(function: &Function, logs: Arc<Mutex<String>>) -> io::Result<Self> {
        let mailbox = Arc::new(Mutex::new(Mailbox::default()));
        let api = Server::start(mailbox.clone())?;
        let (output, writer) = io::pipe()?;
        let child = Command::new(&function.binary)
            .args(&function.arguments)
            .env_clear()
            .env("AWS_LAMBDA_RUNTIME_API", api.address.to_string())
            .env("AWS_LAMBDA_FUNCTION_NAME", &function.name)
            .env("AWS_LAMBDA_FUNCTION_MEMORY_SIZE", "128")
            .env("AWS_LAMBDA_FUNCTION_VERSION", "$LATEST")
            .env("AWS_LAMBDA_LOG_GROUP_NAME", format!("/aws/lambda/{}", function.name))
            .env("AWS_LAMBDA_LOG_STREAM_NAME", format!("2027/01/01/[$LATEST]{:032x}", api.address.port()))
            .envs(function.environment.iter().cloned())
            .stdin(Stdio::null())
            .stdout(writer.try_clone()?)
            .stderr(writer)
            .spawn()?;
        std::thread::spawn(move || {
            for line in BufReader::new(output).split(b'\n').map_while(Result::ok) {
                locked(&logs).extend([&String::from_utf8_lossy(&line), "\n"]);
            }
        });
        Ok(Self { invocation: None, child, mailbox, _api: api })
    }

    pub fn assign(&mut self, invocation: Invocation) {
        self.invocation = Some(invocation.id);
        let deadline = SystemTime::now() + invocation.timeout;
        locked(&self.mailbox).next = Some((invocation, deadline));
    }

    /// What the process has reported, if anything.
    pub fn take_result(&mut self) -> Option<Result<(), String>> {
        locked(&self.mailbox).result.take()
    }

    pub fn has_exited(&mut self) -> bool {
        !matches!(self.child.try_wait(), Ok(None))
    }

    pub fn kill(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.kill();
    }
}
