//! The real binary, behind the simulator's Runtime API.

mod answers;
mod installation;
mod legs;
mod lifecycle;
mod stored;
mod support;
