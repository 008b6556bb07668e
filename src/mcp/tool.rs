//! Presents one verb as a tool. It derives the tool's JSON schema from the verb's clap definition,
//! and turns a call's arguments into a command line.

use crate::{
    board::{
        ids::{TaskId, listed},
        span::Span,
    },
    refuse,
};
use anyhow::Result;
use clap::{
    Arg, ArgAction, Command,
    error::{ContextKind, ContextValue},
};
use serde_json::{Map, Value, json};
use std::any::TypeId;

/// Options that a tool does not offer: the server sets `timeout` itself, `loop` would never return,
/// and `take` would let an agent act as another session.
const WITHHELD: &[&str] = &["timeout", "loop", "take"];

pub(super) struct Tool {
    pub name: String,
    /// The words that name the verb on the command line.
    path: Vec<String>,
    verb: Command,
}

impl Tool {
    /// `name` is a verb, or `VERB_SUBVERB`.
    pub fn named(program: &Command, name: &str) -> Option<Tool> {
        let path: Vec<String> = name.split('_').map(Into::into).collect();
        let verb = path.iter().try_fold(program, |group, word| group.find_subcommand(word))?;
        let mut verb = verb.clone().disable_help_flag(true);
        verb.build();
        Some(Tool { name: name.into(), path, verb })
    }

    pub fn description(&self) -> String {
        self.verb.get_about().map(ToString::to_string).unwrap_or_default()
    }

    pub fn schema(&self) -> Map<String, Value> {
        let properties: Map<_, _> = self.args().map(|arg| (key(arg), property(arg))).collect();
        let mut schema = Map::from_iter([
            ("type".into(), "object".into()),
            ("properties".into(), properties.into()),
        ]);
        let required = self.required();
        if !required.is_empty() {
            schema.insert("required".into(), required.into());
        }
        schema
    }

    /// The arguments of the child process. No value can be mistaken for an option, since each is
    /// attached to its option or follows `--`.
    pub fn command_line(&self, given: &Map<String, Value>, timeout: Span) -> Result<Vec<String>> {
        let name = &self.name;
        if let Some(unknown) = given.keys().find(|given| self.args().all(|arg| key(arg) != **given))
        {
            let known = listed(self.args().map(key));
            refuse!(Usage, "{name} has no argument {unknown:?}", "its arguments are: [{known}]");
        }
        let value = |key: &str| given.get(key).filter(|value| !value.is_null());
        if let Some(missing) = self.required().iter().find(|key| value(key).is_none()) {
            refuse!(Usage, "{name} needs the argument {missing:?}", "call it again with that");
        }
        let (mut line, mut positionals, mut gap) = (self.path.clone(), Vec::new(), None);
        for arg in self.args() {
            let key = key(arg);
            match (arg.get_long(), value(&key)) {
                (None, None) => gap = gap.or(Some(key)),
                (None, Some(_)) if let Some(gap) = &gap => {
                    refuse!(Usage, "{key:?} needs {gap:?}", "call it again with both")
                }
                (None, Some(value)) => positionals.extend(words(arg, value)?),
                (Some(long), Some(value)) => line.extend(option(arg, long, value)?),
                (Some(_), None) => {}
            }
        }
        // `--timeout` makes `next` wait, so a verb that has `--wait` gets it only if asked to wait.
        if self.has("timeout") && (!self.has("wait") || value("wait") == Some(&true.into())) {
            line.push(format!("--timeout={timeout}"));
        }
        line.push("--".into());
        line.extend(positionals);
        Ok(line)
    }

    /// Whether the verb goes on as a job when its time is up.
    pub fn is_job(&self) -> bool {
        self.has("timeout") && !self.has("wait")
    }

    fn has(&self, option: &str) -> bool {
        self.verb.get_arguments().any(|arg| arg.get_long() == Some(option))
    }

    /// The arguments that the tool offers. Options such as `--body-file` are left out, since a call
    /// can carry text of any length.
    fn args(&self) -> impl Iterator<Item = &Arg> {
        let is_withheld = |long: &str| WITHHELD.contains(&long) || long.ends_with("-file");
        self.verb
            .get_arguments()
            .filter(move |arg| !arg.is_hide_set() && !arg.get_long().is_some_and(is_withheld))
    }

