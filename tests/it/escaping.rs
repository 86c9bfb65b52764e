//! Users' text stays text in every format, and user data and NoEcho values stay out of all of them.

use base64::Engine;
use serde_json::json;

use crate::support::{Run, Workspace};

const CONTROLS: &str = "\u{1b}[2J\u{1b}]0;title\u{7}\r\nerror: forged\u{8}\u{0}\u{7f}\u{9b}1m\u{202e}\u{2028}";
const MARKUP: &str = "<img src=x> [a](https://example.com) www.example.com `b` **c** | @all #1 &lt; $d$ ```";

/// `text` is in a construct path, a tag, a label, a taint and a cause.
fn plan_with(text: &str, format: &str) -> Run {
    let template = |text: &str| {
        let tags = json!([{ "ResourceType": "instance", "Tags": [{ "Key": "release", "Value": text }] }]);
        let properties = json!({
            "ClusterName": "prod", "NodeRole": "role", "Subnets": ["a"],
            "LaunchTemplate": { "Id": { "Ref": "Template" }, "Version": { "Fn::GetAtt": ["Template", "LatestVersionNumber"] } },
            "Tags": { text: text }, "Labels": { "tier": text },
            "Taints": [{ "Key": text, "Effect": "NO_SCHEDULE" }],
        });
        let template = json!({ "Resources": {
            "Template": { "Type": "AWS::EC2::LaunchTemplate", "Properties": { "LaunchTemplateData": { "TagSpecifications": tags } } },
            "Workers": { "Type": "AWS::EKS::Nodegroup", "Metadata": { "aws:cdk:path": text }, "Properties": properties },
        }});
        template.to_string().replace('\u{7f}', "\\u007f").replace('\u{9b}', "\\u009b")
    };
    let workspace = Workspace::offline();
    workspace.write("old.json", template("plain")).write("new.json", template(text));
    let line = format!("plan new.json --from old.json --allow invalid-config --format {format}");
    // With colour on, nothing after the renderer strips escape sequences.
    Run::of(workspace.command(&line).env("CLICOLOR_FORCE", "1").spawn().unwrap())
}

fn assert_inert(output: &str) {
    let styles = ["\u{1b}[0m", "\u{1b}[1m", "\u{1b}[31m", "\u{1b}[33m", "\u{1b}[36m"];
    let unstyled = styles.iter().fold(output.to_owned(), |text, style| text.replace(style, ""));
    let acts = |c: char| c != '\n' && (c.is_control() || c == '\u{202e}' || c == '\u{2028}');
    assert!(!unstyled.contains(acts) && !unstyled.contains("\nerror: forged"), "{output:?}");
}

#[test]
fn control_characters_are_spelled_out() {
    for format in ["text", "markdown"] {
        let run = plan_with(CONTROLS, format).stdout_has("u{1b}").stdout_has("u{202e}");
        assert_inert(&run.stdout);
        assert_inert(&run.stderr);
    }
}

#[test]
fn an_error_spells_out_control_characters_too() {
    let workspace = Workspace::offline();
    workspace.write("t.yaml", "Resources:\n".to_owned() + &"  \"\\e[2J\\nerror: forged\": {Type: T}\n".repeat(2));
    let run = Run::of(workspace.command("plan t.yaml --first-deploy").env("CLICOLOR_FORCE", "1").spawn().unwrap());
    assert_inert(&run.exits(1).stderr_has("duplicate key `\\u{1b}[2J").stderr);
}

#[test]
fn markup_stays_text_in_markdown() {
    let run = plan_with(MARKUP, "markdown").stdout_has("&lt;img src=x&gt; \\[a\\](").stdout_has("&amp;lt;");
    let live = ["<img", "[a]", "://", "www.", " `b` ", "**c**", "@all", " #1", "$d$", "```"];
    let run = live.iter().fold(run, |run, markup| run.never_says(markup));
    let rows: Vec<&str> = run.stdout.lines().filter(|line| line.starts_with('|')).collect();
    let bars: Vec<usize> = rows.iter().map(|row| row.replace("\\|", "").matches('|').count()).collect();
    // The table of nodegroups has three columns, and that of the changes four.
    assert_eq!(bars, [4, 4, 4, 5, 5, 5, 5, 5, 5, 5], "{run}");
}

