use ngplan_sim::*;

use crate::wire::{send, send_with_headers};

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

#[test]
fn an_upload_is_encrypted_as_it_asks_or_else_as_its_bucket_says() {
    let sim = Sim::start(World::default());
    sim.world().set_bucket_encryption("assets", Encryption::Kms { key_id: Some("bucket-key".into()) });
    let put = |headers: &str| send_with_headers(&sim, "any", "s3", "PUT /assets/a", headers, "text");
    let head = || send(&sim, "any", "s3", "HEAD /assets/a", "");
    put("");
    assert!(head().contains("x-amz-server-side-encryption-aws-kms-key-id: bucket-key"));
    put("x-amz-server-side-encryption: AES256\r\n");
    assert!(head().contains("x-amz-server-side-encryption: AES256"));
    assert!(put("x-amz-server-side-encryption-aws-kms-key-id: lone\r\n").contains("InvalidArgument"));

    let asked: Vec<_> = sim.world().writes().iter().map(|it| it.input["ServerSideEncryption"].to_string()).collect();
    assert_eq!(asked, ["null", "\"AES256\"", "null"]);
}

#[test]
fn a_listing_has_the_keys_under_a_prefix_in_pages() {
    let sim = Sim::start(World::default());
    for key in ["a/1", "a/2", "b/1"] {
        sim.world().add_object("assets", key, "text");
    }
    let list = |query: &str| send(&sim, "any", "s3", &format!("GET /assets?list-type=2&prefix=a%2F{query}"), "");
    assert_eq!(list("").matches("<Contents>").count(), 2);
    let first = list("&max-keys=1");
    assert!(first.contains("<Key>a/1</Key>") && first.contains("<IsTruncated>true"), "{first}");
}
