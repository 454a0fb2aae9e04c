//! Lines of a word and its numbers, as word2vec, fastText and GloVe write them.

use memchr::{memchr, memchr2};
use rayon::prelude::*;

use super::{Table, quote, split_lengths};
use crate::{Error, Job, Result};

pub const MAX_LINE_BYTES: usize = 1 << 20;
const PIECE_BYTES: usize = 1 << 17;

/// Adds the rows in `block`, which holds whole lines from number `line` on. Returns the next line's number.
pub fn read(table: &mut Table, block: &[u8], mut line: usize, job: &Job) -> Result<usize> {
    let (dim, room) = (table.dim, table.limit - table.rows());
    let parse = |text| job.check().map(|()| Piece::parse(text, dim));
    let pieces: Vec<Piece> = runs_of_lines(block).into_par_iter().map(parse).collect::<Result<_>>()?;

    let mut kept = Vec::new();
    let mut rows = 0;
    for piece in &pieces {
        let taken = piece.words.len().min(room - rows);
        piece.words[..taken].iter().for_each(|word| table.push_word(word));
        kept.push(&piece.values[..taken * dim]);
        rows += taken;
        line += piece.lines;
        if let Some(fault) = piece.fault.as_ref().filter(|_| rows < room) {
            return Err(Error::Invalid(format!("line {line}: {fault}")));
        }
    }
    let targets = split_lengths(table.grow(rows * dim)?, kept.iter().map(|values| values.len()));
    targets.into_par_iter().zip(kept).for_each(|(target, values)| target.copy_from_slice(values));
    Ok(line)
}

/// How many numbers end this line, after its first field.
pub fn trailing_numbers(line: &[u8]) -> usize {
    let fields: Vec<_> = fields(line).collect();
    let after_word = fields.get(1..).unwrap_or_default();
    after_word.iter().rev().take_while(|field| number(field).is_some()).count()
}

/// Whether `line` is a word and `dim` numbers.
pub fn fits(line: &[u8], dim: usize) -> bool {
    parse_row(line, dim, &mut Vec::new()).is_ok()
}

/// The rows of a run of lines, up to its first fault.
#[derive(Default)]
struct Piece<'a> {
    words: Vec<&'a [u8]>,
    values: Vec<f32>,
    lines: usize,
    fault: Option<String>,
}

impl<'a> Piece<'a> {
    fn parse(mut text: &'a [u8], dim: usize) -> Self {
        let mut piece = Self { values: Vec::with_capacity(text.len() / 8), ..Self::default() };
        while !text.is_empty() && piece.fault.is_none() {
            let (line, rest) = text.split_at(line_end(text, 0));
            text = rest;
            if line.len() > MAX_LINE_BYTES {
                piece.fault = Some(format!("it is longer than the limit of {MAX_LINE_BYTES} bytes"));
            } else if !line.iter().all(is_blank) {
                match parse_row(line, dim, &mut piece.values) {
                    Ok(word) => piece.words.push(word),
                    Err(fault) => piece.fault = Some(fault),
                }
            }
            piece.lines += usize::from(piece.fault.is_none());
        }
        piece
    }
}

fn runs_of_lines(mut text: &[u8]) -> Vec<&[u8]> {
    let mut runs = Vec::new();
    while !text.is_empty() {
        let (run, rest) = text.split_at(line_end(text, PIECE_BYTES.min(text.len())));
        runs.push(run);
        text = rest;
    }
    runs
}

fn line_end(text: &[u8], from: usize) -> usize {
    memchr(b'\n', &text[from..]).map_or(text.len(), |at| from + at + 1)
}

/// Appends the line's numbers to `values`, and returns its word.
fn parse_row<'a>(line: &'a [u8], dim: usize, values: &mut Vec<f32>) -> std::result::Result<&'a [u8], String> {
    let line = trim(line);
    let start = values.len();
    let (word, rest) = line.split_at(memchr2(b' ', b'\t', line).unwrap_or(line.len()));
    if parse_numbers(rest, values) && values.len() == start + dim {
        return Ok(word);
    }
    values.truncate(start);
    let (word, rest) = split_from_right(line, dim)?;
    parse_numbers(rest, values);
    Ok(word)
}

/// Appends numbers for as long as there are any, and says whether they were all of `text`.
fn parse_numbers(mut text: &[u8], values: &mut Vec<f32>) -> bool {
    while let [first, rest @ ..] = text {
        if !is_blank(first) {
            return false;
        }
        text = rest;
        if let Ok((value, length)) = fast_float2::parse_partial::<f32, _>(text)
            && value.is_finite()
        {
            values.push(value);
            text = &text[length..];
        }
    }
    true
}

/// Splits off the last `dim` fields, which must be finite numbers. What is left is a word with spaces.
fn split_from_right(line: &[u8], dim: usize) -> std::result::Result<(&[u8], &[u8]), String> {
    let ragged = || {
        let (found, word) = (trailing_numbers(line), quote(fields(line).next().unwrap_or_default()));
        format!("expected a word and {dim} numbers, but found {word} and {found}; the row is ragged or cut")
    };
    if fields(line).count() <= dim {
        return Err(ragged());
    }
    let mut word = line;
    for _ in 0..dim {
        let (before, field) = word.split_at(word.iter().rposition(is_blank).map_or(0, |at| at + 1));
        match number(field) {
            Some(value) if value.is_finite() => word = trim(before),
            Some(_) => return Err(format!("{} is not a finite float32 number", quote(field))),
            None => {
                return Err(format!("expected a word and {dim} numbers, but {} is no number", quote(field)));
            }
        }
    }
    let rest = &line[word.len()..];

    // "route 66" is a word only if the line shows it: a tab ends it, or 66 isn't written as the values are.
    let ends_at_tab = rest.starts_with(b"\t");
    let is_whole = |field: &[u8]| field.iter().all(u8::is_ascii_digit);
    let values_differ = !fields(rest).any(is_whole);
    let is_value = |field| number(field).is_some_and(f32::is_finite) && !(is_whole(field) && values_differ);
    let too_long = if ends_at_tab { word.contains(&b'\t') } else { fields(word).skip(1).any(is_value) };
    if too_long {
        let word = quote(fields(line).next().unwrap_or_default());
        return Err(format!(
            "expected a word and {dim} numbers, but {word} has more fields. If they are part of the word, \
             put the line's first tab after it"
        ));
    }
    Ok((word, rest))
}

fn number(field: &[u8]) -> Option<f32> {
    fast_float2::parse(field).ok()
}

fn is_blank(byte: &u8) -> bool {
    matches!(byte, b' ' | b'\t' | b'\r' | b'\n')
}

fn fields(line: &[u8]) -> impl Iterator<Item = &[u8]> {
    line.split(is_blank).filter(|field| !field.is_empty())
}

fn trim(text: &[u8]) -> &[u8] {
    let end = text.iter().rposition(|byte| !is_blank(byte)).map_or(0, |at| at + 1);
    let start = text.iter().position(|byte| !is_blank(byte)).unwrap_or(0);
    &text[start..end]
}
