//! Those who work on the stack during a replacement: an autoscaler, and a colleague who deploys.

use std::time::Duration;

use ngplan_sim::Deployment;
use serde_json::json;
use tokio::time::sleep;

use super::scenario::{ColleaguesTemplate, Scenario};
use super::tally::Reached;
use super::template::with_resource;
use super::user::User;
use super::{CLUSTER, STACK};
use crate::simulation_tests::aws::Aws;
use crate::simulation_tests::sides::Side;

/// It only adds nodes. To lower a size kills pods, and Cluster Autoscaler removes the nodes that are empty.
pub async fn autoscale<Never>(aws: &Aws, scenario: &Scenario) -> Never {
    for _ in 0..2 {
        aws.pause_up_to(Duration::from_secs(40)).await;
        let mut world = aws.world();
        let standing = world.nodegroups().iter().filter(|it| it.deletion.is_none() && scenario.pool_of(it).is_some());
        let sizes: Vec<_> = standing.map(|it| (it.name.clone(), it.settings.scaling.desired_size)).collect();
        let (name, size) = aws.rng.borrow_mut().choice(sizes).expect("the stack has a nodegroup");
        world.autoscale(CLUSTER, &name, size + 1);
        aws.reach(Reached::AutoscalerMove);
    }
    std::future::pending().await
}

/// The colleague deploys once, as soon after a random moment as the stack takes it.
pub async fn deploy<Never>(user: &User<'_>, which: ColleaguesTemplate) -> Never {
    let User { aws, scenario, .. } = user;
    if scenario.mishaps.colleague_meets_update {
        while !aws.world().nodegroups().iter().any(|it| it.running_update().is_some()) {
            sleep(Duration::from_millis(200)).await;
        }
    } else {
        aws.pause_up_to(Duration::from_secs(60)).await;
    }
    while aws.world().stack(STACK).status.is_in_progress() {
        sleep(Duration::from_secs(1)).await;
    }
    let with_queue = |template: &str| with_resource(template, "Queue", json!({"Type": "AWS::SQS::Queue"}));
    let template = match which {
        ColleaguesTemplate::Old => with_queue(&scenario.template(Side::Before)),
        ColleaguesTemplate::Deployed => with_queue(aws.world().stack(STACK).template()),
        ColleaguesTemplate::New => scenario.template(Side::After),
    };
    let first_event = aws.world().stack(STACK).events.len();
    if aws.world().start_deployment(&Deployment::new(STACK, &template)).expect("the stack is at rest") {
        user.colleagues_first_event.set(Some(first_event));
        aws.note(format!("the colleague deploys: {which:?}"));
        aws.reach(Reached::DeploymentBySomeoneElse);
    }
    std::future::pending().await
}
