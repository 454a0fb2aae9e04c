//! MediaWiki markup → the prose that a reader sees, without templates, tables, notes, formulas and pictures.
//!
//! It takes one pass, and linear time on any input. Text is written out as it comes, and an opening mark
//! notes how long the output was, so its closing mark can take back what lay between. A mark that is never
//! closed therefore hides nothing.

use std::collections::HashMap;

use memchr::{memchr2, memmem};

/// Tags whose content isn't prose.
const HIDDEN_TAGS: &str = "ref references math chem ce gallery imagemap timeline graph score hiero source \
    syntaxhighlight pre table mapframe maplink inputbox categorytree templatedata includeonly indicator style";
const BLOCK_TAGS: &str = "br hr p div center blockquote poem ul ol li dl dt dd tr td th caption h1 h2 h3 h4 h5 \
    h6 sub sup rt rp";
const INLINE_TAGS: &str = "b i u s em strong small big span font tt code kbd samp var cite q abbr dfn del ins \
    strike mark bdi bdo ruby rb time data wbr section noinclude onlyinclude templatestyles translate";
/// These names of namespaces work in every language.
const HIDDEN_NAMESPACES: [&str; 3] = ["file", "image", "category"];
/// A dump doesn't list the other names of its namespace of files, such as German's "Bild".
const MEDIA: &str = "jpg jpeg png svg gif tif tiff webp ogg ogv oga webm wav mid pdf djvu";
const SCHEMES: [&[u8]; 4] = [b"https:", b"http:", b"ftp:", b"mailto:"];
/// MediaWiki's titles have at most 255 bytes, after their namespace.
const MAX_TARGET: usize = 320;
/// Of an entity, or of a switch such as `__NOTOC__`.
const MAX_NAME: usize = 48;

const IS_MARK: [bool; 256] = {
    let (mut table, marks, mut at) = ([false; 256], b"\n{}[]|<&'_:", 0);
    while at < marks.len() {
        table[marks[at] as usize] = true;
        at += 1;
    }
    table
};

#[derive(Clone, Copy, PartialEq)]
enum Tag {
    Hidden,
    Literal,
    Block,
    Inline,
}

#[derive(Clone, Copy, PartialEq)]
enum Open {
    Template,
    Table,
    /// A line of a table, which a template may have begun.
    Row,
    /// A link, before its `|`.
    Target,
    Label,
    /// What follows the `|` of a file or a category.
    Caption,
    External,
}

/// One wiki's markup.
pub struct Markup {
    hidden_namespaces: Vec<String>,
    entities: HashMap<String, String>,
    tags: foldhash::HashMap<&'static [u8], Tag>,
}

impl Markup {
    /// Takes the wiki's own names for files and categories, and HTML's entities without their `&` and `;`.
    pub fn new<'a>(hidden: impl IntoIterator<Item = &'a str>, entities: HashMap<String, String>) -> Self {
        let kinds = [
            (HIDDEN_TAGS, Tag::Hidden),
            ("nowiki", Tag::Literal),
            (BLOCK_TAGS, Tag::Block),
            (INLINE_TAGS, Tag::Inline),
        ];
        let tags = kinds.iter().flat_map(|&(names, tag)| names.split(' ').map(move |n| (n.as_bytes(), tag)));
        let hidden_namespaces = hidden.into_iter().chain(HIDDEN_NAMESPACES).map(str::to_lowercase).collect();
        Self { hidden_namespaces, entities, tags: tags.collect() }
    }

    /// Appends the prose of `text` to `out`: each paragraph, heading or item after a line feed.
    pub fn strip(&self, text: &str, out: &mut Vec<u8>) {
        let mut pass = Pass {
            markup: self,
            rest: text.as_bytes(),
            out: Vec::with_capacity(text.len()),
            open: Vec::new(),
            templates: 0,
            unclosed: Vec::new(),
        };
        pass.run();
        tidy(&pass.out, out);
    }

    /// Whether a link shows no text: it is to a file, a category or, unlabelled, another language's page.
    fn hides(&self, target: &[u8], labelled: bool) -> bool {
        if target.len() > MAX_TARGET {
            return false;
        }
        let Some(colon) = memchr::memchr(b':', target) else { return false };
        let prefix = String::from_utf8_lossy(target[..colon].trim_ascii());
        let extension = target.trim_ascii().rsplit(|&byte| byte == b'.').next().unwrap_or_default();
        let language = prefix.split('-').next().unwrap_or_default();
        let is_language = (matches!(language.len(), 2 | 3) || language == "simple")
            && prefix.bytes().all(|byte| byte.is_ascii_lowercase() || byte == b'-');
        (is_language && !labelled)
            || self.hidden_namespaces.contains(&prefix.to_lowercase().replace('_', " "))
            || (colon > 0 && MEDIA.split(' ').any(|media| extension.eq_ignore_ascii_case(media.as_bytes())))
    }
}

