//! Kubernetes minors and AMI release versions.

use std::cmp::Ordering;
use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Minor(u32, u32);

/// The last Kubernetes version with Amazon Linux 2 AMIs.
pub const LAST_AL2: Minor = Minor(1, 32);

impl Minor {
    pub fn parse(text: &str) -> Option<Self> {
        let mut numbers = text.split(['.', '-']).map(str::parse);
        Some(Self(numbers.next()?.ok()?, numbers.next()?.ok()?))
    }
}

impl fmt::Display for Minor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.0, self.1)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
pub enum Os {
    #[strum(to_string = "Amazon Linux")]
    AmazonLinux,
    Bottlerocket,
    Windows,
}

impl Os {
    pub fn of_ami_type(ami_type: &str) -> Option<Self> {
        let prefixes = [("AL2", Self::AmazonLinux), ("BOTTLEROCKET", Self::Bottlerocket), ("WINDOWS", Self::Windows)];
        prefixes.into_iter().find(|(prefix, _)| ami_type.starts_with(prefix)).map(|(_, os)| os)
    }
}

/// `1.32.9-20250920` for Amazon Linux, `1.28.0-0ab4fab4` for Bottlerocket, `1.32-2025.09.13` for Windows.
#[derive(Clone, Debug)]
pub struct Release {
    pub os: Os,
    /// Bottlerocket's numbers are its own, so it has none.
    pub minor: Option<Minor>,
    age: Vec<u32>,
}

impl Release {
    /// `expected` settles a Bottlerocket hash that happens to look like a date.
    pub fn parse(text: &str, expected: Option<Os>) -> Option<Self> {
        let numbers = |text: &str| text.split('.').map(|part| part.parse().ok()).collect::<Option<Vec<u32>>>();
        let (version, build) = text.split_once('-')?;
        let version = numbers(version)?;
        let is_date = |date: u32| (2019..2100).contains(&(date / 10_000)) && (1..=12).contains(&(date / 100 % 100));
        let (os, age) = match (version.len(), numbers(build)) {
            (2, Some(date)) if date.len() == 3 => (Os::Windows, date),
            (2 | 3, Some(date)) if date.len() == 1 && is_date(date[0]) => (Os::AmazonLinux, date),
            (3, Some(_)) if expected.is_some_and(|os| os != Os::Bottlerocket) => return None,
            (3, _) if build.len() == 8 && build.bytes().all(|b| b.is_ascii_hexdigit()) => (Os::Bottlerocket, version),
            _ => return None,
        };
        Some(Self { os, minor: Minor::parse(text).filter(|_| os != Os::Bottlerocket), age })
    }

    pub fn is_older_than(&self, other: &Self) -> bool {
        self.os == other.os && self.minor == other.minor && self.age.cmp(&other.age) == Ordering::Less
    }
}
