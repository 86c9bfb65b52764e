//! The real engine against the simulated AWS, on virtual time and under seeded faults. See docs/fault-simulation.md.

mod app;
mod aws;
mod commands;
mod eks;
mod faults;
mod function;
mod invariants;
mod lookups;
mod operator;
mod scenario;
mod seeds;
mod stacks;
mod tally;
mod template;
mod values;
