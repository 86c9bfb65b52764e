//! Wall time and peak memory of whole processes.

use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use crate::Result;

pub struct Cost {
    /// Sorted.
    times: Vec<Duration>,
    pub peak_mib: f64,
}

impl Cost {
    pub const COLUMNS: &str = "Median | Range | Runs | Peak memory";

    pub fn median_ms(&self) -> f64 {
        milliseconds(self.times[self.times.len() / 2])
    }
}

impl std::fmt::Display for Cost {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let runs = self.times.len();
        let (least, most) = (milliseconds(self.times[0]), milliseconds(self.times[runs - 1]));
        write!(f, "{:.1} ms | {least:.1} to {most:.1} ms | {runs} | {:.1} MiB", self.median_ms(), self.peak_mib)
    }
}

fn milliseconds(time: Duration) -> f64 {
    time.as_secs_f64() * 1e3
}

/// The stdout of a command that has to succeed: a failure is quick, and would flatter the figures.
pub fn output(command: &mut Command) -> Result<String> {
    output_with_exit(command, 0)
}

/// The stdout of a command that has to end with this exit code.
pub fn output_with_exit(command: &mut Command, exit: i32) -> Result<String> {
    let program = command.get_program().display().to_string();
    let output = command.stdin(Stdio::null()).output().map_err(|error| format!("cannot run {program}: {error}"))?;
    if output.status.code() != Some(exit) {
        return Err(format!("{program} failed ({}): {}", output.status, String::from_utf8_lossy(&output.stderr)).into());
    }
    Ok(String::from_utf8(output.stdout)?)
}

/// Runs the commands in turns, so that a busy moment falls on all of them alike. `runs` is per round.
pub fn costs<const N: usize>(rounds: usize, commands: [(Command, usize); N]) -> Result<[Cost; N]> {
    costs_with_exit(rounds, commands, 0)
}

pub fn costs_with_exit<const N: usize>(
    rounds: usize,
    mut commands: [(Command, usize); N],
    exit: i32,
) -> Result<[Cost; N]> {
    let mut costs = [(); N].map(|()| Cost { times: Vec::new(), peak_mib: 0.0 });
    for ((command, _), cost) in commands.iter().zip(&mut costs) {
        // This run also warms the file cache.
        cost.peak_mib = peak_mib(command, exit)?;
    }
    for _ in 0..rounds {
        for ((command, runs), cost) in commands.iter_mut().zip(&mut costs) {
            for _ in 0..*runs {
                let started = Instant::now();
                output_with_exit(command.stdout(Stdio::null()), exit)?;
                cost.times.push(started.elapsed());
            }
        }
    }
    costs.iter_mut().for_each(|cost| cost.times.sort());
    Ok(costs)
}

/// By GNU time, because a direct child's figure would start from this process's own size.
fn peak_mib(command: &Command, exit: i32) -> Result<f64> {
    let report = tempfile::NamedTempFile::new()?;
    let mut time = Command::new(if cfg!(target_os = "linux") { "time" } else { "gtime" });
    time.args(["--quiet", "--format=%M", "--output"])
        .arg(report.path())
        .arg(command.get_program())
        .args(command.get_args());
    time.envs(command.get_envs().filter_map(|(name, value)| Some((name, value?))));
    output_with_exit(&mut time, exit)?;
    Ok(std::fs::read_to_string(report.path())?.trim().parse::<f64>()? / 1024.0)
}
