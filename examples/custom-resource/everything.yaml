Description: Every update goes through the custom resource, so a roll has one hour.

Parameters:
  ClusterName:
    Type: String
    Default: prod
  NodeRole:
    Type: String
    Default: arn:aws:iam::111122223333:role/nodes
  Subnets:
    Type: CommaDelimitedList
    Default: subnet-0a1b2c3d,subnet-4e5f6a7b
  Release:
    Type: String
    Default: 7.40.0

Resources:
  WorkerTemplate:
    Type: AWS::EC2::LaunchTemplate
    Properties:
      LaunchTemplateData:
        InstanceType: m7i.large
        TagSpecifications:
          - ResourceType: instance
            Tags:
              - Key: release
                Value: !Ref Release

  Workers:
    Type: AWS::EKS::Nodegroup
    Properties:
      ClusterName: !Ref ClusterName
      NodeRole: !Ref NodeRole
      Subnets: !Ref Subnets
      AmiType: AL2023_x86_64_STANDARD
      # Frozen: WorkersUpdate owns the sizes and the launch template version from here on.
      ScalingConfig:
        MinSize: 3
        DesiredSize: 3
        MaxSize: 12
      LaunchTemplate:
        Id: !Ref WorkerTemplate
        Version: "1"

  WorkersUpdate:
    Type: Custom::NodegroupUpdate
    Properties:
      ServiceToken: !ImportValue ngplan-ServiceToken
      ClusterName: !GetAtt Workers.ClusterName
      NodegroupName: !GetAtt Workers.NodegroupName
      LaunchTemplate:
        Id: !Ref WorkerTemplate
        Version: !GetAtt WorkerTemplate.LatestVersionNumber
      ScalingConfig:
        MinSize: 3
        MaxSize: 12
      Labels:
        tier: web
      Tags:
        release: !Ref Release

Outputs:
  LaunchTemplateVersion:
    Value: !GetAtt WorkersUpdate.LaunchTemplateVersion
