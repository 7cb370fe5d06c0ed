use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::style::{Color, Modifier, Style, Stylize};
use ratatui::text::{Line, Span};
use ratatui::widgets::{Block, Borders, Paragraph, Row, Table, TableState};
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use super::app::{App, Mode};
use crate::chat::{Post, Upload};
use crate::config::tilde;
use crate::model::{self, Session, State, span, text};

const KEYS: &str =
    "↑↓ select  s send  ⏎ jump  o open  x close  d disconnect  a away  / more  q quit";

pub fn draw(frame: &mut Frame, app: &App) {
    let rows = (app.snapshot.sessions.len() as u16).clamp(1, (frame.area().height / 3).max(1)) + 1;
    let [list, main, footer] = Layout::vertical([
        Constraint::Length(rows),
        Constraint::Fill(1),
        Constraint::Length(1),
    ])
    .areas(frame.area());
    sessions(frame, list, app);
    match (&app.mode, app.card()) {
        (Mode::Console, _) => console(frame, main, app),
        (_, Some(card)) => request(frame, main, app, card),
        (_, None) => screen(frame, main, app),
    }

    let prompt = match &app.mode {
        Mode::Browse => {
            let keys = if footer.width < 80 {
                KEYS.trim_start_matches("↑↓ select  ")
            } else {
                KEYS
            };
            let remark = Some(&app.toast)
                .filter(|toast| !toast.is_empty())
                .or(app.snapshot.problem.as_ref());
            return frame.render_widget(
                remark.map_or_else(|| keys.dim(), |remark| remark.as_str().bold()),
                footer,
            );
        }
        Mode::Send(_) => "Send: ",
        Mode::Open => "Open [project or directory] [template]: ",
        Mode::Console => "> ",
    };
    let typed = wrapped(
        &format!("{prompt}{}", app.line.replace(['\n', '\r'], "⏎")),
        footer.width.saturating_sub(1),
    )
    .pop()
    .unwrap_or_default();
    frame.set_cursor_position((footer.x + typed.width() as u16, footer.y));
    frame.render_widget(typed, footer);
}

fn sessions(frame: &mut Frame, area: Rect, app: &App) {
    let row = |session: &Session| {
        let color = match session.state() {
            _ if !app.colored => Color::Reset,
            State::Permission | State::Question | State::Menu => Color::Yellow,
            State::Error | State::Stuck | State::Limited => Color::Red,
            State::Done => Color::Green,
            State::Working | State::Running => Color::Cyan,
            _ => Color::Reset,
        };
        let client = session
            .driven_by
            .as_ref()
            .map(|client| format!("[{}] ", client.name))
            .or(session.disconnected.then(|| "[no clients] ".into()));
        let place = text::brief(&(client.unwrap_or_default() + &tilde(&session.cwd)), 200);
        let agent = session
            .agent
            .as_ref()
            .map_or("shell".into(), ToString::to_string);
        Row::new([
            session.number.to_string().into(),
            session.name().into(),
            agent.into(),
            session.state().to_string().fg(color),
            span(session.since().elapsed()).into(),
            Span::from(place),
        ])
    };
    let widths = [3, 18, 9, 10, 5]
        .map(Constraint::Length)
        .into_iter()
        .chain([Constraint::Fill(1)]);
    let table = Table::new(app.snapshot.sessions.iter().map(row), widths)
        .header(Row::new(["N", "NAME", "AGENT", "STATE", "FOR", "DIRECTORY"]).bold());
    let selected = app
        .snapshot
        .sessions
        .iter()
        .position(|session| Some(&session.id) == app.selected.as_ref());
    frame.render_stateful_widget(
        table.row_highlight_style(Modifier::REVERSED),
        area,
        &mut TableState::new().with_selected(selected),
    );
    frame.render_widget(
        Line::from(if app.snapshot.away {
            " AWAY ".reversed()
        } else {
            "present".dim()
        })
        .right_aligned(),
        Rect { height: 1, ..area },
    );
}

/// Draws a titled rule, and returns the room under it.
fn section(frame: &mut Frame, area: Rect, title: &str) -> Rect {
    let block = Block::new()
        .borders(Borders::TOP)
        .title(format!("─ {title} "));
    frame.render_widget(&block, area);
    block.inner(area)
}

