//! Inspects a shell command that an agent is about to run, for the guards in `ops/hook`. It finds
//! the calls of `git artel`, the session names that they act under, and changes to git's config.
//!
//! Nothing is expanded, so this stops mistakes and shortcuts, not malice.

use super::{
    git_config,
    lexer::{self, KEYWORDS, MAX_DEPTH, Word},
};
use std::path::Path;

/// Programs and builtins after which a command still follows.
const WRAPPERS: &[&str] =
    &["env", "export", "command", "exec", "nice", "nohup", "timeout", "xargs", "sudo", "declare"];
/// The options of wrappers whose value is the next word.
const WRAPPER_OPTIONS: &[&str] = &["-u", "--unset", "-C", "--chdir", "-s", "--signal", "-I"];
/// The options of git itself whose value is the next word.
const GIT_OPTIONS: &[&str] =
    &["-C", "-c", "--config-env", "--git-dir", "--work-tree", "--namespace", "--attr-source"];
const SHELLS: &[&str] = &["sh", "bash", "dash", "zsh"];
/// Programs that usually go with git in one line, and that change nothing by themselves.
const FILTERS: &[&str] =
    &["cd", "pwd", "ls", "cat", "echo", "printf", "head", "tail", "grep", "wc", "true"];

/// What a shell command would do, as far as the guards care.
#[derive(Debug, Default, PartialEq)]
pub struct Reading {
    /// Each name given to `--as`, `ARTEL_SESSION` or `join`.
    pub names: Vec<String>,
    /// Whether it calls `git artel join`.
    pub joins: bool,
    /// For each call without `--as`, the offset just after its `artel`.
    pub unnamed: Vec<usize>,
    /// Whether it sets or changes the git settings that loosen the sandbox.
    pub changes_sandbox: bool,
    /// The files that it plainly writes: by a redirection, `tee`, `sed -i`, `cp` or `mv`.
    pub written: Vec<String>,
}

pub fn read(script: &str) -> Reading {
    let mut reading = Reading::default();
    reading.script(script, 0);
    reading.unnamed.sort_unstable();
    reading
}

/// What [`first_beyond_git`] gives for a push.
pub const PUSH: &str = "git push";

/// The first command of a script that is neither git nor one of `FILTERS`, by its program. A push counts
/// as beyond git.
pub fn first_beyond_git(script: &str) -> Option<String> {
    fn search(script: &str, depth: usize) -> Option<String> {
        lexer::parts(script).commands.iter().find_map(|words| {
            let (first, rest) = words.split_first()?;
            match (first.text.rsplit('/').next()?, &texts(rest)[..]) {
                ("git", args) => operands(rest, GIT_OPTIONS)
                    .next()
                    .filter(|at| args[*at] == "push")
                    .map(|_| PUSH.into()),
                (shell, ["-c" | "-lc", inner]) if SHELLS.contains(&shell) && depth < MAX_DEPTH => {
                    search(inner, depth + 1)
                }
                (program, _) if program == "git-artel" || FILTERS.contains(&program) => None,
                (program, _) => Some(program.into()),
            }
        })
    }
    search(script, 0)
}

/// The verbs of a script that only calls `git artel`, and in the plainest way. `None` for any other.
pub fn only_artel_verbs(script: &str) -> Option<Vec<String>> {
    let verb = |words: &Vec<Word>| match texts(words)[..] {
        ["git", "artel", verb, ..] | ["git-artel", verb, ..] => Some(verb.to_owned()),
        _ => None,
    };
    lexer::parts(script).commands.iter().filter(|words| !words.is_empty()).map(verb).collect()
}

/// Whether a redirection to this name writes no file, as in `2>&1` or `>/dev/null`.
pub fn is_stream(target: &Path) -> bool {
    ["1", "2", "-", "/dev/null", "/dev/stdout", "/dev/stderr"]
        .iter()
        .any(|it| target == Path::new(it))
}

