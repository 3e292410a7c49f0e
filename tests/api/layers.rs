//! Cargo forbids a circle among crates. This forbids one among a crate's top-level modules.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::{Path, PathBuf},
};

fn sources(path: &Path) -> Vec<PathBuf> {
    match path.read_dir() {
        Ok(entries) => entries.flat_map(|entry| sources(&entry.unwrap().path())).collect(),
        Err(_) => path
            .extension()
            .filter(|extension| *extension == "rs")
            .map(|_| path.to_owned())
            .into_iter()
            .collect(),
    }
}

/// The first name of each path that begins just after `prefix`, as `a` and `c` in `crate::{a::b, c}`.
fn first_names<'a>(code: &'a str, prefix: &str) -> Vec<&'a str> {
    let name = |path: &'a str| {
        path.trim_start()
            .split(|character: char| !character.is_alphanumeric() && character != '_')
            .next()
            .unwrap()
    };
    let mut names = Vec::new();
    for (at, _) in code.match_indices(prefix).filter(|(at, _)| !code[..*at].ends_with("::")) {
        let (path, mut depth) = (&code[at + prefix.len()..], 0);
        names.push(name(path));
        for (at, character) in path.char_indices() {
            depth += i32::from(character == '{') - i32::from(character == '}');
            match (depth, character) {
                (0, _) => break,
                (1, '{' | ',') => names.push(name(&path[at + 1..])),
                _ => {}
            }
        }
    }
    names
}

/// For each top-level module, the others that its code names, directly or through what the crate's root exports.
fn uses(folder: &Path) -> BTreeMap<String, BTreeSet<String>> {
    let root = std::fs::read_to_string(folder.join("lib.rs")).unwrap();
    let exports: Vec<_> = root
        .split("pub use ")
        .skip(1)
        .filter_map(|export| export.split(';').next()?.split_once("::"))
        .collect();
    let module_of = |name: &str| {
        let exports_name =
            |names: &str| names.split([' ', ',', '{', '}', '\n']).any(|exported| exported == name);
        exports
            .iter()
            .find(|(_, names)| !name.is_empty() && exports_name(names))
            .map_or(name, |(module, _)| module)
            .to_owned()
    };
    let mut uses = BTreeMap::<_, BTreeSet<_>>::new();
    for file in sources(folder) {
        let relative = file.strip_prefix(folder).unwrap();
        let module = relative.iter().next().unwrap().to_str().unwrap().trim_end_matches(".rs").to_owned();
        let depth = relative.iter().count() - usize::from(relative.ends_with("mod.rs"));
        let text = std::fs::read_to_string(&file).unwrap();
        let lines = text.split("#[cfg(test)]").next().unwrap().lines();
        let code: String = lines.filter(|line| !line.trim_start().starts_with("//")).collect();
        let names = [first_names(&code, "crate::"), first_names(&code, &"super::".repeat(depth))].concat();
        uses.entry(module.clone())
            .or_default()
            .extend(names.into_iter().map(module_of).filter(|used| *used != module));
    }
    uses
}

/// What is left after taking away, again and again, the modules that use none of the rest.
fn in_circles(mut uses: BTreeMap<String, BTreeSet<String>>) -> Vec<String> {
    while let Some(leaf) = uses.iter().find(|(_, used)| !used.iter().any(|module| uses.contains_key(module)))
    {
        let leaf = leaf.0.clone();
        uses.remove(&leaf);
    }
    uses.into_keys().collect()
}

#[test]
fn no_crate_has_a_circle_among_its_top_level_modules() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    for folder in
        root.join("crates").read_dir().unwrap().map(|entry| entry.unwrap().path()).chain([root.into()])
    {
        let uses = uses(&folder.join("src"));
        assert!(uses.values().any(|used| !used.is_empty()), "nothing was understood of {folder:?}");
        assert_eq!(in_circles(uses.clone()), [""; 0], "in {folder:?}: {uses:#?}");
    }
}

#[test]
fn a_circle_through_a_nested_import_is_found() {
    let folder = tempfile::tempdir().unwrap();
    for (file, code) in [
        ("lib.rs", "pub use b::Thing;"),
        ("a.rs", "use crate::{c::{x, y}, Thing};"),
        ("b.rs", "use super::a::z;"),
        ("c.rs", ""),
    ] {
        std::fs::write(folder.path().join(file), code).unwrap();
    }
    assert_eq!(in_circles(uses(folder.path())), ["a", "b"]);
}
