//! What the replacements have to reach, and what their judge may excuse. Each rate is of their own seeds.

use crate::simulation_tests::tally as all;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, strum::EnumIter)]
pub enum Reached {
    Goal,
    GoalThroughCrashAtEveryWrite,
    Eviction,
    DeletionByNgplan,
    DeletionByDeployment,
    TemporaryName,
    SuccessorGrown,
    SuccessorNeverReady,
    SuccessorLeftByRollback,
    OrphanNamedByDoctor,
    DrainResumed,
    TwoRunnersInDrain,
    AutoscalerMove,
    DeploymentBySomeoneElse,
    DeploymentBySomeoneElseInDrain,
    LimitKeptAcrossTwoNodegroups,
}

impl Reached {
    /// The least number of times in a thousand seeds.
    pub fn floor(self) -> usize {
        match self {
            Self::Eviction => 3500,
            Self::Goal | Self::SuccessorGrown => 1000,
            Self::DeletionByNgplan => 800,
            Self::DeletionByDeployment => 500,
            Self::TemporaryName | Self::AutoscalerMove => 300,
            Self::OrphanNamedByDoctor => 150,
            Self::DeploymentBySomeoneElse | Self::LimitKeptAcrossTwoNodegroups => 70,
            Self::DrainResumed => 35,
            Self::SuccessorNeverReady | Self::TwoRunnersInDrain => 25,
            Self::SuccessorLeftByRollback | Self::GoalThroughCrashAtEveryWrite => 14,
            Self::DeploymentBySomeoneElseInDrain => 6,
        }
    }
}

/// Everything that the judge lets pass. Each is granted only where the world's records show its cause.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, strum::EnumIter)]
pub enum Excuse {
    // Why a run, or the user's own deployment, may stop.
    StopForOutage,
    StopForRollback,
    StopForUnreadySuccessor,
    StopForColleaguesDeployment,
    StopForSuccessorThatColleagueDeleted,
    // What may happen to pods.
    ColleagueTakesNodesAway,
    RollEndsWithScaleIn,
    ColleagueChangesSuccessor,
    LimitPassedByColleague,
    // When success may be reported short of the goal.
    SuccessUndoneByColleague,
}

impl Excuse {
    pub fn granted_if(self, has_cause: bool) -> Option<Self> {
        if has_cause { Some(self) } else { None }
    }

    /// The most seeds in a thousand that may need it. Each leaves room for the chance of 500 seeds, and no more.
    pub fn ceiling(self) -> usize {
        match self {
            Self::StopForOutage => 175,
            Self::StopForRollback => 155,
            Self::StopForUnreadySuccessor | Self::StopForColleaguesDeployment => 85,
            Self::ColleagueTakesNodesAway | Self::RollEndsWithScaleIn => 35,
            Self::StopForSuccessorThatColleagueDeleted | Self::SuccessUndoneByColleague => 10,
            Self::ColleagueChangesSuccessor | Self::LimitPassedByColleague => 4,
        }
    }
}

impl From<Reached> for all::Reached {
    fn from(what: Reached) -> Self {
        Self::Drain(what)
    }
}

impl From<Excuse> for all::Excuse {
    fn from(excuse: Excuse) -> Self {
        Self::Drain(excuse)
    }
}
