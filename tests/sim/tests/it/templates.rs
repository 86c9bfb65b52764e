use ngplan_sim::*;
use serde_json::{Value, json};

fn properties(template: &str, logical_id: &str) -> Value {
    let mut world = World::default();
    world.set_ssm_parameter("/ami", "ami-1");
    world.deploy(&Deployment::new("Stack", template)).assert_succeeded();
    world.stack("Stack").resources[logical_id].properties.clone()
}

#[test]
fn json_scalars_keep_their_text() {
    let template =
        r#"{"Resources": {"It": {"Type": "A::B::C", "Properties": {"A": [1.30, true, "t\"1"], "B": null}}}}"#;
    assert_eq!(properties(template, "It"), json!({"A": ["1.30", "true", "t\"1"]}));
}

#[test]
fn intrinsic_functions_evaluate() {
    let template = "
Transform: AWS::LanguageExtensions
Parameters:
  Pools: {Type: CommaDelimitedList, Default: 'a, b'}
  Image: {Type: 'AWS::SSM::Parameter::Value<String>', Default: /ami}
Mappings: {Sizes: {b: {Max: 1.30}}}
Conditions:
  Home: !Equals [!Ref 'AWS::Region', eu-west-1]
  Away: !Not [!Condition Home]
Resources:
  Fn::ForEach::Pools:
    - Pool
    - !Ref Pools
    - Group${Pool}:
        Type: A::B::C
        Properties:
          Name: !Sub ['${Pool}-${Image}-${Zone}-${!Kept}', {Zone: !Select [1, !GetAZs '']}]
          Max: !FindInMap [Sizes, !Ref Pool, Max, DefaultValue: 0]
          Gone: !If [Away, here, !Ref 'AWS::NoValue']
          Data: {'Fn::Base64': !Join ['', !Split [',', 'h,i']]}
          Live: 'is {{resolve:ssm:/ami}}'
";
    let expected = json!({"Name": "b-ami-1-eu-west-1b-${Kept}", "Max": "1.30", "Data": "aGk=", "Live": "is ami-1"});
    assert_eq!(properties(template, "Groupb"), expected);
}

/// What a handler gets for a property that is written like this.
fn value_of(yaml: &str) -> Value {
    let template = format!(
        "
Transform: AWS::LanguageExtensions
Parameters:
  Flag: {{Type: String, Default: yes, AllowedValues: [on, off]}}
Conditions:
  Flagged: !Equals [!Ref Flag, True]
Resources:
  It:
    Type: A::B::C
    Properties:
      Value: {yaml}
"
    );
    properties(&template, "It")["Value"].clone()
}

#[test]
fn yaml_is_read_as_version_1_1() {
    for (yaml, expected) in [
        ("[yes, Yes, YES, on, On, ON, True, TRUE]", json!(vec!["true"; 8])),
        ("[no, No, NO, off, Off, OFF, False, FALSE]", json!(vec!["false"; 8])),
        ("['yes', \"on\", !!str no, yEs, y, n]", json!(["yes", "on", "no", "yEs", "y", "n"])),
        ("[!!int '5', !!bool 'yes', 1.30, Null]", json!(["5", "true", "1.30"])),
        ("{on: a}", json!({"true": "a"})),
        ("!Sub no", json!("no")),
        ("[!Ref Flag, !If [Flagged, a, b]]", json!(["true", "a"])),
        ("[é, !Join [-, [a, b]], !Join [-, [c, -]]]", json!(["é", "a-b", "c--"])),
    ] {
        assert_eq!(value_of(yaml), expected, "{yaml}");
    }
}

#[test]
fn a_map_wins_over_what_it_merges() {
    let maps = value_of("[&one {a: 1, b: 1}, &two {b: 2, c: 2}, {<<: [*one, *two], a: 3}]");
    assert_eq!(maps[2], json!({"a": "3", "b": "1", "c": "2"}));
}

#[test]
fn a_json_string_keeps_order_and_types() {
    let yaml = "!ToJsonString {z: 1.30, y: '1', x: [yes, 'yes', !!int '5', !!str 5, 0x1F], w: !Ref Flag, \
                v: !Ref 'AWS::NoValue', u: !If [Flagged, {b: 2, a: off}, 0], t: !Length [a]}";
    assert_eq!(
        value_of(yaml),
        r#"{"z":1.30,"y":"1","x":[true,"yes",5,"5",31],"w":"true","u":{"b":2,"a":false},"t":1}"#
    );

    let json = r#"{"Transform": "AWS::LanguageExtensions", "Resources": {"It": {"Type": "A::B::C",
                   "Properties": {"Value": {"Fn::ToJsonString": {"b": 1, "a": [true, "2"]}}}}}}"#;
    assert_eq!(properties(json, "It")["Value"], r#"{"b":1,"a":[true,"2"]}"#);
}

#[test]
fn the_processed_template_keeps_types() {
    let template = "{Transform: AWS::LanguageExtensions, Resources: {It: {Type: A::B::C, Properties: {B: yes, A: 1}}}}";
    let mut world = World::default();
    world.deploy(&Deployment::new("Stack", template)).assert_succeeded();
    let processed = world.call_as_someone_else(Action::GetTemplate, json!({"StackName": "Stack"})).unwrap();
    assert_eq!(processed["TemplateBody"], r#"{"Resources":{"It":{"Type":"A::B::C","Properties":{"B":true,"A":1}}}}"#);
}

#[test]
fn a_key_may_be_repeated_unless_it_is_a_logical_id() {
    let repeated_property = r#"{"Resources": {"It": {"Type": "A::B::C", "Properties": {"A": "first", "A": "last"}}}}"#;
    let repeated_id = r#"{"Resources": {"It": {"Type": "A::B::C"}, "It": {"Type": "A::B::C"}}}"#;
    // A comment makes YAML of JSON.
    for prefix in ["", "# YAML\n"] {
        for (repeated_key, expected) in [(RepeatedKey::FirstWins, "first"), (RepeatedKey::LastWins, "last")] {
            let mut world = World::new(Switches { repeated_key, ..Switches::default() });
            world.deploy(&Deployment::new("Stack", &format!("{prefix}{repeated_property}"))).assert_succeeded();
            assert_eq!(world.stack("Stack").resources["It"].properties["A"], expected);
            let refusal = world.start_deployment(&Deployment::new("Other", &format!("{prefix}{repeated_id}")));
            assert!(refusal.unwrap_err().message.contains("duplicate key It"));
        }
    }
}
