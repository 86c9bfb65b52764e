Description: One managed nodegroup whose instances are tagged with the release.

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
                Value: 7.41.0

  Workers:
    Type: AWS::EKS::Nodegroup
    Properties:
      ClusterName: !Ref ClusterName
      NodegroupName: workers
      NodeRole: !Ref NodeRole
      Subnets: !Ref Subnets
      AmiType: AL2023_x86_64_STANDARD
      ScalingConfig:
        MinSize: 3
        DesiredSize: 3
        MaxSize: 12
      LaunchTemplate:
        Id: !Ref WorkerTemplate
        Version: !GetAtt WorkerTemplate.LatestVersionNumber
      Tags:
        release: 7.41.0
