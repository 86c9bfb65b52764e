//! Tests of the real binary. Those that need AWS run it against the simulator, on loopback.

mod apps;
mod apps_offline;
mod change_set;
mod custom_resource;
mod deploy_flags;
mod direct;
mod docs;
mod doctor;
mod escaping;
mod files;
mod findings;
mod holds;
mod inspection;
mod launch_template_edits;
mod launch_templates;
mod limits;
mod no_false_success;
mod purity;
mod replacements;
mod saved_plans;
mod secrets;
mod ssm;
mod stack;
mod support;
mod templates;
mod yaml;
