//! A MediaWiki XML dump → its articles. Any run of whole pages can be read apart from the others.

use std::collections::HashMap;

use quick_xml::Reader;
use quick_xml::escape::unescape;
use quick_xml::events::Event;

use super::END_BYTE;
use super::wikitext::Markup;
use crate::{Error, Result};

/// The keys of the namespaces of files and of categories.
const HIDDEN_KEYS: [&str; 2] = ["6", "14"];

pub struct Dump {
    namespaces: Vec<String>,
    markup: Markup,
}

/// A page, whose parts are still escaped as XML.
#[derive(Default)]
struct Page {
    title: String,
    namespace: Option<String>,
    text: String,
    is_prose: bool,
}

impl Dump {
    /// `head` is what comes before the first page. `entities` are HTML's.
    pub fn new(head: &str, entities: HashMap<String, String>) -> Result<Self> {
        let (mut reader, mut names) = (Reader::from_str(head), Vec::new());
        loop {
            match reader.read_event().map_err(damaged)? {
                Event::Start(tag) if tag.name().0 == "namespace" => {
                    let key = tag.try_get_attribute("key").map_err(damaged)?;
                    let hidden = key.is_some_and(|key| HIDDEN_KEYS.contains(&&*key.value));
                    names.push((reader.read_text(tag.name()).map_err(damaged)?.to_string(), hidden));
                }
                Event::Eof => break,
                _ => {}
            }
        }
        let markup =
            Markup::new(names.iter().filter(|(_, hidden)| *hidden).map(|(name, _)| &**name), entities);
        Ok(Self { namespaces: names.into_iter().map(|(name, _)| name).collect(), markup })
    }

    /// The title and the prose of each article among `pages`, with [`END_BYTE`] after it.
    pub fn articles(&self, pages: &str) -> Result<Vec<u8>> {
        let (mut reader, mut out) = (Reader::from_str(pages), Vec::with_capacity(pages.len() / 2));
        // Dumps that were joined end to end close their root among the pages.
        reader.config_mut().allow_unmatched_ends = true;
        loop {
            match reader.read_event().map_err(damaged)? {
                Event::Start(tag) if tag.name().0 == "page" => {
                    let mut page = Page { is_prose: true, ..Page::default() };
                    page.read(&mut reader)
                        .and_then(|()| self.write(&page, &mut out))
                        .map_err(|error| Error::Invalid(format!("in the page {:?}, {error}", page.title)))?;
                }
                Event::End(tag) if tag.name().0 == "page" => return Err(damaged("a page has no start")),
                Event::Eof => return Ok(out),
                _ => {}
            }
        }
    }

    fn write(&self, page: &Page, out: &mut Vec<u8>) -> Result<()> {
        // Before 2012, only its title showed a page's namespace.
        let prefix = page.title.split_once(':').map(|(prefix, _)| prefix);
        let is_article = match &page.namespace {
            Some(key) => key.trim() == "0",
            None => !self.namespaces.iter().any(|name| Some(&**name) == prefix),
        };
        let redirects = page.text.trim_start().get(..9).is_some_and(|s| s.eq_ignore_ascii_case("#redirect"));
        if is_article && page.is_prose && !redirects {
            out.extend_from_slice(unescape(&page.title).map_err(damaged)?.as_bytes());
            self.markup.strip(&unescape(&page.text).map_err(damaged)?, out);
            out.push(END_BYTE);
        }
        Ok(())
    }
}

impl Page {
    /// Of several revisions, the last is kept.
    fn read(&mut self, reader: &mut Reader<&[u8]>) -> Result<()> {
        loop {
            match reader.read_event().map_err(damaged)? {
                Event::Start(tag) | Event::Empty(tag) if tag.name().0 == "redirect" => self.is_prose = false,
                Event::Start(tag) => {
                    let mut text =
                        || reader.read_text(tag.name()).map(|text| text.to_string()).map_err(damaged);
                    match tag.name().0 {
                        "title" => self.title = text()?,
                        "ns" => self.namespace = Some(text()?),
                        "model" => self.is_prose &= text()? == "wikitext",
                        "text" => self.text = text()?,
                        "content" => drop(text()?), // another slot than the main one
                        "page" => return Err(damaged("it has no end")),
                        _ => {}
                    }
                }
                Event::End(tag) if tag.name().0 == "page" => return Ok(()),
                Event::Eof => return Err(damaged("it has no end")),
                _ => {}
            }
        }
    }
}

fn damaged(cause: impl std::fmt::Display) -> Error {
    Error::Invalid(format!("the XML is damaged ({cause:.200})", cause = cause.to_string()))
}
