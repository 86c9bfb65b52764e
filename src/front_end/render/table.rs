//! Tables, for a terminal and for Markdown.

use super::comment::clipped;
use super::markup::escape;
use super::safe_text::safe;

/// A longer cell pushes the rest of its own row aside, and not that of every row.
const WIDEST_COLUMN: usize = 48;

/// One line for each row, with the columns aligned.
pub fn text_lines(rows: &[Vec<String>]) -> Vec<String> {
    let rows: Vec<Vec<String>> = rows.iter().map(|row| row.iter().map(safe).collect()).collect();
    let mut widths = vec![0; rows.first().map_or(0, Vec::len)];
    for row in &rows {
        for (width, cell) in widths.iter_mut().zip(row) {
            *width = cell.chars().count().min(WIDEST_COLUMN).max(*width);
        }
    }
    let mut lines = Vec::new();
    for row in &rows {
        let cells: Vec<String> = row.iter().zip(&widths).map(|(cell, &width)| format!("{cell:width$}")).collect();
        lines.push(cells.join("   ").trim_end().to_owned());
    }
    lines
}

/// It ends with a line break, as a row does.
pub fn markdown_head(titles: &[&str]) -> String {
    format!("| {} |\n|{}\n", titles.join(" | "), "---|".repeat(titles.len()))
}

pub fn markdown_row(cells: &[String]) -> String {
    let cells: Vec<String> = cells.iter().map(|cell| clipped(&escape(cell))).collect();
    format!("| {} |\n", cells.join(" | "))
}
