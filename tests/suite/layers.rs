//! The source keeps to the layers that docs/architecture.md describes.

use std::path::{Path, PathBuf};

use crate::support::in_project;

/// Each file below a folder, with its code: no comments, and no tests.
fn sources(folder: &Path) -> Vec<(PathBuf, String)> {
    let mut sources = Vec::new();
    for entry in walkdir::WalkDir::new(folder) {
        let path = entry.unwrap().into_path();
        let is_for_tests = path.ends_with("tests.rs") || path.ends_with("testing.rs");
        if path.extension().is_some_and(|it| it == "rs") && !is_for_tests {
            let text = std::fs::read_to_string(&path).unwrap();
            let code = text.split("#[cfg(test)]\nmod tests {").next().unwrap();
            let lines = code.lines().filter(|line| !line.trim_start().starts_with("//"));
            sources.push((path.strip_prefix(folder).unwrap().into(), lines.collect()));
        }
    }
    assert!(sources.len() > 20);
    sources
}

/// The first name of each path that follows `prefix`, also in `prefix{a, b::{c}}`.
fn names_after(code: &str, prefix: &str) -> Vec<String> {
    let mut names = Vec::new();
    for rest in code.split(prefix).skip(1) {
        let first_word = |text: &str| -> String {
            text.trim_start().chars().take_while(|&it| it.is_alphanumeric() || it == '_').collect()
        };
        names.push(first_word(rest));
        let mut depth = 0;
        for (position, character) in rest.char_indices() {
            depth += i32::from(character == '{') - i32::from(character == '}');
            if depth == 0 {
                break;
            }
            if depth == 1 && "{,".contains(character) {
                names.push(first_word(&rest[position + 1..]));
            }
        }
    }
    names
}

/// `root` declares the modules of `folder`, in groups with an empty line between them. A module may
/// use only those of earlier groups. `prefixes` gives the ways in which a file can name the others.
fn check_layers(folder: &str, root: &str, prefixes: impl Fn(&Path) -> Vec<&'static str>) {
    let root = std::fs::read_to_string(in_project(folder).join(root)).unwrap();
    let mut layers = Vec::new();
    for (layer, group) in root.split("\n\n").enumerate() {
        for line in group.lines().map(|line| line.trim_start_matches("pub ").trim_end_matches(';'))
        {
            if let Some(module) = line.strip_prefix("mod ") {
                layers.push((module, module, layer));
            } else if let Some(path) = line.strip_prefix("use self::") {
                // What the root passes on stands for the module that it comes from.
                let (module, name) = path.split_once("::").unwrap();
                layers.push((name, module, layers.iter().find(|it| it.0 == module).unwrap().2));
            }
        }
    }
    let find = |name: &str| layers.iter().find(|it| it.0 == name);
    let mut uses = 0;
    for (path, code) in sources(&in_project(folder)) {
        let top = path.iter().next().unwrap().to_str().unwrap().trim_end_matches(".rs");
        let Some(&(_, own, own_layer)) = find(top) else { continue };
        for name in prefixes(&path).iter().flat_map(|prefix| names_after(&code, prefix)) {
            if let Some(&(_, used, layer)) = find(&name) {
                assert!(used == own || layer < own_layer, "{} uses {used}", path.display());
                uses += 1;
            }
        }
    }
    assert!(uses > 50);
}

#[test]
fn each_module_uses_only_those_above_it() {
    check_layers("src", "lib.rs", |_| vec!["crate::"]);
}

#[test]
fn so_does_each_part_of_the_stepper() {
    check_layers("src/tui", "mod.rs", |path| {
        let is_child = path.iter().count() == 1 || path.ends_with("mod.rs");
        if is_child { vec!["crate::tui::", "super::"] } else { vec!["crate::tui::"] }
    });
}

#[test]
fn only_the_commands_and_the_terminal_reach_the_operating_system() {
    let calls = "fs:: File::open env:: process:: thread:: Instant SystemTime stdin( stdout( stderr( \
                 println! print!( tempfile dirs:: walkdir crossterm:: signal_hook .metadata( \
                 .symlink_metadata( .exists() .is_file() .is_dir() .is_symlink() .read_dir( .canonicalize(";
    for (path, code) in sources(&in_project("src")) {
        if path.starts_with("cli")
            || path == Path::new("tui/terminal.rs")
            || path == Path::new("main.rs")
        {
            continue;
        }
        for call in calls.split(' ') {
            assert!(!code.contains(call), "{} has {call}", path.display());
        }
    }
}

#[test]
fn the_pass_that_the_manual_walks_through_is_quoted_as_it_is() {
    let read = |path| std::fs::read_to_string(in_project(path)).unwrap();
    let manual = read("docs/architecture.md");
    let section = manual.split("## Adding a pass").nth(1).unwrap().split("\n## ").next().unwrap();
    let quotes: Vec<&str> = section.split("```rust\n").skip(1).collect();
    let files = ["src/passes/cold.rs", "src/narration/cold.rs", "src/pipeline/table.rs"];
    assert_eq!(quotes.len(), files.len());
    for (quote, file) in quotes.into_iter().zip(files) {
        let code = read(file);
        let mut lines = code.lines().map(str::trim);
        for quoted in quote.split("```").next().unwrap().lines().map(str::trim) {
            assert!(quoted == "..." || lines.any(|line| line == quoted), "{file} lacks {quoted}");
        }
    }
}
