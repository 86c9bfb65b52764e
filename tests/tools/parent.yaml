Description: Nests nodes.yaml by its path, for `aws cloudformation package` to upload.

Parameters:
  Release:
    Type: String
  Tier:
    Type: String

Resources:
  Nodes:
    Type: AWS::CloudFormation::Stack
    Properties:
      TemplateURL: nodes.yaml
      Parameters:
        Release: !Ref Release
        Tier: !Ref Tier
