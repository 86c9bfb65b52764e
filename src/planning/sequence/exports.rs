//! How to get round "export in use".

use crate::model::nodegroup::Property;
use crate::model::plan::{Address, Kind, Route, StackId};
use crate::planning::inspect::{Inspection, Reader};

/// A stack that imports an export which changes or goes.
pub struct Import {
    /// Its index among the inspection's changed exports.
    pub export: usize,
    pub importer: StackId,
    pub remedy: Remedy,
}

pub enum Remedy {
    /// The importer's new template no longer imports it, so the importer deploys first.
    ImporterFirst,
    /// Holding these at literals frees the export: importer, producer, importer.
    Hold(Vec<(Address, Property)>),
    /// What keeps it in use.
    None(Vec<String>),
}

pub fn imports(inspection: &Inspection, route: Route) -> Vec<Import> {
    let can_be_held = |reader: &Reader| {
        let property =
            reader.property.clone().filter(|p| p.kind() != Kind::Replacement && *p != Property::LaunchTemplate)?;
        let diff = inspection.diffs.iter().find(|diff| diff.address == reader.address && diff.is_kept())?;
        (route == Route::Stack && diff.edit(&property)?.unholdable.is_none())
            .then(|| (reader.address.clone(), property))
    };
    let mut imports = Vec::new();
    for (index, export) in inspection.exports.iter().enumerate() {
        for importer in &export.importers {
            let links = inspection.links.iter().filter(|link| link.consumer == *importer);
            let readers = links
                .filter_map(|link| link.reader.as_ref())
                .filter(|reader| reader.export.as_ref() == Some(&export.name));
            let (held, stuck): (Vec<_>, Vec<_>) = readers.partition(|reader| can_be_held(reader).is_some());
            let remedy = match inspection.stack(importer) {
                Some(stack) if !stack.selected => Remedy::None(vec!["--stacks leaves it out".into()]),
                None => Remedy::None(vec!["it is not among the new templates".into()]),
                _ if export.still_imported_by.contains(importer) => {
                    Remedy::None(vec!["its new template imports it too".into()])
                }
                _ if !stuck.is_empty() => Remedy::None(stuck.iter().map(|reader| reader.describe()).collect()),
                _ if held.is_empty() => Remedy::ImporterFirst,
                _ => Remedy::Hold(held.into_iter().filter_map(can_be_held).collect()),
            };
            imports.push(Import { export: index, importer: importer.clone(), remedy });
        }
    }
    imports
}
