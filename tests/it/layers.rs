//! Each module uses only the modules that its row names, and only rows above its own, so there is no cycle.

use std::path::Path;

use syn::visit::{self, Visit};
use syn::{ItemMod, ItemUse, Macro, UseTree};

use crate::support::repository;

/// A module, and what it may use. A name that ends in `::` stands for all of a layer.
const ALLOWED: &[(&str, &[&str])] = &[
    ("model::arn", &[]),
    ("model::digest", &[]),
    ("model::input", &[]),
    ("model::nodegroup", &[]),
    ("model::shell", &[]),
    ("model::kubernetes", &[]),
    ("model::upgrade", &[]),
    ("model::capacity", &["model::nodegroup"]),
    ("model::plan", &["model::input", "model::nodegroup", "model::shell"]),
    ("model::custom_properties", &["model::nodegroup", "model::plan"]),
    ("model::template", &["model::arn", "model::digest", "model::input", "model::nodegroup", "model::plan"]),
    ("model::change_set", &["model::input", "model::template"]),
    ("planning::inspect", &["model::"]),
    ("planning::sequence", &["model::", "planning::inspect"]),
    ("planning::check", &["model::", "planning::inspect", "planning::sequence"]),
    ("planning::readiness", &["model::", "planning::inspect", "planning::check"]),
    ("planning::diagnosis", &["model::", "planning::inspect", "planning::readiness"]),
    (
        "planning::next",
        &["model::", "planning::inspect", "planning::sequence", "planning::check", "planning::readiness"],
    ),
    ("planning::fleet", &["model::"]),
    ("planning::custom_resource", &["model::", "planning::sequence"]),
    ("planning", &["model::", "planning::"]),
    ("workflow::cloud", &["model::"]),
    ("workflow::project", &["model::", "workflow::cloud"]),
    ("workflow::files", &["model::", "workflow::cloud", "workflow::project"]),
    ("workflow::reading", &["model::", "planning::inspect", "planning::next", "workflow::cloud"]),
    ("workflow::readiness", &["model::", "planning::", "workflow::cloud", "workflow::reading"]),
    (
        "workflow::survey",
        &["model::", "planning::", "workflow::cloud", "workflow::project", "workflow::readiness", "workflow::reading"],
    ),
    (
        "workflow::execute",
        &[
            "model::",
            "planning::",
            "workflow::cloud",
            "workflow::project",
            "workflow::readiness",
            "workflow::reading",
            "workflow::survey",
        ],
    ),
    (
        "workflow::custom_resource",
        &["model::", "planning::", "workflow::cloud", "workflow::readiness", "workflow::reading", "workflow::execute"],
    ),
    ("workflow", &["model::", "planning::", "workflow::"]),
    ("sdk", &["model::", "workflow::cloud"]),
    ("front_end::report", &["model::", "planning::", "workflow::"]),
    (
        "front_end::render",
        &["front_end::report", "model::", "planning::diagnosis", "planning::fleet", "workflow::execute"],
    ),
    (
        "front_end::custom_resource",
        &[
            "model::",
            "planning::custom_resource",
            "workflow::cloud",
            "workflow::execute",
            "workflow::custom_resource",
            "sdk",
            "front_end::report",
        ],
    ),
    ("front_end::cli", &["model::", "planning::", "workflow::", "sdk", "front_end::report", "front_end::render"]),
];

/// The index of the row for a path from the crate's root. A layer's own row comes after those of its modules.
fn row_of(path: &[String]) -> Option<usize> {
    let path = path.join("::") + "::";
    ALLOWED.iter().position(|(module, _)| path.starts_with(&format!("{module}::")))
}

fn may_use(user: usize, used: usize) -> bool {
    let name = ALLOWED[used].0;
    let names_it = |allowed: &&str| {
        if allowed.ends_with("::") { format!("{name}::").starts_with(allowed) } else { *allowed == name }
    };
    user == used || (used < user && ALLOWED[user].1.iter().any(names_it))
}

/// Collects the paths that lead out of a module, each from the crate's root.
struct Uses {
    module: Vec<String>,
    found: Vec<Vec<String>>,
}