fn screen(frame: &mut Frame, area: Rect, app: &App) {
    let Some(session) = app.session() else {
        let inner = section(frame, area, "Nothing is open");
        return frame.render_widget("Press o to open a terminal.", inner);
    };
    let inner = section(
        frame,
        area,
        &format!(
            "{}{}",
            session.label(),
            session
                .memo
                .as_ref()
                .map(|memo| format!(" · {}", text::brief(memo, 60)))
                .unwrap_or_default()
        ),
    );
    let color = |color: model::Color| match color {
        model::Color::Indexed(index) if app.colored => Color::Indexed(index),
        model::Color::Rgb(red, green, blue) if app.colored => Color::Rgb(red, green, blue),
        _ => Color::Reset,
    };
    let style = |from: model::Style| {
        let flags = [
            (from.bold, Modifier::BOLD),
            (from.dim, Modifier::DIM),
            (from.underline, Modifier::UNDERLINED),
            (from.inverse, Modifier::REVERSED),
        ];
        flags.into_iter().filter(|(on, _)| *on).fold(
            Style::new()
                .fg(color(from.foreground))
                .bg(color(from.background)),
            |style, (_, flag)| style.add_modifier(flag),
        )
    };
    let rows = if app.snapshot.of == app.selected {
        &app.snapshot.screen.rows[..]
    } else {
        &[]
    };
    let shown = rows[rows.len().saturating_sub(inner.height.into())..].iter();
    let lines: Vec<Line> = shown
        .map(|row| {
            row.runs()
                .map(|(bytes, from)| Span::styled(&row.text[bytes], style(from)))
                .collect()
        })
        .collect();
    frame.render_widget(Paragraph::new(lines), inner);
}

/// The card takes the place of the screen, whose dialog numbers its options differently.
fn request(frame: &mut Frame, area: Rect, app: &App, card: &Post) {
    let (body, buttons) = (body_lines(card, area.width), button_lines(card, area.width));
    let is_cut = body.len() + buttons.len() >= area.height.into();
    let inner = section(
        frame,
        area,
        if is_cut {
            "Waiting for you. There is more: PgDn"
        } else {
            "Waiting for you: press a number, or s to reply"
        },
    );
    let [top, bottom] = Layout::vertical([
        Constraint::Max(body.len().min(1000) as u16 + 1),
        Constraint::Min(buttons.len() as u16),
    ])
    .areas(inner);
    let skipped = usize::from(app.scroll).min(body.len().saturating_sub(top.height.into()));
    frame.render_widget(
        Paragraph::new(
            body.into_iter()
                .skip(skipped)
                .take(top.height.into())
                .map(Line::from)
                .collect::<Vec<_>>(),
        ),
        top,
    );
    frame.render_widget(Paragraph::new(buttons.join("\n")).bold(), bottom);
}

fn console(frame: &mut Frame, area: Rect, app: &App) {
    let inner = section(
        frame,
        area,
        "/help, /doctor, /quit; a button's number and Enter; Esc leaves",
    );
    let mut lines: Vec<String> = app
        .posts
        .iter()
        .flat_map(|post| {
            [String::new()]
                .into_iter()
                .chain(body_lines(post, area.width))
        })
        .collect();
    lines.extend(
        app.posts
            .last()
            .into_iter()
            .flat_map(|post| button_lines(post, area.width)),
    );
    lines.extend(Some(app.toast.clone()).filter(|toast| {
        !toast.is_empty()
            && app.posts.last().is_none_or(|post| {
                post.buttons.is_empty() && text::brief(post.body.text(), 200) != *toast
            })
    }));
    let start = lines
        .len()
        .saturating_sub(usize::from(inner.height) + usize::from(app.scroll));
    frame.render_widget(Paragraph::new(lines[start..].join("\n")), inner);
}

fn body_lines(post: &Post, width: u16) -> Vec<String> {
    let file = match &post.upload {
        Some(Upload::Text { text, .. }) => text::visible(&text::clip(text, 200_000)),
        Some(_) => "(Files and pictures are for the phone.)".into(),
        None => String::new(),
    };
    post.body
        .text()
        .lines()
        .chain(file.lines())
        .flat_map(|line| wrapped(line, width))
        .collect()
}

fn button_lines(post: &Post, width: u16) -> Vec<String> {
    let mut lines: Vec<String> = Vec::new();
    for (number, button) in (1..).zip(post.buttons.iter().flatten()) {
        let label = format!("[{number}] {}  ", text::clip(&button.label, 60));
        match lines
            .last_mut()
            .filter(|line| line.width() + label.width() <= width.into())
        {
            Some(line) => line.push_str(&label),
            None => lines.push(label),
        }
    }
    lines
}

/// By columns and not by words, so that a command keeps every space.
fn wrapped(line: &str, width: u16) -> Vec<String> {
    let (mut rows, mut used) = (vec![String::new()], 0);
    // Terminals disagree on how wide this selector makes the character before it.
    for c in line.chars().filter(|c| *c != '\u{fe0f}') {
        used += c.width().unwrap_or(0);
        if used > width.into() {
            rows.push(String::new());
            used = c.width().unwrap_or(0);
        }
        rows.last_mut().into_iter().for_each(|row| row.push(c));
    }
    rows
}
