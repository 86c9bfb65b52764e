//! The Lambda function's start-up time and peak memory.

use std::net::TcpListener;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use ngplan_sim::{Deployment, Function, Sim, World};

use crate::Result;

const EXAMPLE: &str = include_str!("../../examples/custom-resource/everything.yaml");
const STARTS: usize = 31;

pub fn measure(bootstrap: &Path) -> Result<()> {
    let mut world = World::default();
    world.add_cluster("prod", "1.33");
    let sim = Sim::start(world);
    let mut starts = (0..STARTS).map(|_| start_up(&sim, bootstrap)).collect::<Result<Vec<_>>>()?;
    starts.sort();
    println!(
        "Start-up: {:.1?}, the median of {STARTS} from {:.1?} to {:.1?}.",
        starts[STARTS / 2],
        starts[0],
        starts[STARTS - 1]
    );

    let function = sim.run_function(Function::new("ngplan", bootstrap));
    sim.world().add_export("ngplan-ServiceToken", function.arn());
    sim.deploy(&Deployment::new("Nodes", EXAMPLE)).assert_succeeded();
    sim.deploy(&Deployment::new("Nodes", EXAMPLE).parameter("Release", "7.41.0")).assert_succeeded();
    let peak = peak_kib(bootstrap).ok_or("the function is not running")?;
    println!("Peak memory over a creation and a combined update: {:.1} MiB.", peak / 1024.0);
    Ok(())
}

/// Until it asks the Runtime API for its first event.
fn start_up(sim: &Sim, bootstrap: &Path) -> Result<Duration> {
    let runtime_api = TcpListener::bind("127.0.0.1:0")?;
    let mut command = Command::new(bootstrap);
    command.env_clear().envs(sim.env()).env("AWS_LAMBDA_RUNTIME_API", runtime_api.local_addr()?.to_string());
    command.envs(["NAME", "VERSION", "MEMORY_SIZE"].map(|name| (format!("AWS_LAMBDA_FUNCTION_{name}"), "128")));
    let started = Instant::now();
    let mut process = command.stdout(Stdio::null()).spawn()?;
    let connection = runtime_api.accept();
    let time = started.elapsed();
    process.kill().and_then(|()| process.wait())?;
    Ok(connection.map(|_| time)?)
}

fn peak_kib(program: &Path) -> Option<f64> {
    let processes = Path::new("/proc").read_dir().ok()?.filter_map(|entry| Some(entry.ok()?.path()));
    let own = processes.filter(|process| process.join("exe").read_link().is_ok_and(|exe| exe == program));
    let peak = |status: String| status.split_once("VmHWM:")?.1.split_whitespace().next()?.parse().ok();
    own.filter_map(|process| peak(std::fs::read_to_string(process.join("status")).ok()?)).reduce(f64::max)
}
