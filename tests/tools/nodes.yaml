Description: A nodegroup whose launch template and labels come from parameters.

Parameters:
  Release:
    Type: String
  Tier:
    Type: String
  Zone:
    Type: String
    Default: none

Resources:
  Role:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Principal:
              Service: ec2.amazonaws.com
            Action: sts:AssumeRole

  Template:
    Type: AWS::EC2::LaunchTemplate
    Properties:
      LaunchTemplateData:
        TagSpecifications:
          - ResourceType: instance
            Tags:
              - Key: release
                Value: !Ref Release

  Workers:
    Type: AWS::EKS::Nodegroup
    Properties:
      ClusterName: prod
      NodeRole: !GetAtt Role.Arn
      Subnets: [subnet-0a1b2c3d, subnet-4e5f6a7b]
      LaunchTemplate:
        Id: !Ref Template
        Version: !GetAtt Template.LatestVersionNumber
      Labels:
        tier: !Ref Tier
        zone: !Ref Zone
