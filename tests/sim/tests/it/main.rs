//! The simulator's own tests: that it is as strict and as awkward as it claims to be.

mod eks;
mod wire;
