//! Overviews: the sessions, the status, the board, and lists to pick from.

use super::action::Action;
use super::input::Input;
use super::post::{Button, Post};
use crate::config::tilde;
use crate::control::Machine;
use crate::model::{Link, Result, Rich, Route, Session, State, Time, span, text};

const MOST_BUTTONS: usize = 40;
/// What fits in one message.
const MOST_ON_BOARD: usize = 35;

pub fn icon(state: State) -> &'static str {
    match state {
        State::Permission => "🔐",
        State::Question => "❓",
        State::Menu => "☰",
        State::Error => "🛑",
        State::Stuck => "🐌",
        State::Limited => "⏳",
        State::Done => "✅",
        State::Working | State::Running => "⚙️",
        State::Idle | State::Prompt => "💤",
        State::Unknown => "❔",
    }
}

/// In whole minutes, so that the board needs no edit between them.
fn row(body: Rich, session: &Session) -> Rich {
    let age = if session.since().elapsed().as_secs() < 60 {
        "<1m".into()
    } else {
        span(session.since().elapsed())
    };
    let marks = [
        session.muted.then(|| "muted".into()),
        session
            .driven_by
            .as_ref()
            .map(|client| format!("driven by {}", client.name)),
    ];
    let marks: String = marks
        .into_iter()
        .flatten()
        .map(|mark: String| format!(" · {mark}"))
        .collect();
    let agent = session.kind();
    body.line(format!("{} ", icon(session.state())))
        .bold(text::clip(&session.label(), 40))
        .plain(format!(" · {agent} · {} {age}{marks}", session.state()))
}

pub fn sessions(machine: &dyn Machine, only_agents: bool) -> Result<Post> {
    let mut survey = machine.list()?;
    survey
        .sessions
        .retain(|session| !only_agents || session.agent.is_some());
    let heading = match (survey.sessions.len(), only_agents) {
        (0, true) => "No agent is running. Start one with /new.",
        (0, false) => "No terminal is open. Open one with /new.",
        (_, true) => "Agents",
        (_, false) => "Terminals",
    };
    let body = survey.problems.iter().fold(
        survey.sessions.iter().fold(Rich::from(heading), row),
        |body, problem| body.line(format!("⚠️ {problem}")),
    );
    let show = |session: &Session| Button::new(session.label(), Action::screen(&session.id));
    Ok(Post::new(body).rows(
        survey
            .sessions
            .iter()
            .filter(|session| session.pane.is_some())
            .take(MOST_BUTTONS)
            .map(show),
        2,
    ))
}

pub fn board(sessions: &[Session], away: bool, contact: Option<Time>) -> Post {
    let mut agents: Vec<&Session> = sessions
        .iter()
        .filter(|session| session.agent.is_some())
        .collect();
    agents.sort_by_key(|session| (session.state().rank(), session.number));
    let needy = agents
        .iter()
        .filter(|session| session.state().needs_person())
        .count();
    let heading = match needy {
        _ if agents.is_empty() => "No agents".into(),
        0 => "No agent needs you".into(),
        1 => "1 agent needs you".into(),
        _ => format!("{needy} agents need you"),
    };
    let body = agents
        .iter()
        .copied()
        .take(MOST_ON_BOARD)
        .fold(Rich::default().bold(heading), row);
    let body = if agents.len() > MOST_ON_BOARD {
        body.line("… and more: /agents")
    } else {
        body
    };
    Post::new(body.line(format!(
        "\n{} · last contact {}",
        if away { "Away" } else { "Present" },
        contact.map_or("never".into(), Time::clock)
    )))
}

pub fn status(machine: &dyn Machine) -> String {
    let standing = machine.standing();
    let link = match standing.poller {
        None => "not running".into(),
        Some(health) => match health.link {
            Link::Local => "watching, with no Telegram bot".into(),
            Link::Connecting => "connecting".into(),
            Link::Online if let Some(problem) = standing.disk_problem => {
                format!("held up, since nothing can be recorded: {problem}")
            }
            Link::Online => format!("online as @{}", health.bot.unwrap_or_default()),
            Link::Failing(why) => format!("not in touch with Telegram: {why}"),
        },
    };
    let sessions = machine.list().unwrap_or_default().sessions;
    let agents = sessions
        .iter()
        .filter(|session| session.agent.is_some())
        .count();
    let lines = [
        format!("Mode: {}", if standing.away { "away" } else { "present" }),
        format!("ac-poll: {link}"),
        format!(
            "Agents: {agents}, other terminals: {}",
            sessions.len() - agents
        ),
        format!("Waiting requests: {}", count_waiting(machine)),
        window(machine),
    ];
    lines.join("\n")
}

pub fn count_waiting(machine: &dyn Machine) -> usize {
    machine
        .waiting()
        .iter()
        .filter(|waiting| waiting.request.route != Route::Expected)
        .count()
}

pub fn window(machine: &dyn Machine) -> String {
    let window = machine.usage_window();
    let open = window
        .open_until
        .map_or("none known to be open".into(), |end| {
            format!("open until {}", end.clock())
        });
    format!(
        "Usage window: {open}\nNext anchor: {}",
        window
            .next_anchor
            .map_or("none scheduled".into(), Time::clock)
    )
}

/// Text with no target: nothing is guessed. In a project's topic, an agent can be started for it too.
pub fn pick(sessions: &[Session], input: &Input, startable: &[String]) -> Post {
    let mut sessions: Vec<&Session> = sessions.iter().collect();
    sessions.sort_by_key(|session| (session.agent.is_none(), session.number));
    let send = |session: &&Session| {
        let label = format!("{} · {}", session.label(), session.kind());
        Button::new(
            label,
            Action::send(&session.id, session.conversation(), input.clone()),
        )
    };
    let mut buttons: Vec<Button> = sessions.iter().take(MOST_BUTTONS).map(send).collect();
    if let Some(project) = &input.project {
        let start = |name: &String| {
            let open = Action::Open {
                place: project.to_string_lossy().into(),
                template: Some(name.clone()),
                prompt: Some(input.prose()),
            };
            Button::new(format!("Start {name}"), open)
        };
        buttons.extend(startable.iter().map(start));
    }
    if buttons.is_empty() {
        return Post::new("No terminal is open. Open one with /new.");
    }
    Post::new("Where should this go?")
        .block(&text::clip(&input.text, 300), "")
        .rows(buttons, 2)
        .row([Button::new("Cancel", Action::Cancel)])
}

pub fn templates(machine: &dyn Machine, place: &str, prompt: Option<&str>) -> Post {
    let open = |name: String| {
        Button::new(
            &name,
            Action::Open {
                place: place.into(),
                template: Some(name.clone()),
                prompt: prompt.map(Into::into),
            },
        )
    };
    Post::new(format!("Start what in {}?", tilde(place.as_ref()))).rows(
        machine.templates().into_keys().take(MOST_BUTTONS).map(open),
        3,
    )
}
