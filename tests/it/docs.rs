//! The manual says what the binary does. `UPDATE_DOCS=1` rewrites what is generated, instead of comparing it.

use std::collections::BTreeSet;
use std::path::Path;

use ngplan_sim::{Deployment, Service, Sim, Switches, World};
use serde_json::{Value, json};

use crate::replacing;
use crate::support::{Workspace, repository};

const BEFORE: &str = "examples/tag-bump/before.yaml";
const AFTER: &str = "examples/tag-bump/after.yaml";
const AL2: &str = "examples/al2023/before.yaml";
const AL2023: &str = "examples/al2023/after.yaml";
const UPDATE: &str = "update --cluster-name prod --nodegroup-name workers";
const GENERATED: &str = "<!-- Generated from the binary: UPDATE_DOCS=1 cargo test --test it docs -->";

pub fn read(path: &str) -> String {
    std::fs::read_to_string(repository(path)).unwrap_or_else(|error| panic!("{path}: {error}"))
}

#[track_caller]
pub fn assert_current(path: &str, generated: &str) {
    if std::env::var_os("UPDATE_DOCS").is_some() {
        std::fs::write(repository(path), generated).unwrap();
    }
    assert!(read(path) == generated, "{path} is out of date; run `UPDATE_DOCS=1 cargo test --test it docs`");
}

fn stdout(line: &str) -> String {
    with_example(Workspace::offline()).run(line).exits(0).stdout
}

fn with_example(workspace: Workspace) -> Workspace {
    for path in [BEFORE, AFTER, AL2, AL2023] {
        workspace.write(path, read(path));
    }
    workspace
}

/// Stack `Nodes` runs the example's old side, and has the new side as change set `bump`.
fn deployed_example() -> (Sim, Workspace) {
    let mut world = World::new(Switches::default());
    world.add_cluster("prod", "1.33");
    world.deploy(&Deployment::new("Nodes", &read(BEFORE))).assert_succeeded();
    world.create_change_set("bump", &Deployment::new("Nodes", &read(AFTER))).unwrap();
    world.clear_log();
    let sim = Sim::start(world);
    let workspace = with_example(Workspace::against(&sim));
    (sim, workspace)
}

/// Paths from the repository's root.
fn files_in(folder: &str) -> Vec<String> {
    let entries = repository(folder).read_dir().unwrap().map(Result::unwrap).filter(|entry| entry.path().is_file());
    entries.map(|entry| format!("{folder}/{}", entry.file_name().display())).collect()
}

fn pages() -> Vec<String> {
    files_in("docs")
        .into_iter()
        .filter(|path| path.ends_with(".md"))
        .chain(["README.md".into(), "CHANGELOG.md".into()])
        .collect()
}

pub fn code_blocks<'a>(page: &'a str, language: &str) -> impl Iterator<Item = &'a str> {
    page.split("```").skip(1).step_by(2).filter_map(move |block| block.strip_prefix(language)?.strip_prefix('\n'))
}

fn prose(page: &str) -> String {
    page.split("```").step_by(2).collect()
}

#[test]
fn the_commands_page_is_current() {
    let help = stdout("--help");
    let listed = help.lines().skip_while(|line| *line != "Commands:").skip(1).take_while(|line| !line.is_empty());
    let commands = listed.filter_map(|line| line.strip_prefix("  ")?.split(' ').next());
    let mut page = format!("{GENERATED}\n\n# Commands\n\nThe `--help` of each command.\n\n```text\n{help}```\n");
    for command in commands.filter(|command| !["", "help"].contains(command)) {
        page += &format!("\n## ngplan {command}\n\n```text\n{}```\n", stdout(&format!("{command} --help")));
    }
    assert!(page.contains("## ngplan prepare"), "the list of commands has changed its form:\n{help}");
    assert_current("docs/commands.md", &page.lines().map(|line| format!("{}\n", line.trim_end())).collect::<String>());
}

