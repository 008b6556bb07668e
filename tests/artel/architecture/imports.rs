//! Which source file imports which. Test code is left out, and a re-export is followed to the file
//! that defines the name.

use petgraph::{algo::tarjan_scc, graphmap::DiGraphMap};
use std::{
    collections::{BTreeMap, BTreeSet},
    path::{Path, PathBuf},
};
use syn::{Attribute, Item, ItemUse, UseTree, Visibility, visit::Visit};

/// A path such as `crate::board::Card`, as its segments.
type Segments = Vec<String>;

/// The pairs of an importing file and the file that it imports.
pub struct Imports(pub BTreeSet<(PathBuf, PathBuf)>);

impl Imports {
    /// `sources` holds each file's path, starting with `src`, and its text.
    pub fn of(sources: &[(PathBuf, String)]) -> Imports {
        let is_test = |module: &Segments| module.iter().any(|name| name == "tests");
        let modules: BTreeMap<Segments, Module> = (sources.iter())
            .map(|(file, text)| (module_name(file), Module::parse(file, text)))
            .filter(|(name, _)| !is_test(name))
            .collect();
        let mut pairs = BTreeSet::new();
        for (name, module) in &modules {
            let used = module.uses.iter().filter_map(|path| resolve(&modules, name, path));
            let others = used.filter(|file| *file != module.file);
            pairs.extend(others.map(|file| (module.file.clone(), file.to_owned())));
        }
        Imports(pairs)
    }

    /// For each group of files that all reach one another, the imports within the group.
    pub fn circles(&self) -> Vec<Vec<String>> {
        let graph: DiGraphMap<&PathBuf, ()> = self.0.iter().map(|(from, to)| (from, to)).collect();
        let within = |group: Vec<&PathBuf>| {
            let pairs = self.0.iter().filter(|(a, b)| group.contains(&a) && group.contains(&b));
            pairs.map(|(a, b)| format!("{} -> {}", a.display(), b.display())).collect()
        };
        tarjan_scc(&graph).into_iter().filter(|group| group.len() > 1).map(within).collect()
    }
}

fn module_name(file: &Path) -> Segments {
    let stem = file.with_extension("");
    let names = stem.iter().skip(1).map(|name| name.to_str().unwrap().to_owned());
    names.filter(|name| !["mod", "lib"].contains(&name.as_str())).collect()
}

/// The file that defines what `path` names in the module `from`. `None` if it is not in this crate.
fn resolve<'a>(
    modules: &'a BTreeMap<Segments, Module>,
    from: &[String],
    path: &[String],
) -> Option<&'a Path> {
    let mut at = from.to_vec();
    for (nth, segment) in path.iter().enumerate() {
        let child = [&at[..], std::slice::from_ref(segment)].concat();
        match segment.as_str() {
            "crate" => at.clear(),
            "super" => drop(at.pop()),
            "self" => {}
            _ if modules.contains_key(&child) => at = child,
            _ => match modules.get(&at)?.aliases.get(segment) {
                Some(origin) if origin[0] != *segment => {
                    return resolve(modules, &at, &[origin, &path[nth + 1..]].concat());
                }
                _ if nth == 0 => return None,
                _ => break,
            },
        }
    }
    Some(&modules.get(&at)?.file)
}

#[derive(Default)]
struct Module {
    file: PathBuf,
    /// Every path that its code names. A re-export is not a use.
    uses: Vec<Segments>,
    /// The path behind each name that a `use` brings in.
    aliases: BTreeMap<String, Segments>,
}

impl Module {
    fn parse(file: &Path, text: &str) -> Module {
        let mut module = Module { file: file.into(), ..Module::default() };
        module.visit_file(&syn::parse_file(text).unwrap());
        module
    }
}

impl Visit<'_> for Module {
    fn visit_item(&mut self, item: &Item) {
        if !matches!(item, Item::Mod(module) if module.attrs.iter().any(is_cfg_test)) {
            syn::visit::visit_item(self, item);
        }
    }

    fn visit_item_use(&mut self, item: &ItemUse) {
        for (name, path) in flatten(&item.tree, &[]) {
            if matches!(item.vis, Visibility::Inherited) {
                self.uses.push(path.clone());
            }
            self.aliases.insert(name, path);
        }
    }

    /// The path in `pub(super)` imports nothing.
    fn visit_visibility(&mut self, _: &Visibility) {}

    fn visit_path(&mut self, path: &syn::Path) {
        if path.segments.len() > 1 {
            self.uses.push(path.segments.iter().map(|segment| segment.ident.to_string()).collect());
        }
        syn::visit::visit_path(self, path);
    }
}

fn is_cfg_test(attribute: &Attribute) -> bool {
    let list = attribute.meta.require_list();
    list.is_ok_and(|list| list.path.is_ident("cfg") && list.tokens.to_string() == "test")
}

/// Each name that a `use` brings in, with its whole path.
fn flatten(tree: &UseTree, prefix: &[String]) -> Vec<(String, Segments)> {
    let longer = |name: &syn::Ident| [prefix, &[name.to_string()]].concat();
    match tree {
        UseTree::Path(path) => flatten(&path.tree, &longer(&path.ident)),
        UseTree::Name(name) => vec![(name.ident.to_string(), longer(&name.ident))],
        UseTree::Rename(name) => vec![(name.rename.to_string(), longer(&name.ident))],
        UseTree::Glob(_) => vec![("*".into(), prefix.to_vec())],
        UseTree::Group(group) => group.items.iter().flat_map(|it| flatten(it, prefix)).collect(),
    }
}

#[test]
fn a_circle_is_found_through_super_and_a_re_export_but_not_through_tests() {
    let circles = |b: &str| {
        let files = [
            ("src/lib.rs", "mod m;"),
            ("src/m/mod.rs", "mod a; mod b; pub use a::A;"),
            ("src/m/a.rs", "pub struct A(super::b::B);"),
            ("src/m/b.rs", b),
        ];
        Imports::of(&files.map(|(path, text)| (path.into(), text.into()))).circles()
    };
    let circle = [["src/m/a.rs -> src/m/b.rs", "src/m/b.rs -> src/m/a.rs"]];
    assert_eq!(circles("use crate::{m::A};"), circle);
    assert_eq!(circles("fn f() { super::a::A::new() }"), circle);
    assert!(circles("#[cfg(test)] mod tests { use crate::m::A; }").is_empty());
}
