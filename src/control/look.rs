//! Looks at a session, and lets its turn see what was found.

use super::act::{AgentView, Scene};
use super::focus::Focus;
use super::local::Local;
use super::turns::{self, Material};
use super::{occupant, requests, survey};
use crate::agent::{self, Agent};
use crate::model::{
    Evidence, Expect, Failure, Host, Input, Reading, Request, Result, Right, Route, Screen,
    Session, SessionId, Shown, State, Time, Title,
};
use crate::terminal::{Depth, Processes, View};

/// A pane, as it was at one instant.
pub struct Capture {
    /// Before any of it was read.
    pub taken: Time,
    pub session: Session,
    pub view: View,
    pub screen: Screen,
    /// False if a viewer there shows something other than this conversation.
    pub is_shown: bool,
}

/// Fails unless the session is what its pane stands for at this moment.
pub fn capture(local: &Local, id: &SessionId, depth: Depth) -> Result<Capture> {
    let session = readable(local, id)?;
    let label = session.label();
    try_capture(local, session, depth)?
        .map_err(|_| Failure::Refused.because(format!("{label} has no terminal")))
}

fn readable(local: &Local, id: &SessionId) -> Result<Session> {
    let session = survey::placed(local, local.living(id)?);
    local.require(Right::Read, Some(&session))?;
    Ok(session)
}

/// The session comes back if it has no pane.
fn try_capture(
    local: &Local,
    session: Session,
    depth: Depth,
) -> Result<std::result::Result<Capture, Box<Session>>> {
    let Some(pane) = &session.pane else {
        return Ok(Err(Box::new(session)));
    };
    let taken = Time::now();
    let view = local.backend(pane).capture(&[pane], depth)?.pop().flatten();
    let verified = verify(local, session.clone(), view, taken, &Processes::default());
    if verified.is_ok() || !session.is_agent() {
        return verified.map(Ok);
    }
    // A conversation can move to the background, and from one viewer to another or to none.
    survey::survey(local)?;
    match local.store.session_or_heir(&session.id) {
        Some(moved)
            if moved.host == Host::Background
                && (moved.id != session.id || moved.pane != session.pane) =>
        {
            try_capture(local, moved, depth)
        }
        _ => verified.map(Ok),
    }
}

/// Checks that the pane in `view` stands for the session.
pub fn verify(
    local: &Local,
    mut session: Session,
    view: Option<View>,
    taken: Time,
    processes: &Processes,
) -> Result<Capture> {
    let label = session.label();
    let gone = || Failure::NotFound.because(format!("{label} has ended"));
    let view = view.ok_or_else(gone)?;
    let screen = view.screen();
    let home_of = |_: &SessionId| session.links.home.clone();
    let occupant = occupant::of(local, &view.listed, processes, home_of, || {
        Some(screen.clone())
    })
    .ok_or_else(gone)?;
    if occupant.id != session.id {
        let other = occupant.agent.map_or("the shell", Agent::title);
        let why = if processes.has_ended(&session.process) {
            "has exited"
        } else {
            "is not in front"
        };
        return Failure::Refused.err(format!("{label} {why}, and {other} has its pane"));
    }
    occupant.place(&mut session, &view.listed, processes);
    Ok(Capture {
        taken,
        is_shown: occupant.is_shown,
        session,
        view,
        screen,
    })
}

/// An agent's screen as it is drawn, or a plain terminal's with wrapped lines joined.
pub fn scene(local: &Local, id: &SessionId) -> Result<Scene> {
    let session = readable(local, id)?;
    let depth = if session.is_agent() {
        Depth::Screen
    } else {
        Depth::Lines(0)
    };
    let taken = Time::now();
    match try_capture(local, session, depth)? {
        Ok(capture) => Ok(scene_of(local, capture)),
        Err(session) if Processes::default().has_ended(&session.process) => {
            Failure::NotFound.err(format!("{} has ended", session.label()))
        }
        Err(session) => Ok(assess(
            local,
            Sample::without_pane(*session, taken),
            &requests::open(local),
        )),
    }
}

pub fn scene_of(local: &Local, capture: Capture) -> Scene {
    if capture.session.is_agent() {
        assess(local, capture.into(), &requests::open(local))
    } else {
        of_shell(capture)
    }
}