#[test]
fn the_findings_page_is_current() {
    let introduction = "What `ngplan explain CODE` says of each finding. An error blocks the plan, with exit 3, until \
                        `--allow CODE` accepts it.\nA warning or a note stops nothing, unless `--fail-on CODE` names it.";
    let findings = stdout("explain --format markdown");
    assert_current("docs/findings.md", &format!("{GENERATED}\n\n# Findings\n\n{introduction}\n\n{findings}"));
}

#[test]
fn the_schema_is_current() {
    assert_current("docs/plan.schema.json", &stdout("schema"));
}

#[test]
fn the_readme_shows_the_real_output_of_its_first_command() {
    let readme = read("README.md");
    let command = readme.lines().find_map(|line| line.strip_prefix("cargo run --locked -- ")).unwrap();
    let shown = code_blocks(&readme, "text").next().unwrap();
    assert_current("README.md", &readme.replacen(shown, &stdout(command), 1));
}

#[test]
fn the_format_page_shows_a_real_plan() {
    let page = read("docs/plan-format.md");
    let shown = code_blocks(&page, "json").next().unwrap();
    let plan = stdout(&format!("plan {AFTER} --from {BEFORE} --stack-name Nodes --format json"));
    assert_current("docs/plan-format.md", &page.replacen(shown, &plan, 1));
}

#[test]
fn plans_of_every_kind_fit_the_schema() {
    let (_sim, workspace) = deployed_example();
    let schema = jsonschema::validator_for(&workspace.run("schema").exits(0).json()).unwrap();
    let example = read(AFTER);
    workspace.write("replaced.yaml", example.replace("AL2023_x86_64", "AL2023_ARM_64"));
    workspace.write("cycle.yaml", example.replace("::LaunchTemplate\n", "::LaunchTemplate\n    DependsOn: Workers\n"));
    let changes = "--label a=b --taint a=b:NoExecute --remove-tag release --desired-size 5 --max-unavailable 2";
    // Each with its exit code, and a part of the format that it is here for.
    let plans = [
        (format!("plan {AFTER} --from {BEFORE}"), 0, "/deployments/0/holds/0"),
        (format!("plan {AFTER} --first-deploy"), 0, "/deployments/0/other_resources/0"),
        (format!("plan replaced.yaml --from {BEFORE}"), 3, "/findings/0/help"),
        (format!("plan cycle.yaml --from {BEFORE}"), 3, "/findings/0/cycle/0"),
        (
            format!("plan {AFTER} --stack-name Nodes --tag team=web --parameter ClusterName=prod"),
            0,
            "/source/tags/team",
        ),
        (format!("plan {AFTER} --stack-name Nodes --max-parallel 1"), 0, "/nodegroups/0/roll/minutes"),
        (format!("plan {AFTER} --stack-name Nodes --route direct"), 0, "/nodegroups/0/observed"),
        (format!("plan {AL2023} --stack-name Nodes --drain"), 0, "/drains/1/successors/0/size"),
        (format!("plan {AL2023} --from {AL2} --drain"), 0, "/deployments/0/bridge/temporary_names/0"),
        ("plan --stack-name Nodes --change-set-name bump".into(), 0, "/source/change_set_name"),
        (format!("{UPDATE} {changes} --dry-run"), 0, "/nodegroups/0/goal/desired_size"),
    ];
    for (line, code, part) in plans {
        let mut plan = workspace.run(&format!("{line} --format json")).exits(code).json();
        assert!(plan.pointer(part).is_some(), "`{line}` gives no {part}: {plan:#}");
        let flaws: Vec<String> = schema.iter_errors(&plan).map(|flaw| flaw.to_string()).collect();
        assert!(flaws.is_empty(), "`{line}`: {flaws:#?}");
        plan["nodegroups"][0]["classification"] = json!("unheard-of");
        assert!(!schema.is_valid(&plan), "the schema takes anything");
    }
}

