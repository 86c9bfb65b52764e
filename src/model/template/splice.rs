//! Edits a document's text until it reads as another tree. Whatever the two trees share keeps its bytes.
//!
//! An anchor names the text that it stands on. When an edit changes or removes that text, each alias to it is written
//! out with the value that it is meant to have.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use super::document::{Name, Node, NodeKind, Scalar};
use super::emit::Language;
use super::layout::{Layout, Member, Notation, Shape, next_token};

const LINE_BREAKS: [char; 2] = ['\r', '\n'];

pub struct Edit {
    pub range: Range<usize>,
    pub text: String,
}

/// The edits, in order, that turn `text`, which reads as `old`, into a text that reads as `new`.
pub fn edits(text: &str, old: &Node, new: &Node) -> Option<Vec<Edit>> {
    let layout = Layout::of(text)?;
    let line_break = ["\r\n", "\n", "\r"].into_iter().find(|ending| text.contains(ending)).unwrap_or("\n");
    let mut splicer =
        Splicer { text, language: Language::of(text), line_break, edits: Vec::new(), lost_anchors: HashSet::new() };
    if !splicer.edit_inside(&layout, old, new) {
        return None;
    }
    splicer.edits.sort_by_key(|edit| (edit.range.start, edit.range.end));
    Some(splicer.edits)
}

/// `None` if the edits overlap.
pub fn apply(text: &str, edits: &[Edit]) -> Option<String> {
    let (mut edited, mut offset) = (String::new(), 0);
    for edit in edits {
        edited.push_str(text.get(offset..edit.range.start)?);
        edited.push_str(&edit.text);
        offset = edit.range.end;
    }
    edited.push_str(text.get(offset..)?);
    Some(edited)
}

struct Splicer<'a> {
    text: &'a str,
    language: Language,
    line_break: &'static str,
    edits: Vec<Edit>,
    /// Anchors that are gone, or that now name another value. The text is walked in order, and an alias comes after
    /// its anchor, so this is complete by the time that an alias is met.
    lost_anchors: HashSet<usize>,
}

