//! The rows of CSV and its kin → some of their cells.

use std::borrow::Cow;
use std::ops::Range;

use super::{CELL_BYTE, END_BYTE};

/// Which cells to keep. Names and items lose the spaces around them, and each has [`CELL_BYTE`] after it.
pub enum Wanted {
    /// A column of documents, each with [`END_BYTE`] after it.
    Text(usize),
    /// Columns of names, each on its own.
    Names(Vec<usize>),
    /// The cells of these columns that aren't empty, with [`END_BYTE`] after each row. Rows can be ragged.
    Items(Range<usize>),
}

pub struct Table {
    pub separator: u8,
    /// Rows that equal it are skipped: files that were joined end to end repeat it.
    pub header: Vec<String>,
    pub wanted: Wanted,
}

/// What [`Table::cut`] read. Lines are counted from 1.
#[derive(Default)]
pub struct Cut {
    pub columns: Vec<Vec<u8>>,
    /// The last line of each row.
    pub rows: Vec<u32>,
    /// The bytes and the lines that it got through.
    pub bytes: usize,
    pub lines: u32,
    pub fault: Option<Fault>,
}

pub enum Fault {
    /// The next row has a quotation mark that doesn't close at the end of its cell.
    Quote,
    /// The last row has so many cells, which don't match the header.
    Width(usize),
}

/// Where a row stops, and whether that is its end.
#[derive(PartialEq)]
enum Stop {
    End,
    InsideQuotes,
    AfterQuotes,
}

impl Table {
    /// Reads whole lines. Unless they are the `last`, it stops before a row whose quotes are still open.
    pub fn cut(&self, text: &str, last: bool) -> Cut {
        let count = if let Wanted::Names(columns) = &self.wanted { columns.len() } else { 1 };
        let mut cut = Cut { columns: vec![Vec::new(); count], ..Cut::default() };
        let (mut cells, mut plain_until) = (Vec::new(), 0);
        while cut.bytes < text.len() && cut.fault.is_none() {
            let rest = &text[cut.bytes..];
            let (stop, length, breaks) = self.split(rest, cut.bytes >= plain_until, &mut cells);
            if stop == Stop::InsideQuotes && !last {
                break;
            }
            // Spreadsheets quote cells between tabs, but most programs don't, and then a `"` is just text.
            if self.separator == b'\t'
                && (stop != Stop::End || breaks > 0 && are_rows(&rest[..length], cells.len()))
            {
                plain_until = cut.bytes + length;
            } else if stop != Stop::End {
                cut.fault = Some(Fault::Quote);
            } else {
                (cut.bytes, cut.lines) = (cut.bytes + length, cut.lines + breaks + 1);
                self.keep(&cells, &mut cut);
            }
        }
        cut
    }

    /// Splits the first row into `cells`, and gives the bytes that it read and the line feeds inside cells.
    fn split<'a>(&self, text: &'a str, quotes: bool, cells: &mut Vec<Cow<'a, str>>) -> (Stop, usize, u32) {
        // Files that were joined end to end can have a byte order mark on any line.
        let (bytes, mut at, mut breaks) = (text.as_bytes(), 3 * usize::from(text.starts_with('\u{feff}')), 0);
        cells.clear();
        loop {
            while self.separator != b'\t' && bytes.get(at) == Some(&b' ') {
                at += 1;
            }
            let start = at;
            if quotes && bytes.get(at) == Some(&b'"') {
                let mut pairs = 0;
                while bytes.get(at) == Some(&b'"') {
                    let Some(closing) = memchr::memchr(b'"', &bytes[at + 1..]) else {
                        return (Stop::InsideQuotes, bytes.len(), breaks);
                    };
                    (at, pairs) = (at + closing + 2, pairs + 1);
                }
                let cell = &text[start + 1..at - 1];
                breaks += memchr::memchr_iter(b'\n', cell.as_bytes()).count() as u32;
                cells.push(if pairs > 1 { cell.replace("\"\"", "\"").into() } else { cell.into() });
            } else {
                at += memchr::memchr3(self.separator, b'\n', b'\r', &bytes[at..]).unwrap_or(bytes.len() - at);
                cells.push(text[start..at].into());
            }
            match bytes[at..] {
                [] => return (Stop::End, at, breaks),
                [b'\r', b'\n', ..] => return (Stop::End, at + 2, breaks),
                [b'\r' | b'\n', ..] => return (Stop::End, at + 1, breaks),
                [byte, ..] if byte == self.separator => at += 1,
                _ => return (Stop::AfterQuotes, at, breaks),
            }
        }
    }

    fn keep(&self, cells: &[Cow<'_, str>], cut: &mut Cut) {
        let (filled, width) = (width(cells), width(&self.header));
        if width > 0 && filled == width && cells.iter().zip(&self.header).all(|(a, b)| a.trim() == b.trim()) {
            return;
        }
        let write = |out: &mut Vec<u8>, cell: &str, ending| {
            out.extend_from_slice(cell.as_bytes());
            out.push(ending);
        };
        let cell = |column: usize| cells.get(column).map_or("", |cell| cell);
        match &self.wanted {
            Wanted::Items(columns) => {
                let items = cells.iter().take(columns.end).skip(columns.start).map(|cell| cell.trim());
                items.filter(|item| !is_blank(item)).for_each(|i| write(&mut cut.columns[0], i, CELL_BYTE));
                cut.columns[0].push(END_BYTE);
            }
            _ if filled == 0 => return,
            // A short row doesn't show which cell it lacks, so any of the others may be out of place.
            _ if filled > width || (filled < width && cells.len() < self.header.len()) => {
                cut.fault = Some(Fault::Width(filled));
            }
            Wanted::Text(column) => write(&mut cut.columns[0], cell(*column), END_BYTE),
            Wanted::Names(columns) => {
                for (out, &column) in cut.columns.iter_mut().zip(columns) {
                    write(out, cell(column).trim(), CELL_BYTE);
                }
            }
        }
        cut.rows.push(cut.lines);
    }
}

/// Old programs end a file with Ctrl-Z.
fn is_blank(trimmed: &str) -> bool {
    matches!(trimmed, "" | "\x1a")
}

/// Without the empty cells at the end.
fn width(cells: &[impl AsRef<str>]) -> usize {
    cells.iter().rposition(|cell| !is_blank(cell.as_ref().trim())).map_or(0, |last| last + 1)
}

/// Whether lines that quotes would make one row of so many cells each have the tabs of a whole row.
fn are_rows(lines: &str, cells: usize) -> bool {
    let mut tabs = lines.lines().filter(|line| !line.is_empty()).map(|line| line.matches('\t').count());
    let first = tabs.next().unwrap_or(0);
    first > 0 && first + 1 >= cells && tabs.all(|count| count == first)
}
