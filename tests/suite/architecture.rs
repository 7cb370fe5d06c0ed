//! The rules of `docs/architecture.md` that the compiler does not keep.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use regex::Regex;

/// From the top. Each may use only those in later rows.
const LAYERS: [&[&str]; 10] = [
    &["cli"],
    &["courier"],
    &["daemon", "api", "top"],
    &["chat", "install"],
    &["control", "picture"],
    &["agent"],
    &["terminal", "telegram", "state", "guard"],
    &["config"],
    &["clock"],
    &["model"],
];
const FRONT_ENDS: [&str; 5] = ["courier", "api", "top", "chat", "install"];

/// Each module's path, such as `control::act::keys`, with its code less its comments and its tests.
fn modules() -> BTreeMap<String, String> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let mut pending = vec![root.clone()];
    let mut modules = BTreeMap::new();
    while let Some(path) = pending.pop() {
        if path.is_dir() {
            pending.extend(
                fs::read_dir(path)
                    .unwrap()
                    .map(|entry| entry.unwrap().path()),
            );
            continue;
        }
        let name = path.strip_prefix(&root).unwrap().with_extension("");
        let name = name
            .to_str()
            .unwrap()
            .trim_end_matches("/mod")
            .replace('/', "::");
        let text = fs::read_to_string(&path).unwrap_or_default();
        let code = text.split("#[cfg(test)]\nmod tests {").next().unwrap();
        let lines: Vec<&str> = code
            .lines()
            .filter(|line| !line.trim_start().starts_with("//"))
            .collect();
        modules.insert(name, lines.join("\n"));
    }
    modules
}

fn layer(module: &str) -> &str {
    module.split("::").next().unwrap()
}

/// The modules that this one takes a name from.
fn imports(module: &str, modules: &BTreeMap<String, String>) -> BTreeSet<String> {
    let paths = Regex::new(r"\b((?:\w+::)+)(\{[^}]*\}|\w+|\*)").unwrap();
    let parent = module.rsplit_once("::").map_or("", |(parent, _)| parent);
    let mut found = BTreeSet::new();
    for path in paths.captures_iter(&modules[module]) {
        let start = match (
            path[1].strip_prefix("crate::"),
            path[1].strip_prefix("super::"),
        ) {
            (Some(rest), _) => rest.to_owned(),
            (_, Some(rest)) => format!("{parent}::{rest}"),
            _ if modules.contains_key(&format!("{module}::{}", layer(&path[1]))) => {
                format!("{module}::{}", &path[1])
            }
            _ => continue,
        };
        for name in path[2]
            .trim_matches(['{', '}'])
            .split(',')
            .map(str::trim)
            .filter(|name| !name.is_empty())
        {
            let whole = format!("{start}{name}");
            let prefixes = whole.rmatch_indices("::").map(|(at, _)| &whole[..at]);
            found.extend(
                [&whole[..]]
                    .into_iter()
                    .chain(prefixes)
                    .find(|path| modules.contains_key(*path))
                    .map(str::to_owned),
            );
        }
    }
    found.remove(module);
    found
}

#[test]
fn imports_point_down() {
    let modules = modules();
    let depth = |module: &str| LAYERS.iter().position(|row| row.contains(&layer(module)));
    let mut wrong = Vec::new();
    for module in modules
        .keys()
        .filter(|module| !["lib", "build"].contains(&module.as_str()))
    {
        assert!(depth(module).is_some(), "{module} is in no layer");
        let others = imports(module, &modules)
            .into_iter()
            .filter(|other| layer(other) != layer(module));
        wrong.extend(
            others
                .filter(|other| depth(other) <= depth(module))
                .map(|other| format!("{module} uses {other}")),
        );
    }
    assert_eq!(wrong, [""; 0]);
}

#[test]
fn no_files_import_each_other_in_a_circle() {
    let modules = modules();
    let mut left: BTreeMap<_, _> = modules
        .keys()
        .map(|module| (module.clone(), imports(module, &modules)))
        .collect();
    loop {
        let is_used = |module: &String| left.values().any(|imports| imports.contains(module));
        let is_outside = |module: &&String| {
            !is_used(module) || left[*module].iter().all(|other| !left.contains_key(other))
        };
        let Some(outside) = left.keys().find(is_outside).cloned() else {
            break;
        };
        left.remove(&outside);
    }
    assert!(left.is_empty(), "{:#?}", left.keys());
}

#[test]
fn front_ends_cannot_reach_the_store() {
    let below =
        Regex::new(r"\bStore\b|\.store\b|state::open|control::[^;]*\b(Local|Live)\b").unwrap();
    for (module, code) in modules() {
        if FRONT_ENDS.contains(&layer(&module)) {
            assert_eq!(
                below.find(&code).map(|found| found.as_str()),
                None,
                "in {module}"
            );
        }
    }
}

#[test]
fn the_model_reads_no_clock_and_no_environment() {
    let outside = Regex::new(r"::now\(|\.elapsed\(|\.is_within\(|std::env|std::fs").unwrap();
    for (module, code) in modules() {
        if layer(&module) == "model" {
            assert_eq!(
                outside.find(&code).map(|found| found.as_str()),
                None,
                "in {module}"
            );
        }
    }
}
