//! Draws the screen of `git artel watch`, and keeps its selection and scroll position. Users' text
//! must pass through `clipped` or a `Page`, which escape control characters.

use crate::{
    board::{
        card::State,
        crew::Role,
        ids::{TaskId, listed},
    },
    ops::{diff::TaskDiff, read::Shown, watch::Dashboard},
    view::{
        Page, Render,
        page::Tone,
        report::{clipped, clock, counts, goal_line, needs, seconds},
        spend::spend_line,
    },
};
use ratatui::{
    Frame,
    crossterm::event::KeyCode,
    layout::{
        Constraint::{Fill, Length},
        Layout, Rect,
    },
    style::{Color, Style, Stylize},
    text::Line,
    widgets::{Block, Borders, Paragraph, Row, Table, TableState},
};
use unicode_truncate::UnicodeTruncateStr;

const RING_COLUMNS: u16 = 34;
const MOST_NEEDS: usize = 3;
const PAGE: isize = 10;
const DIFF_INDENT: u16 = 18;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Colours {
    On,
    #[default]
    Off,
}

/// What is shown of the selected task in place of the overview.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pane {
    Card,
    Diff,
}

/// The content of a [`Pane`].
pub enum Opened {
    Card(Box<Shown>),
    /// `None` if the task has no commit.
    Diff(Option<TaskDiff>),
}

/// The state that keys change: the selected task, what is open of it, and the scrolling.
#[derive(Default)]
pub struct Screen {
    colours: Colours,
    /// An id and not a row, so that the selection follows its task when the list changes.
    selected: Option<TaskId>,
    table: TableState,
    pane: Option<Pane>,
    scroll: usize,
}

impl Screen {
    pub fn new(colours: Colours) -> Screen {
        Screen { colours, ..Screen::default() }
    }

    pub fn opened(&self) -> Option<(TaskId, Pane)> {
        self.selected.zip(self.pane)
    }

    fn selected_row(&self, board: &Dashboard) -> usize {
        board.tasks.iter().position(|task| Some(task.id) == self.selected).unwrap_or(0)
    }

    pub fn press(&mut self, key: KeyCode, board: &Dashboard) {
        let step = match key {
            KeyCode::Up | KeyCode::Char('k') => -1,
            KeyCode::Down | KeyCode::Char('j') => 1,
            KeyCode::PageUp => -PAGE,
            KeyCode::PageDown | KeyCode::Char(' ') => PAGE,
            KeyCode::Home | KeyCode::Char('g') => isize::MIN,
            KeyCode::End | KeyCode::Char('G') => isize::MAX,
            _ => 0,
        };
        if self.pane.is_some() {
            self.scroll = self.scroll.saturating_add_signed(step);
        } else {
            let row = self.selected_row(board).saturating_add_signed(step);
            self.selected = board.tasks.get(row).or(board.tasks.last()).map(|task| task.id);
        }
        let pane = match (key, self.pane) {
            (KeyCode::Char('d'), Some(Pane::Diff)) | (KeyCode::Enter, None) => Some(Pane::Card),
            (KeyCode::Char('d'), _) => Some(Pane::Diff),
            (KeyCode::Esc | KeyCode::Enter | KeyCode::Left, _) => None,
            _ => return,
        };
        (self.pane, self.scroll) = (pane.filter(|_| self.selected.is_some()), 0);
    }

    pub fn draw(&mut self, frame: &mut Frame, board: &Dashboard, opened: Option<&Opened>) {
        let goal_rows = Length(board.goal.is_some().into());
        let spent = spend_line(&board.spend);
        let rows = [Length(1), goal_rows, Length(spent.is_some().into()), Fill(1), Length(1)];
        let [top, goal, spend, body, bottom] = Layout::vertical(rows).areas(frame.area());
        spent.iter().for_each(|it| frame.render_widget(line(it, spend), spend));
        board.goal.iter().for_each(|it| frame.render_widget(line(&goal_line(it), goal), goal));
        let head = format!("{}: {}", board.needs.target.branch, counts(&board.counts));
        frame.render_widget(line(&head, top).bold(), top);
        let keys = match opened {
            Some(Opened::Card(card)) => {
                self.page(frame, body, "Card", &card_page(card));
                "↑↓ scroll   d diff   Esc back   q quit"
            }
            Some(Opened::Diff(diff)) => {
                let mut page = Page::default();
                match diff {
                    Some(diff) => diff.render(&mut page),
                    None => page.line("It has no commit in this clone."),
                }
                self.page(frame, body, &format!("Diff of task {}", listed(self.selected)), &page);
                "↑↓ scroll   d card   Esc back   q quit"
            }
            None => {
                self.overview(frame, body, board);
                "↑↓ choose   Enter open   d diff   q quit"
            }
        };
        let age = board.age.map(|age| format!("   last sync {} ago", seconds(age)));
        frame.render_widget(Line::from(format!("{keys}{}", age.unwrap_or_default())).dim(), bottom);
        if self.colours == Colours::Off {
            frame.buffer_mut().content.iter_mut().for_each(|cell| cell.fg = Color::Reset);
        }
    }

    fn overview(&mut self, frame: &mut Frame, area: Rect, board: &Dashboard) {
        let needs = needs(&board.needs);
        let height = if needs.is_empty() { 0 } else { 1 + needs.len().min(MOST_NEEDS) as u16 };
        let [owner, middle, journal] =
            Layout::vertical([Length(height), Fill(2), Fill(1)]).areas(area);
        let lines: Vec<Line> = needs.iter().map(|need| line(&need.what, owner).yellow()).collect();
        let title = format!("Needs you: {} (git artel report)", needs.len());
        frame.render_widget(Paragraph::new(lines).block(pane(&title)), owner);

        let [tasks, ring_area] =
            Layout::horizontal([Fill(1), Length(RING_COLUMNS)]).spacing(2).areas(middle);
        self.tasks(frame, tasks, board);
        ring(frame, ring_area, board);

        let entries = board.journal.iter().map(|entry| {
            let by = clipped(&entry.by, 13);
            let by = by.unicode_pad(13, unicode_truncate::Alignment::Left, false);
            line(&format!("{} {by} {}", clock(entry.at), entry.subject), journal)
        });
        let entries: Vec<Line> = entries.collect();
        frame.render_widget(Paragraph::new(entries).block(pane("Journal")), journal);
    }