struct Pass<'a> {
    markup: &'a Markup,
    rest: &'a [u8],
    out: Vec<u8>,
    /// The marks that are open, each with the length that `out` had.
    open: Vec<(Open, usize)>,
    templates: usize,
    /// Tags that never close from here on, so that the search isn't made again.
    unclosed: Vec<&'static [u8]>,
}

impl<'a> Pass<'a> {
    fn run(&mut self) {
        self.start_line();
        loop {
            let plain = self.take_while(|byte| !IS_MARK[usize::from(byte)]);
            self.out.extend_from_slice(plain);
            let Some(&mark) = self.rest.first() else { return self.end_line() };
            if self.mark().is_none() {
                self.out.push(mark);
                self.skip(1);
            }
        }
    }

    /// Takes the markup that `rest` starts with, if it does.
    fn mark(&mut self) -> Option<()> {
        match (self.rest, self.top()) {
            ([b'\n', ..], _) => {
                self.end_line();
                self.skip(1);
                self.out.push(b'\n');
                self.start_line();
            }
            ([b'{', b'{', ..], _) => {
                self.templates += 1;
                self.begin(Open::Template, 2);
            }
            ([b'}', b'}', ..], _) => {
                self.skip(2);
                if self.templates > 0 {
                    self.templates -= 1;
                    while self.top() != Some(Open::Template) {
                        self.open.pop();
                    }
                    self.take_back();
                }
            }
            ([b'[', b'[', ..], _) => self.begin(Open::Target, 2),
            ([b'[', after @ ..], _)
                if after.starts_with(b"//") || SCHEMES.iter().any(|scheme| after.starts_with(scheme)) =>
            {
                self.begin(Open::External, 1);
                self.skip_address();
            }
            ([b'|', ..], Some(Open::Target)) => {
                let (_, start) = self.open.pop()?;
                let hidden = self.markup.hides(&self.out[start..], true);
                self.out.truncate(start);
                self.begin(if hidden { Open::Caption } else { Open::Label }, 1);
            }
            ([b']', ..], Some(Open::External)) => {
                self.skip(1);
                self.open.pop();
            }
            ([b']', b']', ..], _) => {
                self.skip(2);
                match self.open.last().copied() {
                    Some((Open::Caption, _)) => self.take_back(),
                    Some((Open::Target, at)) if self.markup.hides(&self.out[at..], false) => self.take_back(),
                    Some((Open::Target | Open::Label, _)) => drop(self.open.pop()),
                    _ => {}
                }
            }
            ([b'\'', b'\'', ..], _) => {
                // Of four, three are for bold type.
                if self.take_while(|byte| byte == b'\'').len() == 4 {
                    self.out.push(b'\'');
                }
            }
            ([b'<', b'!', b'-', b'-', after @ ..], _) => {
                self.rest = memmem::find(after, b"-->").map_or(&[], |end| &after[end + 3..]);
            }
            ([b'<', ..], _) => self.tag()?,
            ([b'&', ..], _) => self.entity()?,
            ([b'_', b'_', after @ ..], _) => {
                let length = memmem::find(&after[..after.len().min(MAX_NAME)], b"__")?;
                let name = str::from_utf8(&after[..length]).ok()?;
                (length > 2 && name.chars().all(|c| c.is_uppercase() || c == '_')).then_some(())?;
                self.skip(length + 4);
            }
            ([b':', b'/', b'/', ..], _) => {
                let own = &self.out[self.open.last().map_or(0, |&(_, start)| start)..];
                let scheme = SCHEMES.iter().map(|s| &s[..s.len() - 1]).find(|s| own.ends_with(s))?;
                self.out.truncate(self.out.len() - scheme.len());
                self.skip_address();
            }
            _ => return None,
        }
        Some(())
    }

    fn start_line(&mut self) {
        let line = self.rest;
        self.take_while(|byte| matches!(byte, b' ' | b'\t' | b':'));
        match (self.rest, self.top()) {
            ([b'{', b'|', ..], _) => {
                self.begin(Open::Table, 2);
                self.begin(Open::Row, 0);
            }
            ([b'|', b'}', ..], Some(Open::Table)) => {
                self.skip(2);
                self.take_back();
            }
            ([b'|' | b'!', ..], None | Some(Open::Table)) => self.begin(Open::Row, 1),
            _ => self.rest = line,
        }
    }

    fn end_line(&mut self) {
        while matches!(self.top(), Some(Open::Target | Open::Label | Open::External)) {
            self.open.pop();
        }
        if self.top() == Some(Open::Row) {
            self.take_back();
        }
    }

