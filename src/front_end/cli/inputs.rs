//! The flags that say what a deployment is given, and the `Inputs` that they make.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use clap::Args;

use super::args::{RouteArgs, SourceArgs, assignments};
use super::command_line::CommandLine;
use super::lists;
use crate::front_end::report::Report;
use crate::model::plan::{DeployOptions, Inputs, TagRule};
use crate::workflow::admission;
use crate::workflow::load::{GivenParameters, Overrides, Values};

/// The given parameters that a template declares. One that may be a secret has no value.
pub type Parameters = BTreeMap<String, Option<String>>;

#[derive(Args)]
#[command(next_help_heading = "Inputs")]
pub struct InputArgs {
    /// A parameter, or STACK:KEY=VALUE for one stack's; one left out keeps its deployed value
    #[arg(long, value_name = "KEY=VALUE")]
    parameter: Vec<String>,
    /// The same, as `cdk deploy` spells it
    #[arg(long, value_name = "KEY=VALUE")]
    parameters: Vec<String>,
    /// Parameters as in `aws cloudformation deploy`: several, JSON or file://FILE; an undeclared one is passed over
    #[arg(long, value_name = "KEY=VALUE", num_args = 0.., overrides_with = "parameter_overrides")]
    parameter_overrides: Option<Vec<String>>,
    /// Parameters as the AWS CLI's list, a list of KEY=VALUE, or a CodePipeline template configuration
    #[arg(long, value_name = "FILE")]
    parameters_file: Option<PathBuf>,
    /// A parameter of the old side
    #[arg(long, value_name = "KEY=VALUE", requires = "from")]
    from_parameter: Vec<String>,
    /// The parameters of the old side
    #[arg(long, value_name = "FILE", requires = "from")]
    from_parameters_file: Option<PathBuf>,
    /// A stack tag; one left out keeps its deployed value
    #[arg(long, value_name = "KEY=VALUE", requires = "new")]
    tag: Vec<String>,
    /// All the stack's tags, as in `aws cloudformation deploy` and `cdk deploy`; one left out is removed
    #[arg(long, short, value_name = "KEY=VALUE", num_args = 0..)]
    tags: Option<Vec<String>>,
    /// Take the tags of the manifest, the parameters file and --tag as all the stack's tags, as `cdk deploy` does
    #[arg(long)]
    exact_tags: bool,
    /// A stack tag of the old side
    #[arg(long, value_name = "KEY=VALUE", requires = "from")]
    from_tag: Vec<String>,
    /// A deployed stack tag to remove
    #[arg(long, value_name = "KEY", requires = "new")]
    remove_tag: Vec<String>,
    /// Take this nodegroup's launch template to get a new version, for a reason that ngplan cannot see
    #[arg(long, value_name = "LOGICAL_ID", requires = "new")]
    expect_roll: Vec<String>,
    /// Capabilities to grant, besides those that the stack has
    #[arg(long, value_name = "CAPABILITY", num_args = 0.., value_delimiter = ',', hide_possible_values = true,
          value_parser = ["CAPABILITY_IAM", "CAPABILITY_NAMED_IAM", "CAPABILITY_AUTO_EXPAND"])]
    capabilities: Vec<String>,
    /// The role that CloudFormation deploys with, instead of the stack's
    #[arg(long, value_name = "ARN")]
    role_arn: Option<String>,
    /// The SNS topics for the stack's events, instead of those that it has
    #[arg(long, value_name = "ARN", num_args = 0..)]
    notification_arns: Option<Vec<String>>,
    /// A bucket for templates over 51,200 bytes and for held nested templates
    #[arg(long, value_name = "BUCKET")]
    pub s3_bucket: Option<String>,
    /// Upload under PREFIX/ngplan/, instead of ngplan/
    #[arg(long, value_name = "PREFIX")]
    s3_prefix: Option<String>,
    /// Encrypt uploads with this KMS key, instead of AES256
    #[arg(long, value_name = "KEY")]
    kms_key_id: Option<String>,
    /// Leave a failed deployment as it is, instead of rolling it back
    #[arg(long, overrides_with = "no_disable_rollback")]
    disable_rollback: bool,
    /// Roll a failed deployment back, which is the default
    #[arg(long)]
    no_disable_rollback: bool,
}

impl InputArgs {
    /// A list may have swallowed the template. That has to be said first, or the error would be a missing source.
    pub fn require_sound_lists(&self) -> Result<(), Report> {
        // After `--parameter Token hunter2`, the value stands in the place of the template.
        assignments("--parameter", &self.parameter)?;
        assignments("--parameters", &self.parameters)?;
        assignments("--from-parameter", &self.from_parameter)?;
        self.overrides()?;
        if let Some(words) = &self.tags {
            lists::tags(words)?;
        }
        if let Some(words) = &self.notification_arns {
            lists::notification_arns(words)?;
        }
        Ok(())
    }

    /// A change set has its parameters, tags and topics already.
    pub fn require_none_for_change_set(&self) -> Result<(), Report> {
        let flags = [
            (self.parameter_overrides.is_some(), "--parameter-overrides"),
            (!self.parameters.is_empty(), "--parameters"),
            (self.tags.is_some(), "--tags"),
            (self.exact_tags, "--exact-tags"),
            (self.notification_arns.is_some(), "--notification-arns"),
        ];
        for (is_given, flag) in flags {
            if is_given {
                return Err(Report::usage(format!("{flag} needs a template, and the source has none"))
                    .remedy("leave the flag out, or give the template instead"));
            }
        }
        Ok(())
    }

