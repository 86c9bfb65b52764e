//! All that a stack is told to be: a template with its parameters, tags and options.

use std::collections::{BTreeMap, BTreeSet};

use percent_encoding::percent_decode_str;
use serde_json::Value;

use super::parameters::Parameters;
use super::references::SsmValues;
use super::template::{Evaluator, Node, Read, UNKNOWN, expand_loops, members, parse, texts};
use super::{Tags, schema};
use crate::s3::version_id_in;
use crate::{ApiError, Environment, World};

const MAX_TEMPLATE_IN_S3: usize = 1024 * 1024;
const MAX_RESOURCES: usize = 500;

#[derive(Clone, Debug)]
pub(super) struct Identity {
    pub environment: Environment,
    pub name: String,
    pub id: String,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Options {
    pub tags: Tags,
    pub capabilities: Vec<String>,
    pub role: Option<String>,
    pub notification_arns: Vec<String>,
    pub rollback_configuration: Option<Value>,
}

#[derive(Debug)]
pub(super) struct Definition {
    pub identity: Identity,
    pub text: String,
    /// The template after its transforms.
    pub written: Node,
    /// The same, in the form that is evaluated.
    pub document: Value,
    pub parameters: Parameters,
    pub options: Options,
    /// The resources whose conditions hold, each after those it needs.
    pub resources: Vec<Declared>,
    /// The `ssm` references that were read along with the template, and that its deployment does not read again.
    pub ssm_values: SsmValues,
}

#[derive(Debug)]
pub(super) struct Declared {
    pub logical_id: String,
    pub needs: Vec<String>,
}

pub(super) fn unknown(_: &Read) -> Result<Value, String> {
    Ok(UNKNOWN.into())
}

impl Definition {
    /// What a stack has before its first deployment.
    pub fn empty(identity: Identity) -> Self {
        let (parameters, options, resources, ssm_values) = Default::default();
        Self {
            identity,
            text: String::new(),
            written: Node::Null,
            document: Value::Null,
            parameters,
            options,
            resources,
            ssm_values,
        }
    }

    pub fn declaration(&self, logical_id: &str) -> &Value {
        &self.document["Resources"][logical_id]
    }

    pub fn written_properties(&self, logical_id: &str) -> &Node {
        self.written.get("Resources").get(logical_id).get("Properties")
    }

    pub fn has_transform(&self) -> bool {
        !self.document["Transform"].is_null()
    }

    pub fn declares(&self, logical_id: &str) -> bool {
        self.resources.iter().any(|resource| resource.logical_id == logical_id)
    }

    fn order_resources(&self) -> Result<Vec<Declared>, String> {
        let declarations = &self.document["Resources"];
        match members(declarations).count() {
            0 => return Err("Template format error: At least one Resources member must be defined.".into()),
            1..=MAX_RESOURCES => {}
            count => {
                return Err(format!(
                    "Template format error: Number of resources, {count}, is greater than maximum allowed, {MAX_RESOURCES}"
                ));
            }
        }
        let mut waiting = Vec::new();
        for (logical_id, declaration) in members(declarations) {
            if !declaration["Type"].is_string() {
                return Err(format!(
                    "Template format error: [/Resources/{logical_id}] Every Resources object must contain a Type member."
                ));
            }
            let mut evaluator = Evaluator::new(self, &unknown);
            if !evaluator.includes(declaration)? {
                continue;
            }
            evaluator.evaluate(&declaration["Properties"])?;
            let mut needs: Vec<String> = texts(&declaration["DependsOn"]).map(Into::into).collect();
            needs.extend(evaluator.reads.into_iter().filter_map(|read| match read {
                Read::Resource(resource) | Read::Attribute { resource, .. } => Some(resource),
                _ => None,
            }));
            waiting.push(Declared { logical_id: logical_id.clone(), needs });
        }
        let existing: BTreeSet<&String> = waiting.iter().map(|it| &it.logical_id).collect();
        if let Some(missing) = waiting.iter().flat_map(|it| &it.needs).find(|it| !existing.contains(it)) {
            return Err(format!(
                "Template format error: Unresolved resource dependencies [{missing}] in the Resources block of the template"
            ));
        }
        let (mut ordered, mut placed) = (Vec::new(), BTreeSet::new());
        while !waiting.is_empty() {
            let ready: Vec<_> =
                waiting.extract_if(.., |it| it.needs.iter().all(|need| placed.contains(need))).collect();
            if ready.is_empty() {
                let names: Vec<_> = waiting.iter().map(|it| it.logical_id.as_str()).collect();
                return Err(format!("Circular dependency between resources: [{}]", names.join(", ")));
            }
            placed.extend(ready.iter().map(|it| it.logical_id.clone()));
            ordered.extend(ready);
        }
        Ok(ordered)
    }