    fn tag(&mut self) -> Option<()> {
        let closes = self.rest.get(1) == Some(&b'/');
        let after = &self.rest[1 + usize::from(closes)..];
        let length = after.iter().take(MAX_NAME).take_while(|byte| byte.is_ascii_alphanumeric()).count();
        let (&name, &tag) = self.markup.tags.get_key_value(&after[..length].to_ascii_lowercase()[..])?;
        let end = tag_end(&after[length..])? + length;
        let has_content = !closes && after[end - 2] != b'/';
        self.rest = &after[end..];
        if has_content && matches!(tag, Tag::Hidden | Tag::Literal) {
            let content = self.take_content(name);
            if tag == Tag::Literal {
                self.out.extend_from_slice(content);
            }
        }
        if matches!(tag, Tag::Hidden | Tag::Block) {
            self.part_words();
        }
        Some(())
    }

    /// Takes what lies before the tag that closes `name`, and that tag. If there is none, it takes nothing.
    fn take_content(&mut self, name: &'static [u8]) -> &'a [u8] {
        let rest = self.rest;
        if !self.unclosed.contains(&name) {
            for start in memmem::find_iter(rest, b"</") {
                if let Some((found, after)) = rest[start + 2..].split_at_checked(name.len())
                    && found.eq_ignore_ascii_case(name)
                    && let Some(end) = tag_end(after)
                {
                    self.rest = &after[end..];
                    return &rest[..start];
                }
            }
            self.unclosed.push(name);
        }
        &[]
    }

    fn entity(&mut self) -> Option<()> {
        let end = self.rest.iter().take(MAX_NAME).position(|&byte| byte == b';')?;
        let (name, mut buffer) = (str::from_utf8(&self.rest[1..end]).ok()?, [0; 4]);
        let text = match name.strip_prefix('#') {
            Some(digits) => {
                let (digits, radix) = digits.strip_prefix(['x', 'X']).map_or((digits, 10), |hex| (hex, 16));
                &*char::from_u32(u32::from_str_radix(digits, radix).ok()?)?.encode_utf8(&mut buffer)
            }
            None => self.markup.entities.get(name)?,
        };
        let shown = match text {
            "\u{a0}" => " ",
            "\u{ad}" => "", // a soft hyphen would split its word
            text => text,
        };
        self.out.extend_from_slice(shown.as_bytes());
        self.skip(end + 1);
        Some(())
    }

    fn skip_address(&mut self) {
        self.take_while(|byte| !byte.is_ascii_whitespace() && !b"<>[]{}|\"".contains(&byte));
    }

    fn top(&self) -> Option<Open> {
        self.open.last().map(|&(open, _)| open)
    }

    fn begin(&mut self, open: Open, mark_length: usize) {
        self.open.push((open, self.out.len()));
        self.skip(mark_length);
    }

    /// Closes the last mark, and removes all that it held.
    fn take_back(&mut self) {
        if let Some((_, start)) = self.open.pop() {
            self.out.truncate(start);
            self.part_words();
        }
    }

    /// Keeps the words on both sides of something removed from joining.
    fn part_words(&mut self) {
        if !matches!(self.rest.first(), Some(b'.' | b',' | b';' | b':' | b')')) {
            self.out.push(b' ');
        }
    }

    fn skip(&mut self, length: usize) {
        self.rest = &self.rest[length..];
    }

    fn take_while(&mut self, wanted: impl Fn(u8) -> bool) -> &'a [u8] {
        let length = self.rest.iter().position(|&byte| !wanted(byte)).unwrap_or(self.rest.len());
        let taken = &self.rest[..length];
        self.skip(length);
        taken
    }
}

/// The length of what follows a tag's name, with its `>`. The search stops at the next `<`.
fn tag_end(after_name: &[u8]) -> Option<usize> {
    after_name.first().filter(|&&byte| byte.is_ascii_whitespace() || byte == b'/' || byte == b'>')?;
    memchr2(b'<', b'>', after_name).filter(|&end| after_name[end] == b'>').map(|end| end + 1)
}

/// Drops the marks of headings, lists and rules, the lines with no word, and repeated spaces.
fn tidy(text: &[u8], out: &mut Vec<u8>) {
    for line in text.split(|&byte| byte == b'\n') {
        let mut line = line.trim_ascii();
        while let [b'=', inner @ .., b'='] = line {
            line = inner;
        }
        while let [b'*' | b'#' | b':' | b';' | b' ', rest @ ..] = line {
            line = rest;
        }
        if line.iter().any(|byte| byte.is_ascii_alphanumeric() || !byte.is_ascii()) {
            out.push(b'\n');
            let (line, mut start) = (line.trim_ascii(), 0);
            for at in (1..line.len()).filter(|&at| (line[at - 1] == b' ') & (line[at] == b' ')) {
                out.extend_from_slice(&line[start..at]);
                start = at + 1;
            }
            out.extend_from_slice(&line[start..]);
        }
    }
}
