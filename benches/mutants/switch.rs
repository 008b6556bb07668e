//! Tests the mutants that `cargo mutants` lists, with one build for all of them.
//!
//! Each function gets a copy of its body for each of its mutants, and `MUTANT` says which copy runs.
//! A copy that does not compile is an unviable mutant. The scripts beside this run it in a scratch
//! crate, whose sources it rewrites. The arguments are the filters for the library's tests as one word, and flags for
//! the listing; `THROUGH` holds filters for integration tests.

mod reach;

use anyhow::{Context, Result, ensure};
use regex::Regex;
use serde::Deserialize;
use serde_json::Value;
use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    io::{BufRead, BufReader},
    ops::Range,
    process::{Command, Stdio},
    sync::Mutex,
    thread,
};

/// It also notes in the file `REACHED` each mutant whose function runs.
const SWITCH: &str = r#"pub fn is_mutant(id: usize) -> bool {
    use std::{collections::BTreeSet, env, fs::File, io::Write, sync::{LazyLock, Mutex}};
    static MUTANT: LazyLock<Option<usize>> = LazyLock::new(|| env::var("MUTANT").ok()?.parse().ok());
    static LOG: LazyLock<Option<File>> =
        LazyLock::new(|| File::options().append(true).open(env::var("REACHED").ok()?).ok());
    static NOTED: Mutex<BTreeSet<usize>> = Mutex::new(BTreeSet::new());
    if let Some(mut log) = LOG.as_ref().filter(|_| NOTED.lock().unwrap().insert(id)) {
        log.write_all(format!("{id}\n").as_bytes()).ok();
    }
    *MUTANT == Some(id)
}"#;
const LONGEST_SECONDS: &str = "20";

#[derive(Deserialize)]
struct Mutant {
    name: String,
    file: String,
    function: Option<Function>,
    span: Span,
    replacement: String,
    genre: String,
}

#[derive(Deserialize)]
struct Function {
    return_type: String,
    span: Span,
}

#[derive(Deserialize)]
struct Span {
    start: Place,
    end: Place,
}

#[derive(Deserialize)]
struct Place {
    line: usize,
    column: usize,
}

impl Span {
    fn bytes(&self, source: &str) -> Range<usize> {
        let offset = |Place { line, column }: &Place| {
            let above: usize = source.split_inclusive('\n').take(line - 1).map(str::len).sum();
            above + source[above..].chars().take(column - 1).map(char::len_utf8).sum::<usize>()
        };
        offset(&self.start)..offset(&self.end)
    }
}

impl Mutant {
    /// Where its function's body opens, and the mutated body. `None` outside a function, and where
    /// two bodies could not return one type.
    fn copy(&self, source: &str, signature: &Regex) -> Option<(usize, String)> {
        let function = self.function.as_ref().filter(|it| !it.return_type.contains("impl"))?;
        let (item, mut edit) = (function.span.bytes(source), self.span.bytes(source));
        let line = source[..item.start].trim_end_matches(' ').len();
        let open = signature.find_at(source, line)?.end();
        if self.genre == "StructField" && source[edit.end..].starts_with(',') {
            edit.end += 1;
        }
        let (before, after) = (source.get(open..edit.start)?, &source[edit.end..item.end]);
        Some((open, format!("{{ {before}{}{after}", self.replacement)))
    }
}

fn main() -> Result<()> {
    let args: Vec<String> = std::env::args().skip(1).collect();
    let (filter, flags) = args.split_first().context("give a filter for the tests")?;
    let listed =
        Command::new("cargo").args(["mutants", "--list", "--json"]).args(flags).output()?;
    let mutants: Vec<Mutant> = serde_json::from_slice(&listed.stdout)?;
    let mut sources = BTreeMap::new();
    for file in mutants.iter().map(|mutant| mutant.file.as_str()).chain(["src/lib.rs"]) {
        sources.insert(file, fs::read_to_string(file)?);
    }
    let signature = Regex::new(r"(?m)^ *(pub(\([^)]*\))? )?fn [^{]*\{")?;
    let copy = |(id, it): (usize, &Mutant)| Some((id, it.copy(&sources[&*it.file], &signature)?));
    let mut copies: BTreeMap<_, _> = mutants.iter().enumerate().filter_map(copy).collect();
    let others = (0..mutants.len()).filter(|id| !copies.contains_key(id));
    let others: Vec<&Mutant> = others.map(|id| &mutants[id]).collect();

    let mut outcomes = BTreeMap::<&str, Vec<&str>>::new();
    let binary = loop {
        let places = write(&sources, &mutants, &copies)?;
        match build(&places)? {
            Ok(binary) => break binary,
            Err(unviable) => unviable.into_iter().for_each(|id| {
                copies.remove(&id);
                outcomes.entry("unviable").or_default().push(&mutants[id].name);
            }),
        }
    };
    ensure!(test(&binary, filter, None)? == "missed", "the tests are red with no mutant");
    let through = std::env::var("THROUGH").ok();
    let learn = |filters: &String| reach::Suite::learn(&Vec::from_iter(filters.split_whitespace()));
    let suite = through.as_ref().map(learn).transpose()?;
    // A test that has caught one of a file's mutants is likely to catch the next.
    let catchers = Mutex::new(BTreeMap::<&str, Vec<String>>::new());
    let catchers = || catchers.lock().expect("no worker panics");
    let tested = on_all_cores(&Vec::from_iter(copies.keys()), |&&id| {
        let Mutant { name, file, .. } = &mutants[id];
        let mut outcome = test(&binary, filter, Some(id))?;
        if let Some(suite) = suite.as_ref().filter(|_| outcome == "missed") {
            let (likely, catcher);
            likely = catchers().entry(file).or_default().clone();
            (outcome, catcher) = suite.test(id, &likely)?;
            catchers().entry(file).or_default().extend(catcher.map(String::from));
        }
        println!("{outcome}: {name}");
        Ok((outcome, name.as_str()))
    })?;
    sources.iter().try_for_each(|(file, source)| fs::write(file, source))?;
    let rest = match suite {
        Some(_) => others.iter().map(|it| ("untried", it.name.as_str())).collect(),
        None => one_by_one(&others, filter)?,
    };
    for (outcome, name) in tested.into_iter().chain(rest) {
        outcomes.entry(outcome).or_default().push(name);
    }
    for (outcome, names) in &outcomes {
        fs::write(format!("{outcome}.txt"), names.join("\n") + "\n")?;
        println!("{} {outcome}", names.len());
    }
    Ok(())
}

