Description: A cluster and one managed nodegroup, whose versions are parameters.

Parameters:
  Kubernetes:
    Type: String
    Default: "1.33"
  Release:
    Type: String
    Default: 1.33.3-20250821
  ClusterRole:
    Type: String
    Default: arn:aws:iam::111122223333:role/cluster
  NodeRole:
    Type: String
    Default: arn:aws:iam::111122223333:role/nodes
  Subnets:
    Type: CommaDelimitedList
    Default: subnet-0a1b2c3d,subnet-4e5f6a7b

Resources:
  Cluster:
    Type: AWS::EKS::Cluster
    Properties:
      Name: prod
      Version: !Ref Kubernetes
      RoleArn: !Ref ClusterRole
      ResourcesVpcConfig:
        SubnetIds: !Ref Subnets

  Workers:
    Type: AWS::EKS::Nodegroup
    Properties:
      ClusterName: !Ref Cluster
      NodegroupName: workers
      NodeRole: !Ref NodeRole
      Subnets: !Ref Subnets
      AmiType: AL2023_x86_64_STANDARD
      Version: !Ref Kubernetes
      ReleaseVersion: !Ref Release
      ScalingConfig:
        MinSize: 3
        MaxSize: 12
