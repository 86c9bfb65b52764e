//! Lays out Markdown that fits in a GitHub comment, however large its subject is.

use super::detail::Detail;
use super::words::count;

/// GitHub takes 65,536 characters. No character is less than a byte, and the rest is for whoever posts the comment.
const MOST_BYTES: usize = 65_000;
/// What a fold needs beside its blocks.
const FOLD_OVERHEAD: usize = 300;
/// The lines before the first fold are cut to this, so that they leave most of the room.
const MOST_BYTES_IN_A_LINE: usize = 500;

/// A part of the comment that is closed until the reader opens it.
pub struct Fold {
    /// It has no text of the user's.
    pub summary: String,
    /// It is shown whatever else is left out, and ends with its own line breaks.
    pub head: String,
    /// Each ends with its own line breaks. One that does not fit is left out whole.
    pub blocks: Vec<String>,
}

/// `line` is escaped already. Cutting it can leave half an escape, which shows as the text that it is.
pub fn clipped(line: &str) -> String {
    if line.len() <= MOST_BYTES_IN_A_LINE {
        return line.into();
    }
    format!("{}…", &line[..line.floor_char_boundary(MOST_BYTES_IN_A_LINE)])
}

/// At most `most` lines of a list, the last of which may say how many `others` there are.
pub fn short_list(lines: &[String], most: usize, others: &str) -> String {
    let (shown, left_out) = Detail::Brief.cut(lines, most);
    let mut shown: Vec<String> = shown.iter().map(|line| clipped(line)).collect();
    if !left_out.is_empty() {
        shown.push(format!("- and {} more {others}", left_out.len()));
    }
    shown.join("\n")
}

/// The `visible` paragraphs have to be short. Each fold gets an even share of the room that the earlier ones leave.
pub fn comment(visible: &[String], mut folds: Vec<Fold>) -> String {
    folds.retain(|fold| !fold.blocks.is_empty());
    let mut page = visible.join("\n\n") + "\n";
    for (index, fold) in folds.iter().enumerate() {
        let share = MOST_BYTES.saturating_sub(page.len()) / (folds.len() - index);
        page += &fold.within(share.saturating_sub(FOLD_OVERHEAD));
    }
    page
}

impl Fold {
    fn within(&self, room: usize) -> String {
        let mut body = self.head.clone();
        let mut left_out = 0;
        for block in &self.blocks {
            if body.len() + block.len() <= room {
                body += block;
            } else {
                left_out += 1;
            }
        }
        let mut body = body.trim_end().to_owned();
        if left_out > 0 {
            let what = count(left_out, "more part");
            body += &format!("\n\nA comment has no room for {what}. `--format text --verbose` shows everything.");
        }
        format!("\n<details><summary>{}</summary>\n\n{body}\n\n</details>\n", self.summary)
    }
}
