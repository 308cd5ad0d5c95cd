//! The steps, the report and the assembly as one web page that needs no network.
//!
//! The page holds the stepper's view of each step, and `replay.js` steps through those. The other scripts in this
//! folder draw a view, for an exported page and for the site alike.

mod contents;
mod tables;

use std::io::BufWriter;

use base64::prelude::{BASE64_STANDARD, Engine};
use flate2::Compression;
use flate2::write::GzEncoder;

pub use self::contents::Contents;
use crate::terminal::picture::Background;

/// The modules, each after those that it imports.
const MODULES: [&str; 12] = [
    include_str!("dom.js"),
    include_str!("rows.js"),
    include_str!("graph.js"),
    include_str!("interference.js"),
    include_str!("panes.js"),
    include_str!("offers.js"),
    include_str!("dialogs.js"),
    include_str!("lesson.js"),
    include_str!("toolbar.js"),
    include_str!("screen.js"),
    include_str!("recorded.js"),
    include_str!("replay.js"),
];

/// With no `background`, the page follows the system's theme.
pub fn page(contents: &Contents, background: Option<Background>) -> std::io::Result<String> {
    let mut writer = BufWriter::new(GzEncoder::new(Vec::new(), Compression::new(2)));
    serde_json::to_writer(&mut writer, contents)?;
    let compressed = writer.into_inner()?.finish()?;
    Ok(format!(
        include_str!("page.html"),
        scheme = match background {
            Some(Background::Dark) => "dark",
            Some(Background::Light) => "light",
            None => "light dark",
        },
        style = include_str!("page.css"),
        // In base 64, nothing in a program can end the element that holds it.
        data = BASE64_STANDARD.encode(compressed),
        script = script()
    ))
}

/// Joins the modules into one, which then has nothing to import.
fn script() -> String {
    let (mut script, mut is_in_import) = (String::new(), false);
    for line in MODULES.iter().flat_map(|module| module.lines()) {
        is_in_import |= line.starts_with("import ");
        if !is_in_import {
            script.extend([line, "\n"]);
        }
        is_in_import &= !line.ends_with(';');
    }
    script
}