impl Uses {
    fn add(&mut self, written: &[String]) {
        let steps_up = written.iter().take_while(|segment| *segment == "super").count();
        if steps_up > 0 {
            self.found.push([&self.module[..self.module.len() - steps_up], &written[steps_up..]].concat());
        } else if written.first().is_some_and(|first| first == "crate") {
            self.found.push(written[1..].to_vec());
        }
    }

    fn add_tree(&mut self, above: &[String], tree: &UseTree) {
        let then = |name: &syn::Ident| [above, &[name.to_string()]].concat();
        match tree {
            UseTree::Path(path) => self.add_tree(&then(&path.ident), &path.tree),
            UseTree::Name(name) => self.add(&then(&name.ident)),
            UseTree::Rename(rename) => self.add(&then(&rename.ident)),
            UseTree::Glob(_) => self.add(above),
            UseTree::Group(group) => group.items.iter().for_each(|item| self.add_tree(above, item)),
        }
    }
}

impl Visit<'_> for Uses {
    fn visit_item_use(&mut self, item: &ItemUse) {
        self.add_tree(&[], &item.tree);
    }

    fn visit_visibility(&mut self, _: &syn::Visibility) {}

    fn visit_path(&mut self, path: &syn::Path) {
        self.add(&path.segments.iter().map(|segment| segment.ident.to_string()).collect::<Vec<_>>());
        visit::visit_path(self, path);
    }

    fn visit_item_mod(&mut self, item: &ItemMod) {
        self.module.push(item.ident.to_string());
        visit::visit_item_mod(self, item);
        self.module.pop();
    }

    /// A macro's arguments need not be Rust, so they are searched as text.
    fn visit_macro(&mut self, call: &Macro) {
        let text = call.tokens.to_string().replace(" :: ", "::");
        for path in text.split(|c: char| !c.is_alphanumeric() && !"_:".contains(c)).filter(|it| it.contains("::")) {
            self.add(&path.split("::").map(String::from).collect::<Vec<_>>());
        }
    }
}

fn forbidden_uses(module: &[String], code: &str) -> Vec<String> {
    let mut uses = Uses { module: module.to_vec(), found: Vec::new() };
    uses.visit_file(&syn::parse_file(code).unwrap());
    let is_allowed = |path: &Vec<String>| row_of(module).zip(row_of(path)).is_some_and(|(a, b)| may_use(a, b));
    let forbidden = uses.found.iter().filter(|path| !is_allowed(path));
    forbidden.map(|path| format!("{} uses {}", module.join("::"), path.join("::"))).collect()
}

fn forbidden_uses_under(path: &Path, parent: &[String]) -> Vec<String> {
    let name = path.file_stem().unwrap().to_str().unwrap().to_owned();
    if name.ends_with("tests") {
        return Vec::new();
    }
    let module = if name == "mod" { parent.to_vec() } else { [parent, &[name]].concat() };
    if path.is_dir() {
        let entries = path.read_dir().unwrap();
        return entries.flat_map(|entry| forbidden_uses_under(&entry.unwrap().path(), &module)).collect();
    }
    if path.extension().unwrap() != "rs" {
        return Vec::new();
    }
    forbidden_uses(&module, &std::fs::read_to_string(path).unwrap())
}

#[test]
fn modules_use_only_what_the_table_allows() {
    let folders = repository("src").read_dir().unwrap().map(|entry| entry.unwrap().path()).filter(|it| it.is_dir());
    let found: Vec<String> = folders.flat_map(|folder| forbidden_uses_under(&folder, &[])).collect();
    assert_eq!(found, [""; 0]);
}

#[test]
fn each_form_of_use_is_noticed() {
    let module = ["model", "nodegroup", "goal"].map(String::from);
    for code in [
        "use crate::model::plan::Plan;",
        "use crate::{model::{nodegroup::Goal, plan::{self}}};",
        "pub use crate::workflow::cloud as aws;",
        "use super::super::plan::*;",
        "use crate::model;",
        "mod inner { use super::super::super::plan::Plan; }",
        "fn f() -> Vec<crate::sdk::Client> { Vec::new() }",
        "fn f() { use crate::planning::Policy; }",
        "fn f() { matches!(x, crate::model::plan::Route::Stack); }",
    ] {
        assert_eq!(forbidden_uses(&module, code).len(), 1, "{code}");
    }
    assert_eq!(forbidden_uses(&module, "use super::Settings; use crate::model::nodegroup::*;"), [""; 0]);
}