/// The results come in no order.
fn on_all_cores<J: Sync, R: Send>(
    jobs: &[J],
    work: impl Fn(&J) -> Result<R> + Sync,
) -> Result<Vec<R>> {
    let queue = Mutex::new(jobs.iter());
    let next = || queue.lock().expect("no worker panics").next();
    thread::scope(|scope| {
        let spawn = |_| scope.spawn(|| std::iter::from_fn(next).map(&work).collect::<Vec<_>>());
        let workers: Vec<_> = (0..thread::available_parallelism()?.get()).map(spawn).collect();
        workers.into_iter().flat_map(|worker| worker.join().expect("no worker panics")).collect()
    })
}

/// Leaves the mutants that can have no copy to `cargo mutants` itself.
fn one_by_one<'a>(mutants: &[&'a Mutant], filter: &str) -> Result<Vec<(&'static str, &'a str)>> {
    let mut outcomes = Vec::new();
    if mutants.is_empty() {
        return Ok(outcomes);
    }
    let only =
        |it: &&Mutant| [format!("-f{}", it.file), format!("-F^{}$", regex::escape(&it.name))];
    Command::new("cargo")
        .args(["mutants", "--in-place", "--cap-lints=true", "--cargo-arg=--lib"])
        .args(mutants.iter().flat_map(only))
        .arg("--")
        .arg("--")
        .args(filter.split_whitespace())
        .status()?;
    for outcome in ["caught", "missed", "timeout", "unviable"] {
        let names = fs::read_to_string(format!("mutants.out/{outcome}.txt"))?;
        let ours = mutants.iter().filter(|it| names.lines().any(|name| name == it.name));
        outcomes.extend(ours.map(|it| (outcome, it.name.as_str())));
    }
    Ok(outcomes)
}

/// For each file, the bytes of each mutant's copy.
type Places<'a> = BTreeMap<&'a str, Vec<(usize, Range<usize>)>>;

fn write<'a>(
    sources: &BTreeMap<&'a str, String>,
    mutants: &[Mutant],
    copies: &BTreeMap<usize, (usize, String)>,
) -> Result<Places<'a>> {
    let mut places = Places::new();
    for (&file, source) in sources {
        let mut own: Vec<_> = copies.iter().filter(|(id, _)| mutants[**id].file == file).collect();
        own.sort_by_key(|(_, (open, _))| open);
        let (mut text, mut done) = (String::new(), 0);
        for (&id, (open, body)) in own {
            text += &source[std::mem::replace(&mut done, *open)..*open];
            let start = text.len();
            text += &format!("\nif crate::is_mutant({id}) {{ return {body}; }}");
            places.entry(file).or_default().push((id, start..text.len()));
        }
        fs::write(file, text + &source[done..] + if file == "src/lib.rs" { SWITCH } else { "" })?;
    }
    Ok(places)
}

/// The test binary, or the mutants in whose copies the compiler found errors.
fn build(places: &Places) -> Result<Result<String, BTreeSet<usize>>> {
    let flags = ["rustc", "--lib", "--profile=test", "--message-format=json"];
    let built = Command::new("cargo").args(flags).args(["--", "--cap-lints=allow"]).output()?;
    let (mut unviable, mut errors) = (BTreeSet::new(), String::new());
    for line in serde_json::Deserializer::from_slice(&built.stdout).into_iter::<Value>() {
        let line = line?;
        if let Some(binary) = line["executable"].as_str() {
            return Ok(Ok(binary.into()));
        }
        errors.extend(line["message"]["rendered"].as_str());
        let spans = line["message"]["spans"].as_array().into_iter().flatten();
        for mut span in spans.filter(|span| span["is_primary"] == true) {
            while !span["expansion"].is_null() {
                span = &span["expansion"]["span"];
            }
            let at = span["byte_start"].as_u64().unwrap_or_default() as usize;
            let copies = span["file_name"].as_str().and_then(|file| places.get(file));
            let hit = copies.into_iter().flatten().filter(|(_, bytes)| bytes.contains(&at));
            unviable.extend(hit.map(|(id, _)| id));
        }
    }
    ensure!(!unviable.is_empty(), "the build fails outside the mutants:\n{errors}");
    Ok(Err(unviable))
}

/// Runs the tests up to the first that fails.
fn test(binary: &str, filter: &str, mutant: Option<usize>) -> Result<&'static str> {
    let mut tests = Command::new("timeout")
        .args([LONGEST_SECONDS, binary, "--test-threads=1"])
        .args(filter.split_whitespace())
        .envs(mutant.map(|id| ("MUTANT", id.to_string())))
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .spawn()?;
    // Once nobody reads, the tests end at their next line.
    let lines = BufReader::new(tests.stdout.take().context("a pipe")?).lines();
    let has_failed = lines.map_while(Result::ok).any(|line| line.ends_with("FAILED"));
    Ok(match tests.wait()?.code() {
        Some(0) if !has_failed => "missed",
        Some(124) if !has_failed => "timeout",
        _ => "caught",
    })
}