impl Splicer<'_> {
    fn edit_member(&mut self, member: &Member, old: &Node, new: &Node) {
        let is_same = old.reads_the_same_as(new);
        if is_same && !self.uses_lost_anchor(&member.value) {
            return;
        }
        if !self.edit_inside(&member.value, old, new) {
            self.replace_value(member, new);
        } else if !is_same {
            self.lost_anchors.insert(member.value.anchor);
        }
    }

    /// Returns false, having made no edit, where the node has to be written anew as a whole.
    fn edit_inside(&mut self, layout: &Layout, old: &Node, new: &Node) -> bool {
        let Shape::Collection(notation @ (Notation::Block | Notation::Brackets), members) = &layout.shape else {
            return false;
        };
        let (old, new) = match (&layout.function, old.function(), new.function()) {
            (None, ..) => (old, new),
            (Some(written), Some((_, old)), Some((name, new))) if written == name => (old, new),
            _ => return false,
        };
        match (&old.kind, &new.kind) {
            (NodeKind::Map(old), NodeKind::Map(new)) => self.edit_map(*notation, members, old, new),
            (NodeKind::List(old), NodeKind::List(new)) => self.edit_list(*notation, members, old, new),
            _ => false,
        }
    }

    fn edit_list(&mut self, notation: Notation, members: &[Member], old: &[Node], new: &[Node]) -> bool {
        if members.is_empty() || members.len() != old.len() || new.len() < old.len() {
            return false;
        }
        let (added, kept) = new.split_at(new.len() - old.len());
        for item in added {
            let dash = if notation == Notation::Block { "- " } else { "" };
            self.insert_before(&members[0], notation, format!("{dash}{}", self.language.value(item)));
        }
        for (member, (old, new)) in members.iter().zip(old.iter().zip(kept)) {
            self.edit_member(member, old, new);
        }
        true
    }

    fn edit_map(
        &mut self,
        notation: Notation,
        members: &[Member],
        old: &[(Scalar, Node)],
        new: &[(Scalar, Node)],
    ) -> bool {
        let Some(names) = members.iter().map(Member::name).collect::<Option<Vec<Name>>>() else { return false };
        let (old_values, new_values) = (by_key(old), by_key(new));
        let removed: Vec<&Name> = old_values.keys().filter(|key| !new_values.contains_key(*key)).collect();
        let keeps_merges = self.can_keep_merges(members, &removed);
        let is_kept = |(member, name): (&Member, &Name)| {
            if member.is_merge() { keeps_merges } else { new_values.contains_key(name) }
        };
        let kept: Vec<bool> = members.iter().zip(&names).map(is_kept).collect();
        let Some(last_kept) = kept.iter().rposition(|kept| *kept) else { return false };

        // New entries go before an old one, where no block scalar or comment can run into them.
        let written: HashSet<&Name> = names.iter().collect();
        for (key, value) in new.iter().filter(|(key, _)| !written.contains(&key.value())) {
            let is_still_merged_in =
                keeps_merges && old_values.get(&key.value()).is_some_and(|old| old.reads_the_same_as(value));
            if !is_still_merged_in {
                self.insert_before(&members[last_kept], notation, self.language.entry(key, value));
            }
        }
        for (index, (member, name)) in members.iter().zip(&names).enumerate() {
            if !kept[index] {
                member.key.iter().chain([&member.value]).for_each(|part| self.lose_anchors_in(part));
            } else if let (Some(old), Some(new)) = (old_values.get(name), new_values.get(name)) {
                self.edit_member(member, old, new);
            }
        }
        self.remove_all_but(&kept, notation, members);
        // A merge may name an anchor that an earlier entry of this very map has just lost.
        if keeps_merges && !self.can_keep_merges(members, &removed) {
            let extent = members[0].start..=members[members.len() - 1].end();
            self.edits.retain(|edit| edit.range.end < *extent.start() || edit.range.start > *extent.end());
            return false;
        }
        true
    }

    /// An entry of the map itself can override one that `<<` brings in, but cannot remove it.
    fn can_keep_merges(&self, members: &[Member], removed: &[&Name]) -> bool {
        let mut merged = members.iter().filter(|member| member.is_merge()).map(|member| &member.value);
        merged.all(|source| !self.uses_lost_anchor(source) && !removed.iter().any(|key| source.provides(key)))
    }

    fn uses_lost_anchor(&self, layout: &Layout) -> bool {
        match &layout.shape {
            Shape::Alias(target) => self.lost_anchors.contains(&target.anchor),
            _ => layout.children().any(|child| self.uses_lost_anchor(child)),
        }
    }

    fn lose_anchors_in(&mut self, layout: &Layout) {
        self.lost_anchors.insert(layout.anchor);
        layout.children().for_each(|child| self.lose_anchors_in(child));
    }

    fn replace_value(&mut self, member: &Member, new: &Node) {
        self.lose_anchors_in(&member.value);
        let range = member.value.range.clone();
        let lead = if member.key.is_some() && !member.has_colon {
            ": "
        } else if range.is_empty() {
            " "
        } else if self.is_list_at_its_keys_indent(member) {
            "  "
        } else {
            ""
        };
        self.edits.push(Edit { range, text: format!("{lead}{}", self.language.value(new)) });
    }

    /// YAML lets a list's dashes stand right under their key. Any other value has to be indented.
    fn is_list_at_its_keys_indent(&self, member: &Member) -> bool {
        matches!(member.value.shape, Shape::Collection(Notation::Block, _))
            && self.line_before(member.value.range.start).len() <= self.line_before(member.start).len()
    }

    fn insert_before(&mut self, member: &Member, notation: Notation, mut text: String) {
        let before = self.line_before(member.start);
        if notation == Notation::Block {
            text += self.line_break;
            text += &" ".repeat(before.chars().count());
        } else if before.trim().is_empty() {
            text += &format!(",{}{before}", self.line_break);
        } else {
            text += self.language.comma();
        }
        self.edits.push(Edit { range: member.start..member.start, text });
    }

    fn remove_all_but(&mut self, kept: &[bool], notation: Notation, members: &[Member]) {
        let mut first = 0;
        for run in kept.chunk_by(|a, b| a == b) {
            let after = first + run.len();
            if !run[0] {
                let (previous, range) = (members[..first].last(), members[first].start..members[after - 1].end());
                let range = match notation {
                    Notation::Block => self.with_its_lines(range, previous),
                    _ => self.with_a_comma(range, previous.filter(|_| after == members.len())),
                };
                self.edits.push(Edit { range, text: String::new() });
            }
            first = after;
        }
    }

    fn with_its_lines(&self, entries: Range<usize>, previous: Option<&Member>) -> Range<usize> {
        let (indent, next) = (self.line_before(entries.start), next_token(self.text, entries.end));
        if !indent.trim().is_empty() {
            // They start on the line of a list's dash, so the next entry moves up to it.
            return entries.start..next;
        }
        let start = entries.start - indent.len();
        if previous.is_some_and(|previous| previous.value.ends_in_block_scalar()) {
            // Blank lines and comments that were left behind would become part of that scalar.
            let end = if next == self.text.len() { next } else { next - self.line_before(next).len() };
            return start..end;
        }
        let rest = self.text[entries.end..].trim_start_matches(|c| !LINE_BREAKS.contains(&c));
        let rest = rest.strip_prefix("\r\n").or(rest.strip_prefix(LINE_BREAKS)).unwrap_or(rest);
        start..self.text.len() - rest.len()
    }

    /// Entries at the end of their map take the comma that follows `new_last`, since JSON allows none there.
    fn with_a_comma(&self, entries: Range<usize>, new_last: Option<&Member>) -> Range<usize> {
        if let Some(last) = new_last
            && !self.text[last.end()..entries.start].contains('#')
        {
            return last.end()..entries.end;
        }
        match self.text[next_token(self.text, entries.end)..].strip_prefix(',') {
            Some(rest) => entries.start..self.text.len() - rest.trim_start_matches([' ', '\t', '\r', '\n']).len(),
            None => entries,
        }
    }

    /// The part of its line that comes before `offset`.
    fn line_before(&self, offset: usize) -> &str {
        self.text[..offset].rsplit(LINE_BREAKS).next().unwrap_or_default()
    }
}

fn by_key(entries: &[(Scalar, Node)]) -> HashMap<Name, &Node> {
    entries.iter().map(|(key, node)| (key.value(), node)).collect()
}
