//! A clustering puts each candidate in one group, and adds no judgement and no idea.

use super::*;

const ALL: &str = "(candidate-1, candidate-2, candidate-3)";

fn read(text: &str) -> Vec<Group> {
    groups(text).unwrap_or_else(|error| panic!("{error}\n{text}"))
}

#[test]
fn groups_are_read_from_headings_lists_or_sentences() {
    for text in [
        "## Best-effort background work: candidates 1 and 3\nNo winner is implied.\n## Last writer wins: Candidate 2",
        "# Groups of candidate-1, candidate-2, candidate-3\n## Later\n### candidate-1\n### candidate-3\n## Now\n### candidate-2",
        "**Later**\nCandidates: candidate-1, candidate-3\ncandidate-2 waits instead.\n\n**Now**\nIt holds candidate-2.",
        "**Later (candidates 1, 3)**\n\n**Shared: they wait**\n\n**Now (candidate-2)**",
        "Group 1: later (candidate-1, candidate-3)\n\nGroup 2: now (candidate-2)",
        "```\n# Clusters\n# Later (candidate-3, candidate-1)\n## Differences\nA process.\n# Now (candidate-2)\n```",
        "Here are the groups:\n```\n## Later (candidates 1, 3)\n## Now (candidate-2)\n```",
        "## Later (candidates 1, 3)\n## Differences\nA process.\n## Now (candidate-2)",
        "## Mechanism: later (candidate-1, candidate-3)\n## Hybrid (candidate-2)",
        "## Mechanism: later\ncandidates 1, 3\n## Mechanism: now\ncandidate-2",
        "## Cơ chế chạy nền\n- candidate-1\n- candidate-3\n## Mechanism 2\n- candidate-2",
    ] {
        let members = Vec::from_iter(read(text).into_iter().map(|group| group.candidates));
        assert_eq!(members, [&[1, 3][..], &[2]], "{text}");
    }
}

#[test]
fn a_single_group_is_told_from_a_title_above_it_and_from_its_own_parts() {
    for (text, name) in [
        (format!("# Clusters\n## Later {ALL}"), "Later"),
        (format!("## Later {ALL}\n**What differs**\nLittle."), "Later"),
        ("## Group 1\n### candidate-1\n### candidate-2\n### candidate-3".into(), "Group 1"),
    ] {
        assert_eq!(Vec::from_iter(read(&text).iter().map(Group::name)), [name], "{text}");
    }
}

#[test]
fn a_group_keeps_its_own_notes_and_is_named_without_its_members() {
    let groups = read("## Later: candidates 1 and 3\n- a\n- b\n## Now (SQL) - candidate-2\n- c");
    assert_eq!(Vec::from_iter(groups.iter().map(Group::name)), ["Later", "Now (SQL)"]);
    assert_eq!([&groups[0].notes[..], &groups[1].notes], [&["a", "b"][..], &["c"]]);
}

#[test]
fn a_group_is_meant_by_its_name_its_tag_its_place_or_words_that_fit_no_other() {
    let groups = read(
        "# Queue (candidate-1)\n# Queue and timer (candidate-3)\n# Group B: inline (candidate-2)",
    );
    for (text, number) in [
        ("the queue of candidate-2", Some(2)),
        ("QUEUE", Some(1)),
        ("Group B, the simple one", Some(2)),
        ("group 2", Some(3)),
        ("timer", Some(3)),
        ("the queue option", Some(1)),
        ("a queue and timer too", None),
        ("time", None),
    ] {
        assert_eq!(clustering::resolve(text, &groups), number.map(|it| vec![it]), "{text}");
    }
}

#[test]
fn a_clustering_has_no_winner_no_new_idea_no_signature_and_each_candidate_once() {
    for (more, fault) in [
        ("## Winner: candidate-2", "line 7: “Winner: candidate-2” names a winner"),
        ("## Ranking", "has a fault:\nline 7: “Ranking” names a winner"),
        ("- Hybrid: a timer with a worker.", "a new idea"),
        ("- Author: Dee", "this signs the file"),
        ("## Stream from the browser\nNo upload.", "names no candidate"),
        ("## Streaming (candidate-4)", "no candidate-4"),
        ("## Timers (candidate-3)", "line 7: candidate-3 is in the group at line 1 too"),
    ] {
        faulted(groups(&(fixture("en/clustering") + more)), &[fault]);
    }
    faulted(groups("## A (candidate-1)\n## B (candidate-2)"), &["candidate-3 is in no group"]);
}

#[test]
fn a_note_is_not_refused_for_its_words() {
    let note = "- The winner of the lock imports, and small files can be combined.";
    assert_eq!(read(&(fixture("en/clustering") + note))[1].notes.last().unwrap(), &note[2..]);
}