fn of_shell(capture: Capture) -> Scene {
    let Capture {
        session,
        view,
        screen,
        ..
    } = capture;
    let processes = Processes::default();
    let root = processes.find(&session.process);
    let focus = root.as_ref().map_or(Focus::Unknown, |root| {
        Focus::of(&view.listed.pane, root, &processes)
    });
    let is_full_screen = view.listed.alternate_screen;
    Scene {
        is_relayed: matches!(focus, Focus::Tunnel(_)),
        focus: focus.refined(&session, &screen, is_full_screen),
        front: root
            .and_then(|root| processes.in_front_of(&root))
            .map(|front| front.id),
        agent: None,
        session,
        screen,
        is_full_screen,
    }
}

/// What has been captured of an agent.
pub struct Sample {
    pub taken: Time,
    pub session: Session,
    pub screen: Screen,
    pub title: String,
    pub sighting: Sighting,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Sighting {
    Shown,
    /// No pane shows this conversation.
    Unshown,
    /// Its pane could not be read, or is not its own at the moment.
    Failed,
}

impl Sample {
    pub fn without_pane(session: Session, taken: Time) -> Self {
        Self {
            taken,
            session,
            screen: Screen::default(),
            title: String::new(),
            sighting: Sighting::Unshown,
        }
    }
}

impl From<Capture> for Sample {
    fn from(capture: Capture) -> Self {
        let sighting = if capture.is_shown {
            Sighting::Shown
        } else {
            Sighting::Unshown
        };
        Self {
            taken: capture.taken,
            session: capture.session,
            screen: capture.screen,
            title: capture.view.listed.title,
            sighting,
        }
    }
}

/// Gives an agent's turn all the evidence there is.
pub fn assess(local: &Local, sample: Sample, open: &[Request]) -> Scene {
    let Sample {
        taken,
        session,
        screen,
        title,
        sighting,
    } = sample;
    let agent = local.agents.of(&session);
    let view = agent.map(|agent| AgentView {
        typing: agent.typing(),
        reading: (sighting == Sighting::Shown).then(|| local.agents.read(agent, &screen)),
        status: agent.status(&session),
        requests: requests::of(open, &session).cloned().collect(),
    });
    let mut scene = Scene {
        session,
        screen,
        is_full_screen: false,
        agent: view,
        focus: Focus::Unknown,
        front: None,
        is_relayed: false,
    };
    let (Some(agent), Some(view)) = (agent, &scene.agent) else {
        return scene;
    };

    let waiters = view
        .requests
        .iter()
        .filter(|request| matches!(request.route, Route::Waiter(_)));
    let evidence = Evidence {
        taken,
        waiting: waiters
            .map(|request| request.prompt.ask.state())
            .min_by_key(|state| state.rank()),
        status: view.status,
        screen: match &view.reading {
            Some(reading) => Some(shown(reading, agent.conversation_in(&title))),
            None => (sighting == Sighting::Failed).then(|| Shown::new(State::Unknown)),
        },
    };
    let pane = scene.session.pane.clone();
    if let Ok(stepped) = tell(local, &scene, &Input::Look(evidence)) {
        // The pane is the one that was verified, whatever has been recorded meanwhile.
        scene.session = Session { pane, ..stepped };
    }
    if let Some(status) = scene.agent.as_ref().and_then(|view| view.status) {
        let _ = requests::prove_by_status(local, &scene.session, status);
    }
    scene
}

/// Steps the turn with an input that is about this scene, which any news then shows.
pub fn tell(local: &Local, scene: &Scene, input: &Input) -> Result<Session> {
    let keys = |session: &Session| {
        Expect::Sight(
            Scene {
                session: session.clone(),
                ..scene.clone()
            }
            .sight(),
        )
    };
    let material = Material {
        message: None,
        screen: Some(&scene.screen),
        keys: Some(&keys),
    };
    turns::step_with(local, scene.session.clone(), input, &material, |_| {})
}

fn shown(reading: &Reading, conversation: Option<&str>) -> Shown {
    let limit = reading
        .trouble
        .as_ref()
        .filter(|_| reading.state == State::Limited);
    Shown {
        state: reading.state,
        trouble: reading.trouble.clone(),
        resets_at: limit.and_then(|words| agent::reset_time(words, &Time::now().local())),
        resume: reading.resume,
        has_menu: reading.dialog.is_some(),
        title: conversation.map(Title::new),
    }
}
