//! One hook event: whose it is, and what it changes.

mod asking;
mod directory;
mod edits;
mod identity;

use serde_json::Value;

use self::asking::Asked;
use super::local::Local;
use super::turns::{self, Material};
use super::{anchor, requests, survey};
use crate::agent::{Agent, Report};
use crate::model::{
    AnswerId, ConversationId, Event, Heard, Host, Input, News, Result, Session, Time, remember,
};

/// Returns what the hook is to print, after waiting for it where there can be an answer.
pub fn handle(local: &Local, agent: &dyn Agent, payload: &Value) -> Result<Value> {
    let mut report = agent.understand(payload)?;
    if report.event == Event::Ignored {
        return Ok(Value::Null);
    }
    let Some(found) = identity::identify(local, agent, &report)? else {
        return Ok(Value::Null);
    };
    let mut session = found.session.clone();
    found.describe(&mut session, agent, &report);
    let mut may_hold = false;
    if matches!(report.event, Event::Finished(_)) {
        if session.host == Host::Headless {
            report.event = Event::Stopped;
        } else if local.store.is_away() {
            session = survey::placed(local, session);
            may_hold = asking::may_hold_finish(local, agent, &session);
        }
    }

    let answer_id = AnswerId(format!(
        "{}-{}-{}",
        session.id,
        Time::now().0,
        std::process::id()
    ));
    let heard = Heard {
        event: &report.event,
        conversation: conversation_of(agent, &report, &session),
        key: report.turn.clone(),
        answer: answer_id.clone(),
        // While we hold a finish, the agent's status cannot show that it has ended.
        can_confirm: matches!(report.event, Event::Finished(_))
            && !may_hold
            && can_confirm(agent, &session),
    };
    let message = if let Event::Finished(finish) = &report.event {
        Some((&answer_id, &finish.message[..]))
    } else {
        None
    };
    let material = Material {
        message,
        ..Material::default()
    };
    let describe = |session: &mut Session| {
        found.describe(session, agent, &report);
        if matches!(
            report.event,
            Event::Finished(_) | Event::Stopped | Event::Prompted { .. }
        ) {
            directory::forget(session);
        }
    };
    let before = Session {
        pane: session.pane,
        ..found.session.clone()
    };
    let session = turns::step_with(local, before, &Input::Hook(heard), &material, describe)?;
    settle_requests(local, agent, &session, &report.event)?;

    let answer = match report.event {
        Event::Asks(mut prompt, wait) => {
            let cwd = directory::of(local, &session, &report.directory);
            if !report.edits.is_empty() {
                edits::show(&mut prompt, &report.edits, cwd.as_deref());
            }
            asking::ask(local, agent, payload, session, Asked { prompt, wait, cwd })?
        }
        Event::Finished(_) if may_hold && session.turn.unseen_since().is_some() => {
            asking::hold_finish(local, &session)?
        }
        event => {
            follow_up(local, agent, session, event, found.is_own)?;
            None
        }
    };
    Ok(answer.map_or(Value::Null, |answer| agent.reply(payload, &answer)))
}

fn can_confirm(agent: &dyn Agent, session: &Session) -> bool {
    !agent.habits().is_finish_final && (session.pane.is_some() || agent.status(session).is_some())
}

/// A process that runs one conversation at a time changes it only at a start or a prompt.
fn conversation_of(
    agent: &dyn Agent,
    report: &Report,
    session: &Session,
) -> Option<ConversationId> {
    let may_switch = matches!(report.event, Event::Started | Event::Prompted { .. });
    let is_told =
        may_switch || agent.habits().carries_several || session.turn.conversation().is_none();
    report
        .links
        .conversation
        .clone()
        .filter(|_| is_told)
        .map(ConversationId)
}

fn settle_requests(
    local: &Local,
    agent: &dyn Agent,
    session: &Session,
    event: &Event,
) -> Result<()> {
    requests::prove(local, session, event)?;
    // Noted before the search, and looked for after a request is recorded, so that one finds the other.
    if let Event::Settled { call, .. } = event
        && agent.habits().names_calls
    {
        local.store.update_session(&session.id, |session| {
            remember(&mut session.inputs.settled, [call.clone()])
        })?;
    }
    requests::retire(local, session, event);
    Ok(())
}

fn follow_up(
    local: &Local,
    agent: &dyn Agent,
    session: Session,
    event: Event,
    is_own: bool,
) -> Result<()> {
    match event {
        Event::Prepares { call, cwd } => directory::note(local, &session, call, cwd),
        Event::Prompted { .. } => anchor::note_usage(local, agent, &session, None),
        Event::Limited { resets_at, .. } => anchor::note_usage(local, agent, &session, resets_at),
        Event::Ended if is_own => local.store.end_sessions(&[&session]),
        Event::NeedsDesk(message) => {
            // In a pane that is watched, the dialog itself becomes a card.
            let session = survey::placed(local, session);
            if session.pane.is_none() || !local.config.terminal.watch_menus {
                local.tell(&session, News::NeedsDesk(message));
            }
            Ok(())
        }
        _ => Ok(()),
    }
}

/// A hook has nobody to tell.
pub fn note_failure(local: &Local, agent: &str, error: &crate::model::Error) {
    local
        .store
        .log_problem(format_args!("ac-hook {agent}: {error}"));
}
