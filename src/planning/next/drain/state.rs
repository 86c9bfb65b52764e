//! How far one drain has come, and what it is waiting for.

use std::cmp::Reverse;
use std::fmt;

use crate::model::nodegroup::Status;

#[derive(Clone, Debug, PartialEq)]
pub enum State {
    /// EKS takes no call on this nodegroup now.
    AwaitingEks {
        nodegroup: String,
        status: Status,
    },
    AwaitingNodes {
        successor: String,
        ready: i32,
        wanted: i32,
    },
    /// The nodegroup has nodes, and the cluster lists none with its label. So its pods cannot be found.
    NodesNotListed,
    Cordoning,
    /// Another drain goes first.
    Queued {
        pods_left: usize,
    },
    Evicting {
        nodes_done: usize,
        nodes: usize,
        pods_left: usize,
        held_up_by: Option<String>,
    },
    /// The old nodes are empty, and stay until the pods that took the place of theirs are Ready.
    Settling {
        held_up_by: String,
    },
    TidyingUp,
    Deleting,
    DeletionFailed,
    Done,
}

/// A drain has made progress when it reaches a milestone that is greater than all before.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Milestone {
    Waiting,
    ReadyNodes(i32),
    Cordoning,
    PodsLeft(Reverse<usize>),
    Ending,
    Done,
}

impl State {
    pub(super) fn is_preparing(&self) -> bool {
        self.milestone() <= Milestone::Cordoning
    }

    pub(super) fn milestone(&self) -> Milestone {
        match self {
            Self::AwaitingEks { .. } | Self::NodesNotListed => Milestone::Waiting,
            Self::AwaitingNodes { ready, .. } => Milestone::ReadyNodes(*ready),
            Self::Cordoning => Milestone::Cordoning,
            Self::Queued { pods_left } | Self::Evicting { pods_left, .. } => Milestone::PodsLeft(Reverse(*pods_left)),
            Self::Settling { .. } => Milestone::PodsLeft(Reverse(0)),
            Self::TidyingUp | Self::Deleting | Self::DeletionFailed => Milestone::Ending,
            Self::Done => Milestone::Done,
        }
    }
}

impl fmt::Display for State {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::AwaitingEks { nodegroup, status } => write!(f, "waiting for {nodegroup}, which is {status}"),
            Self::AwaitingNodes { successor, ready, wanted } => {
                write!(f, "waiting for the nodes of {successor}, {ready} of {wanted} Ready")
            }
            Self::NodesNotListed => f.write_str(
                "the cluster lists no node with its label, although it has some; if none has joined, scale it to 0",
            ),
            Self::Cordoning => f.write_str("tainting and cordoning its nodes"),
            Self::Queued { pods_left } => write!(f, "waiting for another drain, pods left: {pods_left}"),
            Self::Evicting { nodes_done, nodes, pods_left, held_up_by } => {
                write!(f, "draining, {nodes_done} of {nodes} nodes empty, pods left: {pods_left}")?;
                match held_up_by {
                    Some(hold_up) => write!(f, "; {hold_up}"),
                    None => Ok(()),
                }
            }
            Self::Settling { held_up_by } => write!(f, "empty; {held_up_by}"),
            Self::TidyingUp => f.write_str("empty"),
            Self::Deleting => f.write_str("deleting the empty nodegroup"),
            Self::DeletionFailed => f.write_str("its deletion has failed"),
            Self::Done => f.write_str("done"),
        }
    }
}