    fn check_capabilities(&self) -> Result<(), ApiError> {
        let has = |capability: &str| self.options.capabilities.iter().any(|it| it == capability);
        let iam = members(&self.document["Resources"]).filter_map(|(_, it)| schema::iam_capability(it));
        let mut needed = iam.chain(self.has_transform().then_some("CAPABILITY_AUTO_EXPAND"));
        match needed.find(|&it| !(has(it) || it == "CAPABILITY_IAM" && has("CAPABILITY_NAMED_IAM"))) {
            Some(it) => {
                Err(ApiError::new(400, "InsufficientCapabilitiesException", format!("Requires capabilities : [{it}]")))
            }
            None => Ok(()),
        }
    }
}

impl World {
    pub(super) fn parse_template(&self, text: &str) -> Result<Node, ApiError> {
        let parsed = parse(text, self.switches.repeated_key);
        parsed.map_err(|problem| ApiError::validation(format!("Template format error: {problem}")))
    }

    pub(super) fn define(
        &self,
        identity: Identity,
        text: String,
        given: &BTreeMap<String, String>,
        options: Options,
    ) -> Result<Definition, ApiError> {
        let written = self.parse_template(&text)?;
        let document = written.to_value();
        let parameters = self.bind_parameters(&identity.environment, &document["Parameters"], given);
        let parameters = parameters.map_err(ApiError::validation)?;
        let mut definition = Definition { text, written, document, parameters, options, ..Definition::empty(identity) };
        if texts(&definition.document["Transform"]).any(|it| it == "AWS::LanguageExtensions") {
            let expanded = expand_loops(&definition.written, &mut Evaluator::new(&definition, &unknown));
            definition.written = expanded.map_err(ApiError::validation)?;
            definition.document = definition.written.to_value();
        }
        definition.resources = definition.order_resources().map_err(ApiError::validation)?;
        definition.check_capabilities()?;
        if !self.switches.execution_rereads_references {
            definition.ssm_values = self.ssm_values_in(&definition).map_err(ApiError::validation)?;
        }
        Ok(definition)
    }

    /// Takes S3's path and virtual-host styles, and this simulator's own endpoint.
    pub(super) fn template_at(&self, url: &str) -> Result<String, ApiError> {
        let unsupported = || ApiError::validation("TemplateURL must be a supported URL.");
        let address = url.strip_prefix("https://").or_else(|| url.strip_prefix(&self.endpoint));
        let (host, path) = address.and_then(|it| it.split_once('/')).ok_or_else(unsupported)?;
        let (path, query) = path.split_once('?').unwrap_or((path, ""));
        let path = percent_decode_str(path).decode_utf8_lossy();
        let (bucket, key) = match host.rsplit_once(".s3.").or_else(|| host.rsplit_once(".s3-")) {
            Some((bucket, _)) => (bucket, &*path),
            None if host.is_empty() || host.starts_with("s3") => path.split_once('/').ok_or_else(unsupported)?,
            None => return Err(unsupported()),
        };
        let object = self.find_object(bucket, key, version_id_in(query).as_deref());
        let text = &object.map_err(|error| ApiError::validation(format!("S3 error: {}", error.message)))?.body;
        if text.len() > MAX_TEMPLATE_IN_S3 {
            return Err(ApiError::validation("Template may not exceed 1000000 bytes in size."));
        }
        Ok(text.clone())
    }
}
