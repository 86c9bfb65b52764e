//! The command line.

mod apply;
mod args;
mod aws_options;
mod command;
mod command_line;
mod comparison;
mod doctor;
mod drain;
mod explain;
mod fail_on;
mod inputs;
mod kubeconfig;
mod lists;
mod next_step;
mod plan;
mod start;
mod status;
mod terminal;
mod update;
mod usage;
mod user;
mod watchdog;

pub use start::run_cli;
