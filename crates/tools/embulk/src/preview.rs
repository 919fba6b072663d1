//! The first rows, as a table. Nothing is written or committed.

use std::fmt::Write;
use std::sync::atomic::Ordering::Relaxed;

use anyhow::ensure;
use culvert_kafka::Survey;
use culvert_record::java;
use indicatif::{HumanCount, ProgressBar};

use super::column::Cell;
use super::job::Job;
use super::run::RunState;

impl Job {
    /// A table, or if `vertical` a block for each row.
    pub fn preview(&self, vertical: bool) -> anyhow::Result<String> {
        let spans = self.input.plan(&Survey::new(&self.input.consumer)?, self.diff.as_ref())?.tasks.concat();
        let mut rows: Vec<Vec<String>> = Vec::new();
        let state = RunState::new(ProgressBar::hidden());
        self.read_spans(spans, &state, |row| {
            if let Some(row) = row
                && rows.len() < self.sample_rows
            {
                rows.push(row.iter().map(show).collect());
            }
            state.must_stop.store(rows.len() == self.sample_rows, Relaxed);
            Ok(())
        })?;
        ensure!(!rows.is_empty(), "there are no records to preview");
        Ok(if vertical { self.blocks(&rows)? } else { self.table(&rows) })
    }

    fn table(&self, rows: &[Vec<String>]) -> String {
        let headings: Vec<_> =
            self.columns.iter().map(|column| format!("{}:{}", column.name, column.ty)).collect();
        let width_of = |index: usize| widest(rows.iter().chain([&headings]).map(|row| &row[index]));
        let widths: Vec<_> = (0..headings.len()).map(width_of).collect();
        let border =
            widths.iter().map(|width| format!("+{}", "-".repeat(width + 2))).collect::<String>() + "+\n";
        let line = |row: &Vec<String>| {
            row.iter()
                .zip(&widths)
                .map(|(text, &width)| format!("| {} ", padded(text, width)))
                .collect::<String>()
                + "|\n"
        };
        format!("{border}{}{border}{}{border}", line(&headings), rows.iter().map(line).collect::<String>())
    }

    fn blocks(&self, rows: &[Vec<String>]) -> Result<String, std::fmt::Error> {
        let (mut text, stars) = (String::new(), "*".repeat(27));
        let names = widest(self.columns.iter().map(|column| &column.name));
        let types = widest(self.columns.iter().map(|column| column.ty.to_string()));
        for (number, row) in (1..).zip(rows) {
            writeln!(text, "{stars} {number} {stars}")?;
            for (column, cell) in self.columns.iter().zip(row) {
                writeln!(
                    text,
                    "{} ({}) : {cell}",
                    padded(&column.name, names),
                    padded(&column.ty.to_string(), types)
                )?;
            }
        }
        Ok(text)
    }
}

fn widest(texts: impl Iterator<Item = impl AsRef<str>>) -> usize {
    texts.map(|text| text.as_ref().chars().count()).max().unwrap_or(0)
}

/// A format's own width ends at 65,535.
fn padded(text: &str, width: usize) -> String {
    " ".repeat(width - text.chars().count()) + text
}

/// A record's control characters must not reach a terminal.
fn show(cell: &Cell<'_>) -> String {
    let visible = |character: char| {
        if character.is_control() { character.escape_default().collect() } else { String::from(character) }
    };
    match *cell {
        Cell::Null => String::new(),
        Cell::Boolean(truth) => truth.to_string(),
        Cell::Long(number) => {
            format!("{}{}", if number < 0 { "-" } else { "" }, HumanCount(number.unsigned_abs()))
        }
        Cell::Double(number) => java::float(number).to_string(),
        Cell::String(text) | Cell::Json(text) => text.chars().map(visible).collect(),
        Cell::Timestamp(time) => time.strftime("%Y-%m-%d %H:%M:%S%.f UTC").to_string(),
    }
}