/// The actions of the statements with these ids in docs/permissions.md.
fn allowed_by(ids: &[&str]) -> BTreeSet<String> {
    let page = read("docs/permissions.md");
    let policies: Vec<Value> = code_blocks(&page, "json").map(|text| serde_json::from_str(text).unwrap()).collect();
    let statements = policies.iter().flat_map(|policy| policy["Statement"].as_array().unwrap());
    let chosen = statements.filter(|statement| ids.contains(&statement["Sid"].as_str().unwrap()));
    let actions = chosen.flat_map(|statement| statement["Action"].as_array().unwrap());
    actions.map(|action| action.as_str().unwrap().to_owned()).collect()
}

#[test]
fn each_command_makes_do_with_its_row_of_the_permissions_page() {
    let page = read("docs/permissions.md");
    let changes = "--label a=b --tag a=b --remove-tag release --release-version latest";
    let runs = [
        ("`plan NEW`", format!("plan {AFTER} --stack-name Nodes")),
        ("`plan NEW --route direct`", format!("plan {AFTER} --stack-name Nodes --route direct")),
        ("`plan --change-set-name`", "plan --stack-name Nodes --change-set-name bump".into()),
        ("`prepare`, `apply`", format!("prepare {AFTER} --stack-name Nodes --yes")),
        ("`prepare`, `apply`", format!("apply {AFTER} --stack-name Nodes --yes")),
        ("`apply NEW --route direct`", format!("apply {AFTER} --stack-name Nodes --route direct --yes")),
        ("`apply --change-set-name`", "apply --stack-name Nodes --change-set-name bump --yes".into()),
        ("`update --dry-run`", format!("{UPDATE} {changes} --dry-run")),
        ("`update`", format!("{UPDATE} {changes} --yes")),
        ("`doctor`", "doctor --stack-name Nodes".into()),
    ];
    for (row, line) in runs {
        let (sim, workspace) = deployed_example();
        workspace.run(&line).exits(0);
        assert_allowed(&sim, &page, &[row]);
    }
}

/// The rows of the permissions page allow every call that the simulator has had.
#[track_caller]
pub fn assert_allowed(sim: &Sim, page: &str, rows: &[&str]) {
    let cell = |row: &&str| page.lines().find_map(|text| text.strip_prefix(&format!("| {row} |"))).expect(row);
    let allowed = allowed_by(&rows.iter().flat_map(|row| cell(row).split([' ', ',', ';', '|'])).collect::<Vec<_>>());
    let world = sim.world();
    // Anyone may call GetCallerIdentity, and IAM has no say in a cluster.
    let calls = world.requests().filter(|request| ![Service::Sts, Service::Kubernetes].contains(&request.service()));
    let used: BTreeSet<String> = calls.map(|it| format!("{}:{}", it.service(), it.action)).collect();
    assert!(used.contains("eks:DescribeNodegroup"), "{rows:?} made only {used:?}");
    assert!(used.is_subset(&allowed), "{rows:?} lacks {:?}", used.difference(&allowed));
}

#[test]
fn the_replacement_page_shows_a_real_move_to_al2023() {
    let page = read("docs/replacement.md");
    let lines: Vec<&str> = code_blocks(&page, "sh").flat_map(str::lines).collect();
    let command =
        |start: &str| lines.iter().find(|line| line.starts_with(start)).unwrap().strip_prefix("ngplan ").unwrap();
    let (sim, workspace) = replacing::running(&read(AL2));
    let workspace = with_example(workspace);

    let shown = code_blocks(&page, "text").next().unwrap();
    let plan = workspace.run(command("ngplan plan")).exits(0).stdout;
    assert_current("docs/replacement.md", &page.replacen(shown, &plan, 1));
    workspace.run(command("ngplan apply")).exits(0);
    replacing::assert_replaced(&sim, &read(AL2023));
    let permissions = read("docs/permissions.md");
    assert_allowed(&sim, &permissions, &["`prepare`, `apply`", "`--drain`, on top of the command's row"]);

    sim.deploy(&Deployment::new("Other", &read(AL2023).replace("Name: workers", "Name: other"))).assert_succeeded();
    sim.wait_until("its nodes are Ready", |world| world.nodes("prod").iter().all(|node| node.is_ready));
    sim.world().clear_log();
    for line in lines.iter().filter(|line| line.starts_with("ngplan drain")) {
        workspace.run(&format!("{} --yes", command(line))).exits(0);
    }
    assert_allowed(&sim, &permissions, &["`drain`"]);
}

