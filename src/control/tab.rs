//! Opens, focuses and closes panes, and keeps what the user has said about them.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use super::act::Close;
use super::local::Local;
use super::views::{NewTab, Opened, Preference, Workspace};
use super::{look, observe, queue, send, survey, target};
use crate::config::expand_home;
use crate::guard;
use crate::model::{
    Aim, Delivery, Digest, Error, Expect, Failure, Host, Input, Left, Pane, Queue, Refusal, Result,
    Resume, Right, Sent, Server, Session, SessionId, State, Text, Time, Why, remember, text,
};
use crate::state::Topic;
use crate::terminal::{self, Depth, Opening, Placement, Program};

const TO_START: Duration = Duration::from_secs(30);
/// A template can be an alias or a script, so any of them gets this long to turn out to be an agent.
const TO_BE_AN_AGENT: Duration = Duration::from_millis(1500);
const LONGEST_MEMO: usize = 2000;

/// Each name with its command line, which is empty for a plain shell.
pub fn templates(local: &Local) -> BTreeMap<String, String> {
    let agents = local
        .agents
        .all()
        .map(|agent| (agent.name().to_owned(), agent.launch().to_owned()));
    agents
        .chain([("shell".into(), String::new())])
        .chain(local.config.templates.clone())
        .collect()
}

/// The projects of the settings, then the other directories in which a session is open.
pub fn workspaces(local: &Local) -> Vec<Workspace> {
    let projects = local.config.projects.iter();
    let mut all: Vec<_> = projects
        .map(|(name, p)| Workspace {
            name: name.clone(),
            path: p.root(),
            template: p.template.clone(),
        })
        .collect();
    for session in survey::survey(local).unwrap_or_default().sessions {
        if let Some(name) = session
            .cwd
            .file_name()
            .filter(|_| all.iter().all(|known| known.path != session.cwd))
        {
            all.push(Workspace {
                name: name.to_string_lossy().into(),
                path: session.cwd,
                template: None,
            });
        }
    }
    all
}

pub fn open(local: &Local, tab: &NewTab) -> Result<Opened> {
    let beside = tab
        .beside
        .as_ref()
        .map(|id| look::capture(local, id, Depth::Screen))
        .transpose()?;
    let project = tab
        .place
        .as_ref()
        .and_then(|name| local.config.projects.get(name));
    let path: PathBuf = match (project, &tab.place, &beside) {
        (Some(project), ..) => project.root(),
        (None, Some(place), _) => expand_home(Path::new(place)),
        (None, None, Some(beside)) => beside.session.cwd.clone(),
        (None, None, None) => ".".into(),
    };
    // tmux would silently start somewhere else.
    let directory = path
        .canonicalize()
        .and_then(|path| path.read_dir().map(|_| path));
    let directory = directory.map_err(|error| {
        Failure::Usage.because(format!("cannot open {}: {error}", path.display()))
    })?;
    let templates = templates(local);
    let template = tab
        .template
        .as_deref()
        .or(project.and_then(|project| project.template.as_deref()))
        .unwrap_or("shell");
    let launch = templates.get(template).ok_or_else(|| {
        let known: Vec<&str> = templates.keys().map(String::as_str).collect();
        Failure::Usage.because(format!(
            "no template is called `{template}`; there are: {}",
            known.join(", ")
        ))
    })?;

    let (server, placement) = match beside.as_ref().map(|capture| &capture.view.listed.pane) {
        Some(beside) => (
            beside.server.clone(),
            Placement::Split {
                beside,
                vertical: tab.vertical,
            },
        ),
        None => (target::home_server(local)?, Placement::Tab),
    };
    let markers = local
        .agents
        .all()
        .flat_map(|agent| agent.markers())
        .copied();
    let unset: Vec<&str> = markers
        .chain([local.config.telegram.token_env.as_str(), "INVOCATION_ID"])
        .collect();
    let opening = Opening {
        placement,
        directory: &directory,
        unset: &unset,
    };
    let pane = terminal::backend(&server, &local.config.terminal).open(opening)?;
    if let Server::Tmux(socket) = &pane.server {
        survey::remember_socket(local, Some(socket.clone()))?;
    }
    let session = adopt(local, &start(local, &pane, launch, tab)?, tab)?;
    local.log(Some(&session), "opened it");
    target::note_use(local, &session)?;
    let prompted = tab
        .prompt
        .as_ref()
        .map(|prompt| first_prompt(local, &session, prompt));
    Ok(Opened {
        session,
        prompted: prompted
            .map(|sent| sent.unwrap_or_else(|error| Sent::refused(Why::Error(error)))),
    })
}