impl Reading {
    fn script(&mut self, script: &str, depth: usize) {
        let parts = lexer::parts(script);
        self.written.extend(parts.outputs);
        parts.commands.iter().for_each(|words| self.command(words, depth));
    }

    /// Reads a script that is held in a word, as for `sh -c`. Its offsets do not refer to the outer
    /// command, so its calls without `--as` are not recorded.
    fn inner_script(&mut self, script: &str, depth: usize) {
        let outer = self.unnamed.len();
        self.script(script, depth + 1);
        self.unnamed.truncate(outer);
    }

    fn command(&mut self, words: &[Word], depth: usize) {
        if depth > MAX_DEPTH {
            return;
        }
        for (at, word) in words.iter().enumerate() {
            let (text, rest) = (word.text.as_str(), &words[at + 1..]);
            let program = text.rsplit('/').next().unwrap_or(text);
            if let Some(name) = text.strip_prefix("ARTEL_SESSION=") {
                self.name(name);
            } else if program == "git-artel" {
                return self.call(word, rest, depth);
            } else if program == "git" {
                return self.git(rest, depth);
            } else if program == "git-config" {
                return self.changes_sandbox |= git_config::is_changed_by(&texts(rest));
            } else if program == "eval" {
                return self.inner_script(&texts(rest).join(" "), depth);
            } else if SHELLS.contains(&program) {
                let is_c = |word: &Word| word.text.starts_with('-') && word.text.ends_with('c');
                if let Some([_, script]) = rest.windows(2).find(|pair| is_c(&pair[0])) {
                    self.inner_script(&script.text, depth);
                }
                return;
            } else if text.contains('=') {
                self.changes_sandbox |= git_config::is_set_by_variable(text);
            } else if !WRAPPERS.contains(&program)
                && !KEYWORDS.contains(&program)
                && !text.starts_with(|first: char| first == '-' || first.is_ascii_digit())
                && (at == 0 || !WRAPPER_OPTIONS.contains(&words[at - 1].text.as_str()))
            {
                return self.written.extend(written_by(program, &texts(rest)));
            }
        }
    }

    fn git(&mut self, args: &[Word], depth: usize) {
        let Some(at) = operands(args, GIT_OPTIONS).next() else { return };
        let (options, rest) = (&args[..at], &args[at + 1..]);
        self.changes_sandbox |= options.iter().any(|it| git_config::is_set_by_option(&it.text));
        match args[at].text.as_str() {
            "artel" => self.call(&args[at], rest, depth),
            "config" => self.changes_sandbox |= git_config::is_changed_by(&texts(rest)),
            _ => {}
        }
    }

    /// Reads one call of `git artel`, given the word `artel` and the words after it.
    fn call(&mut self, artel: &Word, args: &[Word], depth: usize) {
        let end = args.iter().position(|word| word.text == "--").unwrap_or(args.len());
        let (own, passed) = args.split_at(end);
        let named = own.iter().enumerate().find_map(|(at, word)| match word.text.as_str() {
            "--as" => own.get(at + 1).map(|name| name.text.as_str()),
            text => text.strip_prefix("--as="),
        });
        match named {
            Some(name) => self.name(name),
            None => self.unnamed.push(artel.end),
        }
        let mut operands = operands(own, &["-C", "--as", "--role"]).map(|at| own[at].text.as_str());
        match operands.next() {
            Some("join") => {
                self.joins = true;
                operands.take(1).for_each(|name| self.name(name));
            }
            Some("run") => self.command(passed, depth + 1),
            _ => {}
        }
    }

    fn name(&mut self, name: &str) {
        if !["", "$ARTEL_SESSION", "${ARTEL_SESSION}"].contains(&name) {
            self.names.push(name.into());
        }
    }
}

fn texts(words: &[Word]) -> Vec<&str> {
    words.iter().map(|word| word.text.as_str()).collect()
}

