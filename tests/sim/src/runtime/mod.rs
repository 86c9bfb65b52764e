//! Running a real binary as a Lambda function.

mod api;
mod process;

use std::path::PathBuf;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread::JoinHandle;
use std::time::Duration;

use process::Process;

use crate::sim::SharedWorld;
use crate::{InvocationState, World};

const TICK: Duration = Duration::from_millis(2);

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A binary that speaks the Lambda Runtime API.
#[derive(Clone, Debug)]
pub struct Function {
    name: String,
    binary: PathBuf,
    arguments: Vec<String>,
    environment: Vec<(String, String)>,
    timeout: Duration,
}

impl Function {
    /// With a timeout of 15 minutes.
    pub fn new(name: &str, binary: impl Into<PathBuf>) -> Self {
        let (arguments, environment) = Default::default();
        Self { name: name.into(), binary: binary.into(), arguments, environment, timeout: Duration::from_secs(900) }
    }

    pub fn timeout(self, timeout: Duration) -> Self {
        Self { timeout, ..self }
    }

    pub fn env(mut self, name: &str, value: &str) -> Self {
        self.environment.push((name.into(), value.into()));
        self
    }

    pub fn arg(mut self, argument: &str) -> Self {
        self.arguments.push(argument.into());
        self
    }
}

/// Runs a function's invocations until it is dropped. An idle process is used again, as in Lambda.
pub struct RunningFunction {
    arn: String,
    processes: Arc<Mutex<Vec<Process>>>,
    logs: Arc<Mutex<String>>,
    supervisor: Option<(mpsc::Sender<()>, JoinHandle<()>)>,
}

impl RunningFunction {
    pub(crate) fn start(world: Arc<SharedWorld>, mut function: Function, aws: Vec<(&'static str, String)>) -> Self {
        function.environment.splice(..0, aws.into_iter().map(|(name, value)| (name.into(), value)));
        let arn = world.lock().add_function(&function.name, function.timeout);
        let (processes, logs) = (Arc::<Mutex<Vec<Process>>>::default(), Arc::<Mutex<String>>::default());
        let supervisor = Supervisor { arn: arn.clone(), function, processes: processes.clone(), logs: logs.clone() };
        let (stop, stopped) = mpsc::channel();
        let thread = std::thread::spawn(move || {
            while stopped.recv_timeout(TICK) == Err(RecvTimeoutError::Timeout) {
                // A test may hold the world while it drops this function.
                if let Some(mut world) = world.try_lock() {
                    supervisor.tick(&mut world);
                }
            }
        });
        Self { arn, processes, logs, supervisor: Some((stop, thread)) }
    }

    pub fn arn(&self) -> &str {
        &self.arn
    }

    /// All that its processes have written to stdout and stderr.
    pub fn logs(&self) -> String {
        locked(&self.logs).clone()
    }

    /// Kills every process that is in an invocation, which Lambda then retries. Returns how many there were.
    pub fn crash(&self) -> usize {
        self.crasher()()
    }

    /// [`Self::crash`] as a value, to move into a hook such as [`World::after_write`].
    pub fn crasher(&self) -> impl Fn() -> usize + Send + 'static {
        let processes = self.processes.clone();
        move || locked(&processes).iter_mut().filter(|it| it.invocation.is_some()).map(Process::kill).count()
    }
}

impl Drop for RunningFunction {
    fn drop(&mut self) {
        if let Some((stop, thread)) = self.supervisor.take() {
            drop(stop);
            _ = thread.join();
        }
        locked(&self.processes).clear();
    }
}

struct Supervisor {
    arn: String,
    function: Function,
    processes: Arc<Mutex<Vec<Process>>>,
    logs: Arc<Mutex<String>>,
}

impl Supervisor {
    fn tick(&self, world: &mut World) {
        let mut processes = locked(&self.processes);
        processes.retain_mut(|process| {
            let exited = process.has_exited();
            let Some(id) = process.invocation else { return !exited };
            if world.invocations()[id].state == InvocationState::TimedOut {
                return false;
            }
            if let Some(result) = process.take_result().or_else(|| exited.then(|| Err("Runtime.ExitError".into()))) {
                world.finish_invocation(id, result);
                process.invocation = None;
            }
            !exited
        });
        while let Some(invocation) = world.take_invocation_where(|it| it.function_arn == self.arn) {
            if let Some(idle) = processes.iter_mut().find(|process| process.invocation.is_none()) {
                idle.assign(invocation);
                continue;
            }
            match Process::start(&self.function, self.logs.clone()) {
                Ok(process) => processes.push_mut(process).assign(invocation),
                Err(error) => {
                    let problem = format!("Runtime.InvalidEntrypoint: {}: {error}\n", self.function.binary.display());
                    locked(&self.logs).push_str(&problem);
                    world.finish_invocation(invocation.id, Err(problem));
                }
            }
        }
    }
}
