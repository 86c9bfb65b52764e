//! Plans of two sides on disk.

use std::path::Path;
use std::process::Command;

use crate::Result;
use crate::fleet::{self, NODEGROUPS, Pair};
use crate::measure::{Cost, costs, output};
use crate::programs::{PEER, install_peer};

pub fn plan(ngplan: &Path, pair: &Pair) -> Command {
    let mut command = Command::new(ngplan);
    command.arg("plan").arg(&pair.after).arg("--from").arg(&pair.before).env("AWS_EC2_METADATA_DISABLED", "true");
    command
}

pub fn beside_peer(ngplan: &Path, pair: &Pair) -> Result<()> {
    let mut peer = Command::new("node");
    peer.arg(install_peer()?).arg(&pair.before).arg(&pair.after);
    let [ours, theirs] = costs(7, [(plan(ngplan, pair), 7), (peer, 1)])?;
    println!("| Offline | {} |\n|---|---|---|---|---|", Cost::COLUMNS);
    println!("| ngplan | {ours} |\n| {PEER} | {theirs} |");
    let (speed, memory) = (theirs.median_ms() / ours.median_ms(), theirs.peak_mib / ours.peak_mib);
    println!("\nngplan is {speed:.0} times as fast, in 1/{memory:.1} of the memory.");
    Ok(())
}

pub fn scaling(ngplan: &Path, scratch: &Path) -> Result<()> {
    let shapes = [(1, NODEGROUPS), (10, NODEGROUPS), (1, 10 * NODEGROUPS)];
    let [base, wide, tall] = shapes.map(|(stacks, nodegroups)| -> Result<_> {
        let pair = fleet::generate(scratch, stacks, nodegroups)?;
        fleet::check_plan(&output(plan(ngplan, &pair).args(["--format", "json"]))?, stacks * nodegroups)?;
        Ok((plan(ngplan, &pair), 1))
    });
    let costs = costs(31, [base?, wide?, tall?])?;
    println!("| Stacks | Nodegroups in each | {} | Time |\n|---|---|---|---|---|---|---|", Cost::COLUMNS);
    for ((stacks, nodegroups), cost) in shapes.iter().zip(&costs) {
        println!("| {stacks} | {nodegroups} | {cost} | {:.1}x |", cost.median_ms() / costs[0].median_ms());
    }
    Ok(())
}