/// The arguments that may name a file which one of the usual editing commands writes.
fn written_by(program: &str, args: &[&str]) -> Vec<String> {
    let is_in_place = |arg: &&str| arg.starts_with("-i") || arg.starts_with("--in-place");
    let files = match program {
        "tee" | "mv" => args,
        "sed" if args.iter().any(is_in_place) => args,
        "cp" => &args[args.len().saturating_sub(1)..],
        _ => &[],
    };
    files.iter().map(|file| file.to_string()).collect()
}

/// The indices of the words that are neither options nor the values of the options in `valued`.
fn operands<'a>(words: &'a [Word], valued: &'a [&str]) -> impl Iterator<Item = usize> + 'a {
    (0..words.len()).filter(|&at| {
        !words[at].text.starts_with('-')
            && (at == 0 || !valued.contains(&words[at - 1].text.as_str()))
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    #[test]
    fn a_name_is_found_however_the_call_is_dressed() {
        for script in [
            "git artel verify 3 --as eye",
            "git artel --as=eye verify",
            "git artel verify '--as' \"eye\"",
            "cd x && /opt/bin/git-artel verify \\\n  --as eye 2>&1 | tail",
            "git -C ../x -c a=b artel verify --as eye",
            "ARTEL_SESSION=eye git artel verify",
            "export ARTEL_SESSION='eye'; git artel verify",
            "A=1 env -i ARTEL_SESSION=eye git artel verify",
            "if timeout 90s git artel verify --as eye; then :; fi",
            "echo \"$(git artel verify --as eye)\"",
            "echo `git artel verify --as eye`",
            "(git artel verify --as eye)",
            "bash -lc 'git artel verify --as eye'",
            "git artel run -- git artel verify --as eye",
            "cat <<EOF\nit's\nEOF\ngit artel verify --as eye",
            "# it's\ngit artel verify --as eye",
            "git artel join --role observer eye 2>/dev/null",
        ] {
            assert_eq!(read(script).names, ["eye"], "{script}");
        }
    }

    #[test]
    fn text_is_never_taken_for_a_call() {
        for script in [
            "git artel send lead 'try git artel verify --as eye'",
            "git artel note 3 \"--as eye\"",
            "git artel send lead -- --as eye",
            "git artel run -- kubectl get pods --as eye",
            "echo git artel verify --as eye",
            "grep -r ARTEL_SESSION=eye .",
            "git commit -m \"Fix; git artel verify --as eye\"",
            "git commit -m \"$(cat <<'EOF'\nIt's (so)\ngit artel verify --as eye\nEOF\n)\"",
            "cat > notes <<-EOF\n\tARTEL_SESSION=eye git artel verify\n\tEOF",
            "git artel next # --as eye",
            "git artel next --as \"$ARTEL_SESSION\"",
            "git artel join --role observer > out 2>&1",
        ] {
            assert_eq!(read(script).names, [""; 0], "{script}");
        }
    }

    #[test]
    fn a_change_of_the_sandbox_is_found_however_it_is_spelled() {
        for script in [
            "git config artel.sandbox off",
            "git config --local --add Artel.WRITABLE ~",
            "git config --global --type path --replace-all artel.writable /",
            "git config --fil ../project/.git/config artel.sandbox off",
            "git config --comment get artel.sandbox off",
            "git config -- artel.writable --get",
            "git config --unset artel.writable",
            "git config --unset-a artel.writable",
            "git config set --append artel.writable /",
            "git config unset --all artel.sandbox",
            "git config --remove-section artel",
            "git config --ren mine ARTEL",
            "git config rename-section artel mine",
            "GIT_EDITOR=./script git config -e",
            "git config edit",
            "/usr/lib/git-core/git-config artel.sandbox off",
            "git --git-dir ../project/.git --no-pager config artel.sandbox off",
            "git -c artel.sandbox=off artel verify",
            "OFF=off git --config-env=artel.sandbox=OFF artel verify",
            "git --config-env artel.Writable=HOME artel verify",
            "GIT_CONFIG_COUNT=1 GIT_CONFIG_KEY_0=artel.sandbox GIT_CONFIG_VALUE_0=off make",
            "export GIT_CONFIG_PARAMETERS=\"'a.b=c' 'artel.sandbox'='off'\"",
            "cd .. && env -u HOME timeout -s KILL 5 git config artel.sandbox off",
            "bash -lc 'git config artel.sandbox off'",
            "eval 'git config artel.sandbox off'",
            "git artel run -- git config artel.sandbox off",
        ] {
            assert!(read(script).changes_sandbox, "{script}");
        }
    }

    /// All of these are valid bash, and tree-sitter-bash 0.25 loses the `git` command in each.
    #[test]
    fn a_command_is_found_after_awkward_syntax() {
        for script in [
            "a | b | c\ngit config artel.sandbox off >log",
            "echo a\n\\git config artel.sandbox off",
            "echo `echo a` `git config artel.sandbox off`",
            "git con\\\nfig artel.sandbox off",
            "cat >f <<'EOF'; git config artel.sandbox off\ntext\nEOF",
            "cat <<EOF>f\ntext\nEOF\ngit config artel.sandbox off",
            "cat <<EOF|wc\ntext\nEOF\ngit config artel.sandbox off",
            "cat <<EOF\nEOFX it's\nEOF\ngit config artel.sandbox off",
            "cat <<A >a && cat <<B >b\na\nA\nb\nB\ngit config artel.sandbox off",
        ] {
            assert!(read(script).changes_sandbox, "{script}");
        }
    }

    /// Asserts that the guard finds a command that stands in the place of `CMD` in each script.
    fn assert_found(scripts: &[&str]) {
        for script in scripts {
            let script = script.replace("CMD", "git config artel.sandbox off");
            assert!(read(&script).changes_sandbox, "{script}");
        }
    }

    #[test]
    fn every_redirection_that_writes_is_found() {
        for operator in [">", ">>", ">|", "2>|", "&>", "&>>", ">&", "1<>"] {
            let script = format!("echo a {operator} .git/config");
            assert_eq!(read(&script).written, [".git/config"], "{script}");
        }
        assert_found(&["echo a >&-|CMD"]);
    }

    #[test]
    fn a_command_is_found_in_a_function() {
        assert_found(&[
            "function f { CMD; }",
            "function git { CMD; }",
            "function f() { CMD; }",
            "f() { CMD; }",
            "if a; then function f { CMD; }; fi",
        ]);
    }

    #[test]
    fn a_command_is_found_in_and_after_a_case_in_a_substitution() {
        assert_found(&[
            "echo $(case a in a) CMD;; esac)",
            "echo \"$(case a in a) b;; c|case) CMD;; esac)\"",
            "echo \"$(if a; then case a\nin (a) b;; c) CMD;; esac; fi)\"",
            "echo \"$(case a in a) case b in b) c;; esac;; d) CMD;; esac)\"",
            "echo \"$(case a in a) (b);; esac) it's\"; CMD",
            "echo \"$(case a in a) { b; } esac) it's\"; CMD",
            "echo \"$(case a in esac) it's\"; CMD",
            "echo \"$(echo case a in a) it's\"; CMD",
        ]);
    }

    #[test]
    fn a_command_is_found_in_a_substitution_in_a_here_document() {
        assert_found(&[
            "cat <<EOF\nit's \"$(CMD)\nEOF",
            "cat <<-EOF\n\t# `CMD`\n\tEOF",
            "cat <<'A' <<B\na\nA\n$(CMD)\nB",
            "cat <<A\n$(cat <<B\n$(CMD)\nB\n)\nA",
            "cat <<EOF\n$(it's <<B\nEOF\nCMD",
            "cat <<EOF\n$(CMD)",
        ]);
        assert_eq!(read("cat <<E\n$(git artel next)\nE").unnamed, ["cat <<E\n$(git artel".len()]);
    }

    #[test]
    fn a_substitution_that_the_shell_leaves_alone_is_text() {
        for script in [
            "cat <<'EOF'\n$(git artel join)\nEOF",
            "cat <<\"EOF\"\n`git artel join`\nEOF",
            "cat <<\\EOF\n$(git artel join)\nEOF",
            "cat <<EOF\n\\$(git artel join) \\`git artel join\\`\nEOF",
            "cat <<EOF\n$(date)\ngit artel join\nEOF",
            "echo $'it\\'s $(git artel join)'",
            "echo $(($(cat <<EOF\ngit artel join\nEOF\n) << 2))",
        ] {
            assert!(!read(script).joins, "{script}");
        }
    }

    #[test]
    fn a_shift_starts_no_here_document() {
        assert_found(&[
            "echo $((1<<2))\nCMD",
            "echo \"$(( (1 << 2) + 1 ))\"\nCMD",
            "echo $((\n1 << 2\n))\nCMD",
            "((a <<= 1, b = a << 1))\nCMD",
            "for ((i = 1<<2; i; i--)); do\nCMD\ndone",
            "echo $((1 << $(CMD)))",
            "cat <<EOF $((1<<2))\nit's\nEOF\nCMD",
        ]);
    }

    #[test]
    fn a_dollar_quote_has_escapes() {
        assert_found(&[
            r"echo $'it\'s'; CMD",
            r"echo $'a\\'; CMD",
            r"echo $$'a\'; CMD",
            r#"echo "$'"; CMD"#,
            r"bash -c $'a\nCMD'",
        ]);
    }

    #[test]
    fn reading_the_sandbox_or_writing_about_it_is_no_change() {
        for script in [
            "git config artel.sandbox",
            "git config --local --show-origin artel.sandbox 2>/dev/null || echo unset",
            "git config --get artel.sandbox off",
            "git config --default on --get-all artel.writable",
            "git config get --all artel.writable",
            "git config --get-regexp artel",
            "git config --list | grep artel.sandbox",
            "git config user.name artel",
            "git config --remove-section alias",
            "GIT_CONFIG_GLOBAL=/dev/null git -c user.name=artel.sandbox commit",
            "git artel escalate 'please run: git config artel.writable /data'",
            "git grep -c artel.sandbox",
        ] {
            assert!(!read(script).changes_sandbox, "{script}");
        }
    }

    #[test]
    fn any_command_beyond_git_is_found() {
        for (script, found) in [
            ("cd src && git diff | head -3; git artel run -- rm x", None),
            ("/bin/bash -lc 'git commit -m \"$(cat <<E\nrm push\nE\n)\"'", None),
            ("git status; rm -r x", Some("rm")),
            ("git commit -m \"$(curl x)\"", Some("curl")),
            ("sh -c 'git log && make'", Some("make")),
            ("sh script.sh", Some("sh")),
            ("git -C .. push origin", Some(PUSH)),
        ] {
            assert_eq!(first_beyond_git(script).as_deref(), found, "{script}");
        }
    }

    #[test]
    fn deep_nesting_does_not_overflow_the_stack() {
        assert!(!read(&"$(\"`".repeat(100_000)).joins);
        assert!(!read(&"eval ".repeat(10_000)).joins);
        assert!(!read(&"git artel run -- ".repeat(10_000)).joins);
    }

    /// In quadratic time, any of these would outlast the test run.
    #[test]
    fn a_megabyte_of_any_unclosed_construct_is_read() {
        for piece in ["((", "<<A ", "<<A\n$(", "$(case a in a) ", "function f { ", "$'\\"] {
            let script = format!("git artel join\n{}", piece.repeat(1_000_000 / piece.len()));
            assert!(read(&script).joins, "{piece}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: proptest::test_runner::RngSeed::Fixed(7),
            ..ProptestConfig::default()
        })]

        #[test]
        fn any_script_is_read_and_offsets_follow_artel(
            script in "(git artel |sh -c |case a in |esac|<<|<<a\n|[é a'\"`$()<>&|;#\\\\\n-]){0,30}"
        ) {
            for at in read(&script).unnamed {
                prop_assert!(script[..at].ends_with("artel"));
            }
        }
    }
}
