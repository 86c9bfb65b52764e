//! How much of a long list is shown.

#[derive(Clone, Copy, PartialEq)]
pub enum Detail {
    /// Like things are grouped, and long lists are cut.
    Brief,
    Whole,
}

/// What a cut list ends with.
pub const SEE_ALL: &str = "--verbose shows everything";

impl Detail {
    pub fn from_flag(verbose: bool) -> Self {
        if verbose { Self::Whole } else { Self::Brief }
    }

    /// The items to show, and those to leave out. One alone is never left out, since saying so takes as much room.
    pub(super) fn cut<T>(self, items: &[T], most: usize) -> (&[T], &[T]) {
        if self == Self::Whole || items.len() <= most { (items, &[]) } else { items.split_at(most - 1) }
    }

    /// Four names still fit on a line.
    pub(super) fn list(self, names: &[String]) -> String {
        self.list_up_to(names, 4)
    }

    pub(super) fn list_up_to(self, names: &[String], most: usize) -> String {
        match self.cut(names, most) {
            (all, []) => all.join(", "),
            (shown, others) => format!("{} and {} more", shown.join(", "), others.len()),
        }
    }
}

/// Gathers the items that have one key, in the order of each key's first item.
pub fn grouped<T, K: Ord>(items: impl IntoIterator<Item = T>, key: impl Fn(&T) -> K) -> Vec<Vec<T>> {
    let mut places = std::collections::BTreeMap::new();
    let mut groups: Vec<Vec<T>> = Vec::new();
    for item in items {
        let place = *places.entry(key(&item)).or_insert(groups.len());
        if place == groups.len() {
            groups.push(Vec::new());
        }
        groups[place].push(item);
    }
    groups
}
