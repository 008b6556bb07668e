//! `setup` and `setup --remove`, on files as people keep them.

use crate::{
    assert_has,
    world::{Place, Shift, World},
};
use serde_json::{Value, json};
use std::{
    collections::BTreeMap,
    fs,
    os::unix::fs::{PermissionsExt, symlink},
    path::{Path, PathBuf},
};

const CLIENTS: [&str; 3] = ["claude", "codex", "gemini"];
const HOOKS: &str = "{\n\t\"zebra\": 1.50,\n\t\"hooks\": {\n\t\t\"Stop\": [{\"hooks\": [{\"type\": \"command\", \"command\": \"say done\"}]}],\n\t\t\"PreToolUse\": []\n\t},\n\t\"apple\": \"\\u00e9\"\n}\n";
const OWN: [(&str, &str); 8] = [
    (".claude/settings.local.json", HOOKS),
    (".mcp.json", "{\"mcpServers\":{\"db\":{\"command\":\"db\"}}}"),
    ("CLAUDE.md", "# Rules\n\nBe kind."),
    (".codex/hooks.json", HOOKS),
    (
        ".codex/config.toml",
        "# mine\nmodel = 'o'  # why\n\n[mcp_servers.db]\ncommand = \"db\"\n\n[tui]\n# last\n",
    ),
    ("AGENTS.md", "# Agents\n"),
    (".gemini/settings.json", "{\n  // mine\n  \"theme\": \"dark\"\n}\n"),
    ("GEMINI.md", ""),
];

/// Every folder, link and file below, with its mode; of `.git`, only the excludes.
fn snapshot(dir: &Path) -> BTreeMap<PathBuf, (u32, String)> {
    let mut found = BTreeMap::new();
    for path in fs::read_dir(dir).unwrap().map(|entry| entry.unwrap().path()) {
        let mode = path.symlink_metadata().unwrap().permissions().mode();
        let file = if path.ends_with(".git") { path.join("info/exclude") } else { path };
        found.insert(file.clone(), (mode, fs::read_to_string(&file).unwrap_or_default()));
        if file.is_dir() {
            found.extend(snapshot(&file));
        }
    }
    found
}

fn set_up(owner: &Place, options: &[&str]) {
    for client in CLIENTS {
        owner.ok(&[&["setup", client], options].concat());
    }
}

fn json_in(place: &Place, path: &str) -> Value {
    serde_json::from_str(&place.read(path)).unwrap()
}

#[test]
fn setup_twice_and_remove_leave_every_byte_as_it_was() {
    let forms: [fn(&str) -> String; 3] =
        [str::to_owned, |text| text.replace('\n', "\r\n"), |text| format!("\u{feff}{text}")];
    for form in forms.map(Some).into_iter().chain([None]) {
        let (world, owner) = World::board();
        owner.join("one", "executor");
        if let Some(form) = form {
            OWN.iter().for_each(|(path, text)| owner.write(path, form(text)));
            fs::set_permissions(owner.dir.join(".mcp.json"), PermissionsExt::from_mode(0o600))
                .unwrap();
        }
        let before = snapshot(&world.path(""));
        set_up(&owner, &[]);
        let once = snapshot(&world.path(""));
        for (path, own) in OWN {
            let (text, own) = (owner.read(path), form.map(|form| form(own)).unwrap_or_default());
            assert_has!(text.clone(), "artel");
            let mut merged = text.chars();
            assert!(own.chars().all(|c| merged.any(|kept| kept == c)), "{own}\nis not in\n{text}");
            assert!(!own.contains('\r') || !text.replace("\r\n", "").contains('\n'), "{text:?}");
        }
        set_up(&owner, &[]);
        assert_eq!(snapshot(&world.path("")), once);
        set_up(&owner, &["--remove"]);
        assert_eq!(snapshot(&world.path("")), before);
    }
}

#[test]
fn after_the_users_own_edits_remove_takes_out_only_ours() {
    let (_world, owner) = World::board();
    OWN.iter().for_each(|(path, text)| owner.write(path, text));
    set_up(&owner, &[]);
    let edit = |text: String| {
        let renamed = text.replace("\"db\"", "\"pg\"").replace("dark", "light");
        renamed
            .replace("say done", "say so")
            .replace("# Rules", "# Ours")
            .replace("# Agents", "# A")
    };
    for (path, _) in OWN {
        owner.write(path, edit(owner.read(path)).replace("60000", "9"));
    }
    owner.ok(&["setup", "gemini"]);
    set_up(&owner, &["--remove"]);
    for (path, own) in OWN {
        let squeezed = |text: String| text.split_whitespace().collect::<String>();
        assert_eq!(squeezed(owner.read(path)), squeezed(edit(own.into())), "{path}");
    }
}

