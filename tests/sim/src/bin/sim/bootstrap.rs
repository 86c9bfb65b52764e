//! What the CDK's CLI looks for in an environment that has been bootstrapped.

use ngplan_sim::{Deployment, Encryption, World};
use serde_json::json;

/// That of the template in aws-cdk 2.1149.
pub const NEWEST_VERSION: u32 = 34;
const QUALIFIER: &str = "hnb659fds";

pub fn install(world: &mut World, version: u32) -> Result<(), String> {
    let home = world.home().clone();
    let bucket = format!("cdk-{QUALIFIER}-assets-{}-{}", home.account, home.region);
    let template = json!({
        "Resources": {"StagingBucket": {"Type": "AWS::S3::Bucket", "Properties": {"BucketName": bucket}}},
        "Outputs": {
            "BucketName": {"Value": bucket},
            "BucketDomainName": {"Value": format!("{bucket}.s3.{}.amazonaws.com", home.region)},
            "BootstrapVersion": {"Value": version.to_string()},
        },
    });
    let toolkit = Deployment::new("CDKToolkit", &template.to_string());
    world.start_deployment(&toolkit).map_err(|error| error.to_string())?;
    world.run_until(|world| !world.stack(&toolkit.stack).status.is_in_progress());
    world.set_bucket_encryption(&bucket, Encryption::Kms { key_id: None });
    world.set_ssm_parameter(&format!("/cdk-bootstrap/{QUALIFIER}/version"), &version.to_string());
    world.set_bootstrap_version(version);
    Ok(())
}
