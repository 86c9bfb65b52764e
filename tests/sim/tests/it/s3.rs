use ngplan_sim::*;

use crate::wire::send;

#[test]
fn an_old_version_stays_readable() {
    let sim = Sim::start(World::default());
    let old = sim.world().add_object_version("templates", "child.yaml", "old");
    send(&sim, "any", "s3", "PUT /templates/child.yaml", "new");
    let get = |query: &str| send(&sim, "any", "s3", &format!("GET /templates/child.yaml?x-id=GetObject{query}"), "");
    assert!(get("").ends_with("new"));
    let pinned = get(&format!("&versionId={old}"));
    assert!(pinned.ends_with("old") && pinned.contains(&format!("x-amz-version-id: {old}")), "{pinned}");
    assert!(get("&versionId=absent").contains("NoSuchVersion"));

    sim.world().inject(Fault::on(Action::GetObject, Effect::Deny).mentioning("VersionId"));
    assert!(get(&format!("&versionId={old}")).contains("s3:GetObjectVersion"));
}

#[test]
fn a_template_url_can_pin_a_version() {
    let mut world = World::default();
    let old = world.add_object_version("templates", "child.yaml", "Resources: {Old: {Type: A::B::C}}");
    world.add_object_version("templates", "child.yaml", "Resources: {New: {Type: A::B::C}}");
    let url = format!("https://templates.s3.amazonaws.com/child.yaml?versionId={old}");
    let parent =
        format!("Resources: {{Child: {{Type: AWS::CloudFormation::Stack, Properties: {{TemplateURL: '{url}'}}}}}}");
    world.deploy(&Deployment::new("Parent", &parent)).assert_succeeded();
    assert_eq!(world.child_stack("Parent", "Child").resources.keys().collect::<Vec<_>>(), ["Old"]);
}