    fn tasks(&mut self, frame: &mut Frame, area: Rect, board: &Dashboard) {
        let digits = board.tasks.iter().map(|task| task.id.to_string().len()).max().unwrap_or(1);
        let room = usize::from(area.width).saturating_sub(digits + 11);
        let rows = board.tasks.iter().map(|task| {
            Row::new([
                Line::from(task.id.to_string()).right_aligned(),
                Line::from(task.state.into_str()).fg(colour(task.state)),
                Line::from(clipped(&task.title, room)),
            ])
        });
        let table = Table::new(rows, [Length(digits as u16), Length(9), Fill(1)])
            .block(pane("Tasks"))
            .row_highlight_style(Style::new().reversed());
        self.table.select(Some(self.selected_row(board)));
        frame.render_stateful_widget(table, area, &mut self.table);
    }

    fn page(&mut self, frame: &mut Frame, area: Rect, title: &str, page: &Page) {
        // The rest of a diff's line must not look like a status.
        let indent =
            if self.pane == Some(Pane::Diff) { DIFF_INDENT.min(area.width / 2) } else { 0 };
        let rows = |(text, tone)| wrapped(text, tone, area.width, indent);
        let lines = Vec::from_iter(page.lines().flat_map(rows));
        let height = usize::from(area.height).saturating_sub(1);
        self.scroll = self.scroll.min(lines.len().saturating_sub(height));
        let shown = Paragraph::new(lines[self.scroll..].to_vec());
        frame.render_widget(shown.block(pane(title)), area);
    }
}

fn card_page(card: &Shown) -> Page {
    let mut page = Page::default();
    card.render(&mut page);
    let rows = card.detail.task.evidence.iter().flat_map(|evidence| &evidence.breaks);
    for row in rows.filter(|row| !row.survived()) {
        let (outcome, kind) = (row.outcome, row.kind);
        page.line(format!("{outcome} {}:{} ({kind}: {})", row.file, row.line, row.what));
    }
    page
}

fn ring(frame: &mut Frame, area: Rect, board: &Dashboard) {
    let mut sessions: Vec<_> = board.ring.iter().collect();
    let is_stale = |silence: Option<u64>| {
        silence.is_none_or(|silence| silence >= board.stale_after.0.as_secs())
    };
    // If not all sessions fit, the silent ones come first.
    if sessions.len() >= usize::from(area.height) {
        sessions.sort_by_key(|session| !is_stale(session.silent_for));
    }
    let rows = sessions.iter().map(|session| {
        let role = match session.role {
            _ if board.coordinator.as_ref() == Some(&session.name) => "leads",
            Role::Coordinator => "away",
            Role::Executor => "exec",
            Role::Observer => "obs",
        };
        let is_stale = is_stale(session.silent_for);
        let silence = session.silent_for.map_or("never".into(), seconds);
        let row = Row::new([
            Line::from(clipped(session.name.as_str(), 13)),
            Line::from(role),
            Line::from(format!("{}{silence}", if is_stale { "!" } else { "" })).right_aligned(),
            Line::from(session.task.map(|id| format!("#{id}")).unwrap_or_default()),
        ]);
        if is_stale { row.red().bold() } else { row }
    });
    let table = Table::new(rows, [Length(13), Length(5), Length(7), Fill(1)]);
    frame
        .render_widget(table.block(pane(&format!("Ring of {}: silent for", sessions.len()))), area);
}

fn pane(title: &str) -> Block<'static> {
    let title = Line::from(format!("{title} ")).bold().not_dim();
    Block::new().borders(Borders::TOP).border_style(Style::new().dim()).title(title)
}

fn line(text: &str, area: Rect) -> Line<'static> {
    Line::from(clipped(text, area.width.into()))
}

/// Wraps one line of a card over as many rows as it needs, in the colour of its tone. All rows but
/// the first are indented.
fn wrapped(mut text: &str, tone: Tone, columns: u16, indent: u16) -> Vec<Line<'_>> {
    let style = match tone {
        Tone::Heading => Style::new().bold(),
        Tone::Unguarded => Style::new().yellow().bold(),
        Tone::Survivor | Tone::Removed => Style::new().red(),
        Tone::Added => Style::new().green(),
        Tone::Plain => Style::new(),
    };
    let mut rows = Vec::new();
    loop {
        let indent = if rows.is_empty() { 0 } else { indent };
        let fits = text.unicode_truncate((columns - indent).into()).0;
        let is_last = fits.len() == text.len() || fits.is_empty();
        let space = fits.rfind(' ').filter(|space| !is_last && *space > fits.len() / 2);
        let (row, rest) = text.split_at(space.map_or(fits.len(), |space| space + 1));
        rows.push(Line::styled(" ".repeat(indent.into()) + row, style));
        if is_last {
            return rows;
        }
        text = rest;
    }
}

fn colour(state: State) -> Color {
    match state {
        State::Claimed => Color::Blue,
        State::Submitted => Color::Cyan,
        State::Verified | State::Merged => Color::Green,
        State::Rework | State::Parked => Color::Yellow,
        State::Open | State::Dropped => Color::Reset,
    }
}