/// The template is typed into the user's shell, so it gets their environment and the pane outlives it.
fn start(local: &Local, pane: &Pane, launch: &str, tab: &NewTab) -> Result<Session> {
    let await_occupant = |is_ready: &dyn Fn(&Session) -> bool| {
        let is_it = |session: &Session| session.pane.as_ref() == Some(pane) && is_ready(session);
        local
            .deadline(TO_START)
            .until(|| Ok(survey::survey(local)?.sessions.into_iter().find(is_it)))
    };
    let screen_of = |session: &Session| {
        look::capture(local, &session.id, Depth::Screen).map(|capture| capture.screen)
    };
    let is_at_prompt = |session: &Session| {
        session.state() == State::Prompt
            && screen_of(session).is_ok_and(|screen| !screen.rows.is_empty())
    };
    let shell = await_occupant(&is_at_prompt)?
        .ok_or_else(|| Failure::Failed.because("the new pane's shell never reached its prompt"))?;
    if launch.is_empty() {
        return Ok(shell);
    }
    let shell = adopt(local, &shell, tab)?;
    send::send_text(
        local,
        &Aim::at(&shell.id),
        &Text::prose(launch),
        &local.deadline(TO_START),
    )?
    .unless_refused()?;
    let names_agent = |word: &String| {
        local
            .agents
            .recognise(&Program::new([word.as_str()]))
            .is_some()
    };
    let is_agent = guard::words(launch).iter().any(names_agent)
        || local.agents.all().any(|agent| agent.launch() == launch);
    let sent = Instant::now();
    let has_given_up = |session: &Session| {
        sent.elapsed() > TO_BE_AN_AGENT && (!is_agent || session.state() == State::Prompt)
    };
    match await_occupant(&|session| session.is_agent() || has_given_up(session))? {
        Some(session) if session.is_agent() || !is_agent => Ok(session),
        _ => Failure::Failed.err(format!(
            "`{launch}` did not start in {}:\n{}",
            shell.label(),
            screen_of(&shell)?.tail(6)
        )),
    }
}

fn adopt(local: &Local, session: &Session, tab: &NewTab) -> Result<Session> {
    let (adopted, ()) = local.store.update_session(&session.id, |session| {
        session.title = tab.name.as_ref().map(|name| text::brief(name, 60));
        session.opened_by = local.caller.client().map(|client| client.id.clone());
    })?;
    Ok(adopted)
}

/// A new folder's trust dialog comes first, and the prompt waits behind it.
fn first_prompt(local: &Local, session: &Session, prompt: &str) -> Result<Sent> {
    let text = Text::prose(prompt);
    let sent = send::send_text(
        local,
        &Aim::at(&session.id),
        &text,
        &local.deadline(TO_START * 2),
    )?;
    let is_blocked = matches!(
        sent.delivery,
        Delivery::Refused(Refusal {
            why: Why::Dialog(_) | Why::NoInputBox,
            left: Left::Nothing,
            ..
        })
    );
    if !is_blocked || !local.store.has_poller() {
        return Ok(sent);
    }
    observe::one(local, &session.id)?;
    let intent = queue::intent(local, session, &Expect::Anything, &text)?;
    queue::defer(
        local,
        session,
        intent,
        "it will be typed once the agent's dialog has been answered",
    )
}

pub fn focus(local: &Local, id: &SessionId) -> Result<()> {
    let capture = look::capture(local, id, Depth::Screen)?;
    observe::mark_seen(local, capture.session);
    let pane = &capture.view.listed.pane;
    local.backend(pane).focus(pane)
}

pub fn close(local: &Local, aim: &Aim) -> Result<()> {
    let session = local.living(&aim.session)?;
    send::urgently(
        local,
        &session,
        &aim.expects,
        Close,
        &local.deadline(Duration::MAX),
    )?
    .map_err(Error::from)?;
    local.log(Some(&session), "closed it");
    // A background job outlives its viewer.
    if session.host == Host::Background {
        Ok(())
    } else {
        local.store.end_sessions(&[&session])
    }
}

pub fn prefer(local: &Local, id: &SessionId, preference: &Preference) -> Result<()> {
    let session = local.living(id)?;
    let right = match preference {
        Preference::Release => Right::Read,
        Preference::Name(_) => Right::Type,
        _ => Right::Configure,
    };
    local.require(right, Some(&session))?;
    if matches!(preference, Preference::Memo(memo) if memo.chars().count() > LONGEST_MEMO) {
        return Failure::Usage.err(format!("a memo holds at most {LONGEST_MEMO} characters"));
    }
    let is_owner = local.caller.is_owner();
    local
        .store
        .update_session(&session.id, |session| apply(local, session, preference))?;
    let action = match preference {
        Preference::Release => "released it",
        Preference::AllowClients => "allowed clients",
        Preference::KeepGoing(_) => "let it keep going",
        Preference::Resume(true) => "turned its resume on",
        Preference::Resume(false) => "cancelled its resume",
        _ => "",
    };
    if matches!(preference, Preference::Release) && is_owner {
        local.store.update_queue(&session.id, Queue::keep_owners)?;
    }
    if !action.is_empty() {
        local.log(Some(&session), action);
    }
    local.store.nudge(&[Topic::Sessions, Topic::Overview]);
    Ok(())
}

fn apply(local: &Local, session: &mut Session, preference: &Preference) {
    let is_owner = local.caller.is_owner();
    match preference {
        Preference::Name(name) => {
            session.title = Some(text::brief(name, 60)).filter(|name| !name.is_empty())
        }
        Preference::Memo(memo) => session.memo = Some(memo.clone()).filter(|memo| !memo.is_empty()),
        Preference::Muted(muted) => session.muted = *muted,
        Preference::Release | Preference::AllowClients => {
            session.driven_by = None;
            session.disconnected = is_owner && matches!(preference, Preference::Release);
        }
        Preference::Resume(wanted) => {
            let resume = if *wanted {
                Resume::Ours
            } else {
                Resume::Cancelled
            };
            session.turn.step(&Input::Resume(resume), Time::now());
        }
        Preference::KeepGoing(turn) => {
            let words = Digest::of_words(&local.config.answers.continuation);
            session.turn.step(
                &Input::KeepGoing {
                    after: *turn,
                    words,
                },
                Time::now(),
            );
        }
        Preference::Handed(files) => remember(
            &mut session.inputs.handed,
            files.iter().filter_map(|file| file.canonicalize().ok()),
        ),
    }
}
