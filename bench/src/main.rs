//! Measures ngplan's release binary, and prints Markdown tables. docs/performance.md describes the method.

mod cluster;
mod extremes;
mod fleet;
mod function;
mod live;
mod measure;
mod offline;
mod programs;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Parser, ValueEnum};

use fleet::Pair;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// Measures ngplan's release binary, beside @aws-cdk/cloudformation-diff
#[derive(Parser)]
struct Args {
    /// The old side of a pair to plan offline, instead of the generated fleet: a JSON template or a cloud assembly
    #[arg(requires = "after")]
    before: Option<PathBuf>,
    /// Its new side
    after: Option<PathBuf>,
    /// Run one part alone
    #[arg(long, conflicts_with = "before")]
    only: Option<Part>,
    /// Measure this binary, instead of building one
    #[arg(long, value_name = "FILE")]
    binary: Option<PathBuf>,
    /// Measure the Lambda function instead: the `bootstrap` that `sam build` makes. Linux only
    #[arg(long, value_name = "FILE", exclusive = true)]
    function: Option<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Part {
    /// An offline plan, beside the peer
    Offline,
    /// Offline plans of ten times the input
    Scaling,
    /// Offline plans of inputs that would show up quadratic work
    Extremes,
    /// A plan against the simulator
    Live,
    /// The check of a large cluster's pods, and of a cluster that cannot be reached
    Cluster,
    /// `ngplan status` on many clusters
    Status,
    /// A label update on a nodegroup with many past updates
    LongPast,
    /// How soon a finished update is noticed
    Notice,
}

fn main() -> ExitCode {
    let Err(error) = run(Args::parse()) else { return ExitCode::SUCCESS };
    eprintln!("error: {error}");
    ExitCode::FAILURE
}

fn run(args: Args) -> Result<()> {
    if let Some(bootstrap) = args.function {
        return function::measure(&bootstrap.canonicalize()?);
    }
    let ngplan = args.binary.map_or_else(programs::build_ngplan, Ok)?;
    if let Some((before, after)) = args.before.zip(args.after) {
        return offline::beside_peer(&ngplan, &Pair { before, after });
    }
    let scratch = tempfile::tempdir()?;
    let fleet = fleet::generate(scratch.path(), 1, fleet::NODEGROUPS)?;
    for part in Part::value_variants().iter().filter(|part| args.only.is_none_or(|only| only == **part)) {
        match part {
            Part::Offline => offline::beside_peer(&ngplan, &fleet)?,
            Part::Scaling => offline::scaling(&ngplan, scratch.path())?,
            Part::Extremes => extremes::measure(&ngplan, scratch.path())?,
            Part::Live => live::plan(&ngplan, &fleet)?,
            Part::Cluster => cluster::measure(&ngplan)?,
            Part::Status => live::status(&ngplan)?,
            Part::LongPast => live::long_past(&ngplan)?,
            Part::Notice => live::notice(&ngplan)?,
        }
        println!();
    }
    Ok(())
}
