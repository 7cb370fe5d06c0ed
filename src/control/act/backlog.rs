//! Takes a session's queue one step on: in order, at most once, and never in silence.

use crate::agent::Typing;
use crate::model::{Delivery, Left, Progress, Queue, Queued, Result, Sent, Stage, Time, Why};

/// A queue whose lock is held.
pub trait Backlog {
    fn read(&self) -> Queue;
    fn update(&self, change: &mut dyn FnMut(&mut Queue)) -> Result<()>;
    fn remove(&self, queued: &Queued) -> Result<()>;
    fn report(&self, queued: &Queued, progress: Progress) -> Result<()>;

    /// The report comes first: a crash between the two repeats it, and never loses it.
    fn finish(&self, queued: &Queued, progress: Progress) -> Result<()> {
        self.report(queued, progress)?;
        self.remove(queued)
    }
}

pub enum Step {
    Empty,
    /// The next text waits for the agent.
    Waiting,
    Moved,
    /// The next is a command, for the caller to run and to finish.
    Run(Box<Queued>),
}

/// `type_in` must move the text to `Stage::Started` before its first byte.
pub fn advance(
    backlog: &dyn Backlog,
    now: Time,
    type_in: impl FnOnce(&Queued) -> Sent,
) -> Result<Step> {
    let queue = backlog.read();
    let Some(head) = queue.head() else {
        return Ok(Step::Empty);
    };
    let sent = match head.stage {
        // Only the lock's holder starts a text, so whoever started this one has died.
        Stage::Started => Sent::new(Delivery::Unknown(
            "ac-tools was stopped while typing it".into(),
        )),
        _ if head.is_stale(now) => Sent::refused(Why::Stale),
        _ if head.wants_output => return Ok(Step::Run(Box::new(head.clone()))),
        _ => type_in(head),
    };
    if must_wait(head, &sent.delivery) {
        defer(backlog, &queue)?;
        return Ok(Step::Waiting);
    }
    let went_in = matches!(sent.delivery, Delivery::Submitted | Delivery::Queued);
    if went_in && Typing::slash_command(&head.intent.act.text).is_some() {
        backlog.update(&mut |queue| queue.follow_command(&head.intent))?;
    }
    backlog.finish(head, Progress::Sent(sent))?;
    Ok(Step::Moved)
}

fn must_wait(queued: &Queued, delivery: &Delivery) -> bool {
    let Delivery::Refused(refusal) = delivery else {
        return false;
    };
    let passes = match refusal.why {
        Why::Busy | Why::NoInputBox => true,
        // A sender who is still listening is shown the dialog instead.
        Why::Dialog(_) => queued.stage == Stage::Deferred,
        _ => false,
    };
    passes && refusal.left == Left::Nothing
}

/// Tells the sender of each text that has not heard yet that it will wait.
fn defer(backlog: &dyn Backlog, queue: &Queue) -> Result<()> {
    for queued in queue.at(Stage::Fresh) {
        let waits = Sent::noted(Delivery::Queued, "it will be typed when the agent is ready");
        backlog.report(queued, Progress::Sent(waits))?;
        backlog.update(&mut |queue| {
            queue.move_to(&queued.key, Stage::Deferred);
        })?;
    }
    Ok(())
}
