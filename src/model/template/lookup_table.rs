//! The hash table for the lookups that every value of a template goes through.

/// The standard hasher took a twentieth of a large plan's time. This one is seeded at random too.
pub type LookupTable<K, V> = std::collections::HashMap<K, V, foldhash::fast::RandomState>;
