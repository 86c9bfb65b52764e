//! CloudFormation templates: reading them, evaluating them and comparing the results.

pub mod app;
pub mod bucket;
pub mod compare;
mod damage;
pub mod document;
mod emit;
pub mod evaluate;
mod for_each;
pub mod hold;
pub mod intermediate;
mod json;
mod layout;
mod lenient;
mod local_paths;
mod lookup_table;
mod parameter;
pub mod parse;
mod parsed;
pub mod references;
mod repair;
pub mod repeated;
pub mod resource_types;
pub mod returned;
#[cfg(test)]
mod round_trip_tests;
mod scalar;
mod scalar_type;
mod splice;
mod sub;
mod user_data;
pub mod value;
mod yaml_events;

pub use parameter::Parameter;
pub use parsed::Template;