    /// The required arguments, found by asking clap what an empty call lacks. That includes a text
    /// which is required unless its `--NAME-file` is given.
    fn required(&self) -> Vec<String> {
        let error = self.verb.clone().try_get_matches_from([&self.name]).err();
        let missing = match error.as_ref().and_then(|error| error.get(ContextKind::InvalidArg)) {
            Some(ContextValue::Strings(missing)) => missing.as_slice(),
            _ => &[],
        };
        let bare = |usage: &str| usage.replace(['<', '>', '[', ']', '.'], "");
        self.args()
            .filter(|arg| missing.iter().any(|usage| bare(usage) == bare(&arg.to_string())))
            .map(key)
            .collect()
    }
}

fn key(arg: &Arg) -> String {
    arg.get_long().unwrap_or(arg.get_id().as_str()).replace('-', "_")
}

/// How many values each use of the option takes, if that is more than one.
fn group_size(arg: &Arg) -> Option<usize> {
    arg.get_num_args().map(|range| range.min_values()).filter(|size| *size > 1)
}

fn is_list(arg: &Arg) -> bool {
    matches!(arg.get_action(), ArgAction::Append)
}

fn property(arg: &Arg) -> Value {
    let parsed = arg.get_value_parser().type_id();
    let integers = [TypeId::of::<TaskId>(), TypeId::of::<u8>(), TypeId::of::<u32>()];
    let choices = arg.get_possible_values();
    let choices: Vec<&str> = choices.iter().map(|choice| choice.get_name()).collect();
    let mut schema = if !arg.get_action().takes_values() {
        json!({"type": "boolean"})
    } else if integers.iter().any(|integer| parsed == *integer) {
        json!({"type": "integer"})
    } else if choices.is_empty() {
        json!({"type": "string"})
    } else {
        json!({"type": "string", "enum": choices})
    };
    let help = arg.get_help().map(ToString::to_string).unwrap_or_default();
    // A call has no stdin, so a closing clause such as "; - reads it from stdin" is dropped.
    let mut help = help.split("; - ").next().unwrap_or_default().to_owned();
    if let Some(size) = group_size(arg) {
        schema = json!({"type": "array", "items": schema, "minItems": size, "maxItems": size});
        help += &format!("; each is [{}]", listed(arg.get_value_names().unwrap_or_default()));
    }
    if is_list(arg) {
        schema = json!({"type": "array", "items": schema});
    }
    schema["description"] = help.into();
    schema
}

fn option(arg: &Arg, long: &str, value: &Value) -> Result<Vec<String>> {
    let (key, flag) = (key(arg), format!("--{long}"));
    if !arg.get_action().takes_values() {
        let Some(is_set) = value.as_bool() else {
            refuse!(Usage, "{key:?} is not a boolean", "give true or false");
        };
        return Ok(Vec::from_iter(is_set.then_some(flag)));
    }
    let Some(size) = group_size(arg) else {
        return Ok(words(arg, value)?.iter().map(|word| format!("{flag}={word}")).collect());
    };
    let mut line = Vec::new();
    for group in items(value) {
        if group.as_array().is_none_or(|group| group.len() != size) {
            let names = listed(arg.get_value_names().unwrap_or_default());
            refuse!(Usage, "{key:?} is not a list of lists of {size}", "write it as [[{names}]]");
        }
        line.push(flag.clone());
        line.extend(words(arg, group)?);
    }
    Ok(line)
}

fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice)
}

/// A number may come as a string, and a list of one as its item, since models write both.
fn words(arg: &Arg, value: &Value) -> Result<Vec<String>> {
    let key = key(arg);
    if value.is_array() && !is_list(arg) {
        refuse!(Usage, "{key:?} is a list", "give one value");
    }
    let is_verbatim = arg.is_trailing_var_arg_set() || group_size(arg).is_some();
    let word = |item: &Value| match item {
        Value::String(text) if text == "-" && !is_verbatim => {
            refuse!(Usage, "{key:?} is -, and a call has no stdin", "give the value itself")
        }
        Value::String(text) if text.contains('\0') => {
            refuse!(Usage, "{key:?} holds a NUL character", "leave it out")
        }
        Value::String(text) => Ok(text.clone()),
        Value::Number(_) | Value::Bool(_) => Ok(item.to_string()),
        _ => refuse!(Usage, "{key:?} is neither text nor a number", "follow the tool's schema"),
    };
    items(value).iter().map(word).collect()
}