    /// Adds these flags as the user spelt them. The values of parameters come from `parameters` alone.
    pub fn repeat(&self, parameters: &Parameters, line: &mut CommandLine) {
        self.repeat_parameters(parameters, line);
        line.flag("--parameters-file", self.parameters_file.iter().map(|path| path.display()));
        line.flag("--tag", &self.tag);
        line.switch("--exact-tags", self.exact_tags);
        line.flag("--remove-tag", &self.remove_tag);
        line.flag("--expect-roll", &self.expect_roll);
        let capabilities = if self.capabilities.is_empty() { None } else { Some(&self.capabilities) };
        let lists = [
            ("--tags", self.tags.as_ref()),
            ("--capabilities", capabilities),
            ("--notification-arns", self.notification_arns.as_ref()),
        ];
        for (flag, words) in lists {
            if let Some(words) = words {
                line.list(flag, words);
            }
        }
        line.flag("--role-arn", &self.role_arn);
        line.flag("--s3-bucket", &self.s3_bucket);
        line.flag("--s3-prefix", &self.s3_prefix);
        line.flag("--kms-key-id", &self.kms_key_id);
        line.switch("--disable-rollback", self.disable_rollback);
    }

    pub fn repeat_parameters(&self, parameters: &Parameters, line: &mut CommandLine) {
        let mut overrides = parameters.clone();
        for (flag, words) in [("--parameter", &self.parameter), ("--parameters", &self.parameters)] {
            for (name, _) in words.iter().filter_map(|word| word.split_once('=')) {
                if let Some(value) = overrides.remove(name) {
                    line.word(flag);
                    line.parameter(name, value.as_deref());
                }
            }
        }
        if let Ok(Some(Overrides::File(path))) = self.overrides() {
            line.list("--parameter-overrides", [format!("file://{path}")]);
        } else if !overrides.is_empty() {
            line.word("--parameter-overrides");
            overrides.iter().for_each(|(name, value)| line.parameter(name, value.as_deref()));
        }
    }

    /// Everything but the parameters, which are added once the templates are read: see [`Self::given_parameters`].
    pub fn inputs(&self, new: &Path, source: &SourceArgs, route: &RouteArgs) -> Result<Inputs, Report> {
        if self.has_parameter_values() {
            source.require_no_stray_word()?;
        }
        let mut inputs = Inputs {
            path: new.display().to_string(),
            stack_name: source.stack_name.clone(),
            stacks: source.stacks.clone(),
            remove_tags: self.remove_tag.clone(),
            expect_roll: self.expect_roll.clone(),
            drain: route.drain,
            ..Inputs::default()
        };
        admission::require_route_for_drains(&inputs, route.route.unwrap_or_default())?;
        self.add_to(&mut inputs)?;
        Ok(inputs)
    }

    /// Adds the flags that may also come with a saved plan.
    pub fn add_to(&self, inputs: &mut Inputs) -> Result<(), Report> {
        if let Some(path) = &self.parameters_file {
            inputs.parameters_file = Some(path.display().to_string());
        }
        if let Some(words) = &self.tags {
            inputs.tags = lists::tags(words)?;
            inputs.tag_rule = TagRule::OnlyGiven;
        } else if self.exact_tags && inputs.tag_rule == TagRule::KeepDeployed {
            inputs.tag_rule = TagRule::Exact;
        }
        inputs.tags.extend(assignments("--tag", &self.tag)?);
        let saved = std::mem::take(&mut inputs.deploy);
        let topics = self.notification_arns.as_deref().map(lists::notification_arns).transpose()?;
        inputs.deploy = DeployOptions {
            capabilities: [saved.capabilities, self.capabilities.clone()].concat(),
            role_arn: self.role_arn.clone().or(saved.role_arn),
            notification_arns: topics.or(saved.notification_arns),
            s3_bucket: unless_empty(&self.s3_bucket).or(saved.s3_bucket),
            s3_prefix: unless_empty(&self.s3_prefix).or(saved.s3_prefix),
            kms_key_id: unless_empty(&self.kms_key_id).or(saved.kms_key_id),
            disable_rollback: !self.no_disable_rollback && (self.disable_rollback || saved.disable_rollback),
        };
        Ok(())
    }

    pub fn given_parameters(&self) -> Result<GivenParameters, Report> {
        let mut single = assignments("--parameter", &self.parameter)?;
        single.extend(assignments("--parameters", &self.parameters)?);
        Ok(GivenParameters { overrides: self.overrides()?, single })
    }

    pub fn values_of_old_side(&self) -> Result<Values<'_>, Report> {
        Ok(Values {
            parameters: assignments("--from-parameter", &self.from_parameter)?,
            tags: assignments("--from-tag", &self.from_tag)?,
            file: self.from_parameters_file.as_deref(),
        })
    }

    fn has_parameter_values(&self) -> bool {
        let lists = [&self.parameter, &self.parameters, &self.from_parameter];
        lists.iter().any(|list| !list.is_empty()) || self.parameter_overrides.is_some()
    }

    fn overrides(&self) -> Result<Option<Overrides>, Report> {
        self.parameter_overrides.as_deref().map(lists::parameter_overrides).transpose()
    }
}

/// The AWS CLI takes an empty value, such as that of an unset shell variable, for none.
fn unless_empty(value: &Option<String>) -> Option<String> {
    value.clone().filter(|text| !text.is_empty())
}