fn is_action(text: &str) -> bool {
    let Some((service, name)) = text.split_once(':') else { return false };
    ["cloudformation", "ec2", "eks", "s3", "servicequotas", "ssm", "sts"].contains(&service)
        && name.chars().all(|c| c.is_ascii_alphabetic())
}

#[test]
fn the_permissions_page_names_every_call_in_the_source() {
    let page = read("docs/permissions.md");
    let source: String = files_in("src/sdk").iter().map(|path| read(path)).collect();
    let actions: BTreeSet<&str> = source.split('"').filter(|text| is_action(text)).collect();
    assert!(actions.contains("eks:UpdateNodegroupVersion"), "only {actions:?} were found");
    let missing: Vec<_> = actions.iter().filter(|action| !page.contains(**action)).collect();
    assert!(missing.is_empty(), "docs/permissions.md lacks {missing:?}");
}

fn anchor_of(heading: &str) -> String {
    let words = heading.trim_start_matches('#').trim().to_lowercase().replace(' ', "-");
    words.replace(|c: char| !c.is_alphanumeric() && !"-_".contains(c), "")
}

fn has_heading(path: &Path, anchor: &str) -> bool {
    let text = prose(&std::fs::read_to_string(path).unwrap());
    text.lines().any(|line| line.starts_with('#') && anchor_of(line) == anchor)
}

#[test]
fn links_lead_to_files_and_headings_that_exist() {
    let mut broken = Vec::new();
    for page in pages() {
        let text = prose(&read(&page));
        let links = text.split("](").skip(1).filter_map(|rest| rest.split(')').next());
        for link in links.filter(|link| !link.contains("://")) {
            let (file, heading) = link.split_once('#').unwrap_or((link, ""));
            let path = if file.is_empty() { repository(&page) } else { repository(&page).with_file_name(file) };
            if !path.exists() || !(heading.is_empty() || has_heading(&path, heading)) {
                broken.push(format!("{page}: {link}"));
            }
        }
    }
    assert!(broken.is_empty(), "{broken:#?}");
}

#[test]
fn the_readme_links_to_every_page() {
    let readme = read("README.md");
    let unlisted: Vec<_> =
        files_in("docs").into_iter().filter(|path| !readme.contains(&format!("]({path})"))).collect();
    assert!(unlisted.is_empty(), "{unlisted:?}");
}

#[test]
fn the_demo_fails_without_ngplan_and_passes_with_it() {
    let mut out = Vec::new();
    let told = ngplan_sim::demo(Path::new(env!("CARGO_BIN_EXE_ngplan")), &repository(""), &mut out);
    let out = String::from_utf8(out).unwrap();
    told.unwrap_or_else(|error| panic!("{error}:\n{out}"));
    let story = [
        "simulated",
        "cannot be combined",
        "UPDATE_ROLLBACK_COMPLETE",
        "$ ngplan prepare",
        "now passes",
        "UPDATE_COMPLETE",
        "UPDATE_ROLLBACK_COMPLETE",
        "$ ngplan apply",
        "drained and deleted",
        "pods killed: 0",
    ];
    let rest = story.iter().try_fold(out.as_str(), |rest, part| Some(rest.split_once(part)?.1));
    assert!(rest.is_some(), "{story:?} are not all in this, in order:\n{out}");
}