#[test]
fn a_handler_that_the_user_put_beside_ours_stays() {
    let (_world, owner) = World::board();
    owner.ok(&["setup", "codex"]);
    let (mut file, theirs) = (json_in(&owner, ".codex/hooks.json"), json!({"command": "say done"}));
    let stop = file["hooks"]["Stop"][0]["hooks"].as_array_mut().unwrap();
    assert_eq!(stop[0]["timeout"], 12 * 3600 + 60);
    stop.push(theirs.clone());
    owner.write(".codex/hooks.json", file.to_string());
    owner.ok(&["setup", "codex", "--remove"]);
    assert_eq!(
        json_in(&owner, ".codex/hooks.json"),
        json!({"hooks": {"Stop": [{"hooks": [theirs]}]}})
    );
}

#[test]
fn a_linked_instruction_file_stays_a_link_and_serves_both_clients() {
    let (_world, owner) = World::board();
    owner.write("AGENTS.md", "# Agents\n");
    symlink("AGENTS.md", owner.dir.join("CLAUDE.md")).unwrap();
    set_up(&owner, &[]);
    assert_eq!(owner.read("AGENTS.md").matches("git-artel: begin").count(), 1);
    owner.ok(&["setup", "claude", "--remove"]);
    assert_has!(owner.read("AGENTS.md"), "git artel join");
    owner.ok(&["setup", "codex", "--remove"]);
    assert!(owner.dir.join("CLAUDE.md").is_symlink());
    assert_eq!(owner.read("CLAUDE.md"), "# Agents\n");
}

#[test]
fn a_file_that_cannot_be_merged_stops_setup_before_any_change() {
    let (_world, owner) = World::board();
    for (client, path, text, cause) in [
        ("claude", ".mcp.json", "{\n\"a\": 1,\n}", "line 2"),
        ("claude", ".mcp.json", "{\"mcpServers\": []}", "mcpServers.artel"),
        ("codex", ".codex/config.toml", "a = ", "line 1"),
        ("gemini", "GEMINI.md", "<!-- git-artel: begin -->\nmine\n", "git-artel: end"),
    ] {
        owner.write(path, text);
        let before = snapshot(&owner.dir);
        assert_has!(owner.exits(2, &["setup", client]), path, cause);
        assert_eq!(snapshot(&owner.dir), before);
    }
}

#[test]
fn every_tree_gets_its_files_and_none_turns_dirty() {
    let (world, owner) = World::board();
    let early = owner.join("early", "executor");
    set_up(&owner, &[]);
    let shift = Shift::on(world, owner);
    for tree in [&early, &shift.one] {
        assert_eq!(json_in(tree, ".mcp.json")["mcpServers"]["artel"]["args"], json!(["mcp"]));
        assert_has!(tree.read(".claude/settings.local.json"), "git-artel hook claude");
        assert_has!(tree.read(".gemini/settings.json"), "git-artel hook gemini");
        assert_has!(tree.read(".codex/config.toml"), "[mcp_servers.artel]");
        assert_eq!(tree.git(&["status", "--porcelain"]), "");
    }
    shift.merged(&shift.one, "greet");
    assert_eq!(early.json(&["leave"])["kept"], Value::Null);
    shift.one.refuses(5, &["setup", "claude", "--remove"], "only the owner");
}

#[test]
fn a_tracked_file_is_left_alone_in_a_sessions_tree_and_arrives_by_a_commit() {
    let (_world, owner) = World::board();
    owner.commit(&[(".gemini/settings.json", "{}\n")]);
    let one = owner.join("one", "executor");
    assert_has!(owner.exits(0, &["setup", "gemini"]), "commit .gemini/settings.json");
    owner.ok(&["setup", "claude"]);
    assert_eq!(one.git(&["status", "--porcelain"]), "");
    assert_has!(owner.exits(6, &["doctor", "--quick"]), "gemini finds none in");

    // The tree's own ignored copy must make way for the one that is now tracked.
    owner.git(&["add", "--force", ".mcp.json"]);
    owner.commit(&[]);
    owner.add(&["Greet"]);
    one.ok(&["claim"]);
    assert_has!(one.read(".gemini/settings.json"), "git-artel hook gemini");
    set_up(&owner, &["--remove"]);
    assert_eq!(one.git(&["status", "--porcelain", "--ignored"]), "");
}

#[test]
fn the_installed_command_blocks_nothing_once_the_tool_is_gone() {
    let (_world, owner) = World::board();
    owner.ok(&["setup", "gemini"]);
    let hooks = &json_in(&owner, ".gemini/settings.json")["hooks"];
    assert_eq!(hooks["AfterAgent"][0]["hooks"][0]["timeout"], (12 * 3600 + 60) * 1000);
    let command = hooks["BeforeTool"][0]["hooks"][0]["command"].as_str().unwrap();
    let output = owner.with_env("PATH", "/none").command("/bin/sh", &["-c", command]).output();
    assert!(output.unwrap().status.success());
}
