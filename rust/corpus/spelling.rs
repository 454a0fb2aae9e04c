//! What a token is, and how it is spelled in the vocabulary.

use std::borrow::Cow;
use std::sync::LazyLock;

use unicode_normalization::{UnicodeNormalization, is_nfc};
use unicode_properties::{GeneralCategoryGroup, UnicodeGeneralCategory};

use super::END_BYTE;

pub const MAX_TOKEN_BYTES: usize = 1_000_000;

#[derive(Clone, Copy, Debug)]
pub struct Spelling {
    /// Tokens are runs of letters, marks, digits and `_`, in NFC. If not, they are whatever stands between
    /// spaces, tabs and line feeds, without carriage returns.
    pub words: bool,
    pub lowercase: bool,
}

impl Spelling {
    /// A token as the vocabulary spells it.
    pub fn fold(self, token: &str) -> Cow<'_, str> {
        let ascii = token.is_ascii();
        let mut token = Cow::Borrowed(token);
        if !self.words && token.contains('\r') {
            token = token.replace('\r', "").into();
        }
        if self.lowercase && (!ascii || token.bytes().any(|byte| byte.is_ascii_uppercase())) {
            token = token.to_lowercase().into();
        }
        if self.words && !ascii && !is_nfc(&token) {
            token = token.nfc().collect::<String>().into();
        }
        token
    }

    /// Whether no token holds this byte. What stands between two such bytes is a *run*.
    #[inline(always)]
    pub(super) fn separates(self, byte: u8) -> bool {
        match byte {
            b' ' | b'\t' | b'\n' | END_BYTE => true,
            _ => self.words && byte.is_ascii() && !byte.is_ascii_alphanumeric() && byte != b'_',
        }
    }

    /// The tokens of a run, which differ from it only where it has punctuation from beyond ASCII.
    pub(super) fn split(run: &str) -> impl Iterator<Item = &str> {
        // A mark belongs to the character before it: NFD's "≠" and an emoji's selector make no word.
        run.split(|letter| class(letter) == Class::Other)
            .map(|token| token.trim_start_matches(|letter| class(letter) == Class::Mark))
            .filter(|token| !token.is_empty())
    }

    /// The last place where `text`, which goes on, can be cut without cutting a token.
    pub fn last_break(self, text: &[u8]) -> usize {
        let start = text.iter().rposition(|&byte| self.separates(byte)).map_or(0, |at| at + 1);
        match str::from_utf8(&text[start..]) {
            Ok(run) if self.words => start + run.trim_end_matches(|c| class(c) != Class::Other).len(),
            _ => start,
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Class {
    Letter,
    Mark,
    Other,
}

fn class(letter: char) -> Class {
    fn search(letter: char) -> Class {
        match letter.general_category_group() {
            GeneralCategoryGroup::Letter | GeneralCategoryGroup::Number => Class::Letter,
            GeneralCategoryGroup::Mark => Class::Mark,
            _ if letter == '_' => Class::Letter,
            _ => Class::Other,
        }
    }
    static COMMON: LazyLock<Vec<Class>> = LazyLock::new(|| ('\0'..='\u{D7FF}').map(search).collect());
    COMMON.get(letter as usize).copied().unwrap_or_else(|| search(letter))
}
