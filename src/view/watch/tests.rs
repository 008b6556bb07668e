//! These tests draw the screen of `git artel watch` into a buffer, and check its cells.

use super::screen::{Colours, Opened, Pane, Screen};
use crate::{
    board::{
        card::{Card, State},
        crew::Role,
        evidence::{BreakKind, Outcome, Trial},
        ids::{BreakId, TaskId},
        span::Span,
    },
    ops::{
        read::Shown,
        report::{NeedsOwner, Parked},
        status::Session,
        target::{Standing, Target},
        task::{Detail, Task},
        watch::Dashboard,
    },
};
use ratatui::{Terminal, backend::TestBackend, crossterm::event::KeyCode, style::Color};

fn board(titles: &[&str]) -> Dashboard {
    let task = |(id, title): (u32, &&str)| {
        Task::from(&Card { state: State::Claimed, ..Card::new(TaskId(id), title.to_string()) })
    };
    let session = |name: &str, silence| Session {
        name: name.parse().unwrap(),
        role: Role::Executor,
        silent_for: Some(silence),
        task: Some(TaskId(1)),
    };
    let target = Target {
        branch: "main".into(),
        tip: None,
        landed: None,
        standing: Standing::Current,
        rewound_on: None,
        blocked_by: None,
        unpushed: false,
        not_pushed: None,
        base: None,
        replaces_landed: false,
        owner_tips: Vec::new(),
    };
    let parked = vec![Parked {
        task: TaskId(99),
        undone: false,
        shelved: false,
        title: "Deploy".into(),
        reason: None,
    }];
    Dashboard {
        tip: None,
        goal: None,
        tasks: (1..).zip(titles).map(task).collect(),
        journal: Vec::new(),
        counts: [(State::Claimed, titles.len() as u32)].into(),
        coordinator: None,
        ring: vec![session("awake", 40), session("観察者", 25 * 60)],
        stale_after: Span::minutes(20),
        needs: NeedsOwner {
            target,
            budget: None,
            resuming: Vec::new(),
            failing: Vec::new(),
            stuck: Vec::new(),
            on_board: Default::default(),
            mail: Default::default(),
            parked,
            parked_omitted: 0,
        },
        spend: Default::default(),
        age: None,
    }
}

fn card_with_a_survivor(board: &Dashboard, body: String) -> Shown {
    let detail = Detail {
        held_by: Vec::new(),
        task: board.tasks[0].clone(),
        body,
        check: None,
        judged_by: None,
        numbers: Default::default(),
        guards: None,
        registries: Vec::new(),
        reason: None,
        remarks: Vec::new(),
        waivers: Vec::new(),
        caught: Vec::new(),
        survivors: vec![Trial {
            run_by: Vec::new(),
            off_task: false,
            id: BreakId("b1".into()),
            kind: BreakKind::Mutant,
            file: "src/card.rs".into(),
            line: 20,
            outcome: Outcome::Survived,
            what: "delete the call".into(),
            patch: "-misses.clear();\n".into(),
            run: None,
        }],
        landed: None,
        saved_files: Vec::new(),
    };
    Shown { detail, wait: None, questions: Vec::new() }
}

fn drawn(
    screen: &mut Screen,
    size: (u16, u16),
    board: &Dashboard,
    opened: Option<&Opened>,
) -> TestBackend {
    let mut terminal = Terminal::new(TestBackend::new(size.0, size.1)).unwrap();
    terminal.draw(|frame| screen.draw(frame, board, opened)).unwrap();
    terminal.backend().clone()
}

#[test]
fn wide_and_steering_characters_stay_inside_their_pane() {
    let board = board(&[&"転送".repeat(40), "a\x1b[2Jb\nc"]);
    let backend = drawn(&mut Screen::new(Colours::On), (80, 24), &board, None);
    let text = backend.to_string();
    for part in ["main: 2 claimed", "task 99 is parked: Deploy", "転…", r"a\u{1b}[2Jb\nc", "!25m"]
    {
        assert!(text.contains(part), "no {part} in\n{text}");
    }
    assert!(!text.contains("!40s"), "{text}");
    assert_eq!([46, 47].map(|x| backend.buffer()[(x, 4)].symbol()), ["a", "w"], "{text}");
}

#[test]
fn without_colour_no_cell_has_any() {
    let is_coloured = |colours| {
        let backend = drawn(&mut Screen::new(colours), (80, 24), &board(&["a"]), None);
        backend
            .buffer()
            .content
            .iter()
            .any(|cell| (cell.fg, cell.bg) != (Color::Reset, Color::Reset))
    };
    assert_eq!([Colours::On, Colours::Off].map(is_coloured), [true, false]);
}

#[test]
fn the_choice_follows_its_task_and_is_always_in_sight() {
    let (mut board, mut screen) = (board(&["task"; 50]), Screen::new(Colours::On));
    screen.press(KeyCode::End, &board);
    screen.press(KeyCode::Up, &board);
    assert!(drawn(&mut screen, (80, 24), &board, None).to_string().contains("49 claimed"));
    board.tasks.reverse();
    screen.press(KeyCode::Enter, &board);
    assert_eq!(screen.opened(), Some((TaskId(49), Pane::Card)));
    screen.press(KeyCode::Char('d'), &board);
    assert_eq!(screen.opened(), Some((TaskId(49), Pane::Diff)));
    screen.press(KeyCode::Esc, &board);
    assert_eq!(screen.opened(), None);
}

#[test]
fn a_long_card_scrolls_to_its_survivors_and_no_size_is_too_small() {
    let (board, mut screen) = (board(&["転送"]), Screen::new(Colours::On));
    let card = Opened::Card(card_with_a_survivor(&board, "転送 word ".repeat(400)).into());
    let shows_it = |screen: &mut Screen| {
        drawn(screen, (80, 24), &board, Some(&card)).to_string().contains("-misses.clear();")
    };
    screen.press(KeyCode::Enter, &board);
    assert!(!shows_it(&mut screen));
    screen.press(KeyCode::End, &board);
    assert!(shows_it(&mut screen));
    for size in [(0, 0), (1, 1), (1, 5), (10, 3), (36, 8)] {
        drawn(&mut screen, size, &board, Some(&card));
        drawn(&mut screen, size, &board, None);
    }
}

#[test]
fn a_survivor_and_its_diff_are_red_and_a_list_in_the_body_is_not() {
    let board = board(&["a"]);
    let card = Opened::Card(card_with_a_survivor(&board, "- first\n+ second".into()).into());
    let backend = drawn(&mut Screen::new(Colours::On), (80, 24), &board, Some(&card));
    let colour_of = |text| {
        let row = backend.to_string().lines().position(|line| line.contains(text)).unwrap();
        backend.buffer()[(4, row as u16)].fg
    };
    assert_eq!(["survived b1", "-misses.clear();"].map(colour_of), [Color::Red; 2]);
    assert_eq!(["- first", "+ second"].map(colour_of), [Color::Reset; 2]);
}
