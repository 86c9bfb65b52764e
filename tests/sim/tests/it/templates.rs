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
