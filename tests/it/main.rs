//! Tests of the real binary. Those that need AWS run it against the simulator, on loopback.

mod support;