/// Every output of a plan, the saved one included, as one text.
fn all_outputs(workspace: &Workspace, line: &str) -> String {
    let output = |format: &str| {
        let _ = std::fs::remove_file(workspace.path("plan.json"));
        let mut command = workspace.command(&format!("{line} --format {format} --out plan.json"));
        let run = Run::of(command.env("NGPLAN_LOG", "trace").spawn().unwrap());
        run.to_string() + &std::fs::read_to_string(workspace.path("plan.json")).unwrap_or_default()
    };
    ["text", "markdown", "json"].map(output).concat()
}

#[track_caller]
fn assert_keeps_secrets(outputs: &str, says: &str) {
    let encoded = base64::engine::general_purpose::STANDARD.encode("secret");
    assert!(outputs.contains(says), "`{says}` is missing from {outputs}");
    assert!(!outputs.contains("secret") && !outputs.contains(&encoded), "{outputs}");
}

/// In `data` and `labels`, `SIDE` stands for `old` or `new`.
fn outputs_for(data: &str, labels: &str) -> String {
    let template = format!(
        "\
Parameters:
  Token: {{Type: String, NoEcho: true}}
  Tokens: {{Type: CommaDelimitedList, NoEcho: true, Default: 'secretSIDE,b'}}
  Script: {{Type: String, Default: secretSIDE}}
  Open: {{Type: String}}
Mappings: {{Scripts: {{main: {{text: secretSIDE}}}}}}
Conditions:
  IsOpen: !Equals [!Ref Open, a]
  HasToken: !Equals [!Ref Token, !Ref Open]
Resources:
  Template:
    Type: AWS::EC2::LaunchTemplate
    Properties:
      LaunchTemplateData: {data}
  Workers:
    Type: AWS::EKS::Nodegroup
    Properties:
      ClusterName: prod
      NodeRole: role
      Subnets: [a]
      LaunchTemplate: {{Id: !Ref Template, Version: !GetAtt Template.LatestVersionNumber}}
      Labels: {labels}
"
    );
    let workspace = Workspace::offline();
    workspace.write("old.yaml", template.replace("SIDE", "old")).write("new.yaml", template.replace("SIDE", "new"));
    all_outputs(
        &workspace,
        "plan new.yaml --from old.yaml --from-parameter Token=secretold --parameter Token=secretnew",
    )
}

#[test]
fn user_data_is_never_shown() {
    for data in [
        "{UserData: secretSIDE}",
        "{UserData: !Base64 secretSIDE}",
        "{UserData: {Fn::Base64: !Sub 'secretSIDE ${Open}'}}",
        "{UserData: {Fn::Base64: !Ref Script}}",
        "{UserData: {Fn::Base64: !FindInMap [Scripts, !Ref Open, text]}}",
        "{UserData: 'secretSIDE {{resolve:ssm:name}}'}",
        "!If [IsOpen, {UserData: secretSIDE}, {UserData: !Ref Script}]",
        "{Fn::ForEach::Keys: [Text, [!Ref Script], {UserData: !Ref Text}]}",
    ] {
        assert_keeps_secrets(&outputs_for(data, "{tier: SIDE}"), "new version");
    }
    assert_keeps_secrets(&outputs_for("{UserData: !Sub '${TOKEN:-secret}'}", "{}"), "named `TOKEN...`");
    assert_keeps_secrets(&outputs_for("{UserData: \"secret \\q\"}", "{}"), "not valid YAML");
    let workspace = Workspace::offline();
    workspace.write("change-set.json", include_str!("../fixtures/files/change-set.json"));
    assert_keeps_secrets(&all_outputs(&workspace, "plan --change-set-file change-set.json"), "UserData changes");
}

#[test]
fn no_echo_values_are_never_shown() {
    for value in [
        "!Ref Token",
        "!Sub 'a ${Token} ${Open}'",
        "!Join ['-', !Ref Tokens]",
        "!Select [0, !Ref Tokens]",
        "!Select [0, !Split ['-', !Ref Token]]",
        "{Fn::Base64: !Ref Token}",
        "{Fn::ToJsonString: [!Ref Token]}",
        "!If [HasToken, a, b]",
        "{Fn::ImportValue: !Ref Token}",
        "{Ref: !Ref Token}",
    ] {
        let tags = format!("{{TagSpecifications: [{{Tags: [{{Key: a, Value: {value}}}, {{Key: {value}}}]}}]}}");
        assert_keeps_secrets(&outputs_for(&tags, &format!("{{tier: {value}}}")), "hidden");
    }
    let keys = "{Fn::ForEach::Keys: [Key, !Ref Tokens, {'${Key}': a}]}";
    assert_keeps_secrets(&outputs_for("{InstanceType: SIDE}", keys), "may not be NoEcho");
}
