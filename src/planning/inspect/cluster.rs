//! The clusters that an app declares.

use crate::model::nodegroup::release::Minor;
use crate::model::template::evaluate::{Resource, Side};
use crate::model::template::resource_types::stable_type;
use crate::model::template::value::Value;

pub struct Clusters<'a>(Vec<Resource<'a>>);

impl<'a> Clusters<'a> {
    pub fn of(side: &'a Side<'a>) -> Self {
        Self(side.resources().filter(|resource| version_path(resource).is_some()).collect())
    }

    /// The cluster that a `ClusterName` in `reader` refers to, or names.
    pub fn find(&self, reader: &Resource<'_>, name: &Value) -> Option<&Resource<'a>> {
        let behind = name.origin.attribute_of.as_ref().map(|attribute| &attribute.0);
        let by_name = || reader.nearest(&self.0, name, |cluster| cluster.attribute(None));
        self.0.iter().find(|cluster| behind == Some(&cluster.key())).or_else(by_name)
    }

    pub fn upgraded(&self) -> impl Iterator<Item = &Resource<'a>> {
        self.0.iter().filter(|cluster| is_upgraded(cluster))
    }
}

fn version_path(resource: &Resource<'_>) -> Option<&'static str> {
    stable_type(resource.type_name())?.kubernetes_version
}

fn version_value(cluster: &Resource<'_>) -> Value {
    version_path(cluster).map_or_else(Value::absent, |path| cluster.properties().at(path))
}

pub fn version(cluster: &Resource<'_>) -> Option<Minor> {
    Minor::parse(&version_value(cluster).shown()?)
}

pub fn is_upgraded(cluster: &Resource<'_>) -> bool {
    let new = version_value(cluster);
    !new.is_absent() && cluster.previous().is_some_and(|old| !version_value(&old).same(&new))
}
