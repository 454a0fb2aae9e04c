//! Paragraphs: runs of lines between blank lines.

use super::END_BYTE;

/// Finds the ends of paragraphs in a text that comes a part at a time.
#[derive(Debug, Default)]
pub struct Paragraphs {
    line_has_text: bool,
    /// Whether a paragraph has begun and not ended.
    pub open: bool,
}

impl Paragraphs {
    /// Puts [`END_BYTE`] in place of the line feed of the blank line that ends each paragraph.
    pub fn mark(&mut self, mut text: &mut [u8]) {
        loop {
            let end = memchr::memchr(b'\n', text);
            let line = &text[..end.unwrap_or(text.len())];
            self.line_has_text |= !line.iter().all(u8::is_ascii_whitespace);
            self.open |= self.line_has_text;
            let Some(end) = end else { return };
            if !std::mem::take(&mut self.line_has_text) && std::mem::take(&mut self.open) {
                text[end] = END_BYTE;
            }
            text = &mut text[end + 1..];
        }
    }
}
