//! Answers to cards: a tap, a reply in words, or one question after another.

use std::time::Duration;

use super::action::Action;
use super::cards::{self, Progress};
use super::input::Input;
use super::lane::Lane;
use super::post::Post;
use super::surface::Chat;
use crate::control::Preference;
use crate::model::{
    Answer, Ask, Consent, Expect, Failure, Pick, Question, Request, RequestId, Result, SessionId,
    TurnId, text,
};

/// For this long after a card has closed, a reply to it was probably meant for its request.
const JUST_CLOSED: Duration = Duration::from_secs(60);

impl Chat<'_> {
    pub(super) fn answer(&self, id: &RequestId, answer: &Answer, consent: Consent) -> Result<()> {
        let outcome = self.machine.answer(id, answer, &consent)?;
        self.surface.toast(&outcome.to_string());
        Ok(())
    }

    pub(super) fn reveal(&self, id: &RequestId, consent: Consent) -> Result<()> {
        let waiting = self.machine.request(&id.0)?;
        if !consent.held {
            return Failure::Held
                .err("This puts the secret in the chat, which is not end-to-end encrypted.");
        }
        self.say(cards::revealed(self.machine, &waiting))
    }

    pub(super) fn go_on(&self, session: &SessionId, turn: TurnId, keeps_going: bool) -> Result<()> {
        if keeps_going {
            self.machine.prefer(session, &Preference::KeepGoing(turn))?;
        }
        let words = self.machine.settings().answers.continuation;
        self.tap(Action::send(
            session,
            Expect::TurnEnded(turn),
            Input::new(&words),
        ));
        Ok(())
    }

    pub(super) fn choose(&self, id: &RequestId, step: usize, label: Option<&str>) -> Result<()> {
        self.advance(
            &self.machine.request(&id.0)?.request,
            Some(step),
            label,
            None,
        )
    }

    pub(super) fn reply_to_card(&self, id: RequestId, input: Input) -> Result<()> {
        let waiting = match (self.machine.request(&id.0), input.about.session.clone()) {
            (Ok(waiting), _) => waiting,
            (Err(error), None) => return Err(error),
            (Err(error), Some(session)) => {
                let send = Action::send(&session, input.about.reply.clone(), input);
                if self
                    .machine
                    .closing(&id)
                    .is_some_and(|closing| closing.at.is_within(JUST_CLOSED))
                {
                    return self.say(Post::problem(&error).confirm("Send it as a prompt", send));
                }
                self.tap(send);
                return Ok(());
            }
        };
        if let Some(session) = waiting.session.filter(|_| !input.files.is_empty()) {
            self.machine
                .prefer(&session.id, &Preference::Handed(input.files.clone()))?;
        }
        let words = input.prose();
        if let Ask::Questions(_) = waiting.request.prompt.ask {
            self.surface.take_turn(Lane::Answer(id.clone()));
            self.surface.commit(&format!(
                "your answer to {id}: {}",
                text::brief(&words, 300)
            ))?;
            return self.advance(&waiting.request, None, None, Some(&words));
        }
        let ask = &waiting.request.prompt.ask;
        // A quote that comes with a bare yes is no reason to take it for a no.
        let is_bare_yes = input.files.is_empty() && text::is_agreement(&input.text);
        let answer = ask.in_words(if is_bare_yes { &input.text } else { &words })?;
        if input.about.is_partial && !ask.is_refused_by(&answer) {
            return Failure::Refused
                .err("Not all of this request has arrived, so it cannot be agreed to yet.");
        }
        self.tap(Action::Answer {
            request: id,
            answer,
        });
        Ok(())
    }

    /// Takes one tap or reply towards a request's questions, and answers it after the last.
    fn advance(
        &self,
        request: &Request,
        step: Option<usize>,
        label: Option<&str>,
        words: Option<&str>,
    ) -> Result<()> {
        let Ask::Questions(questions) = &request.prompt.ask else {
            return Ok(());
        };
        let table = self.files.progress::<Progress>();
        let lock = self.files.lock_progress()?;
        let mut progress = table.get(&request.group).unwrap_or_default();
        let at = progress.answered.len();
        let current = questions
            .get(at)
            .filter(|_| step.is_none_or(|step| step == at));
        let question =
            current.ok_or_else(|| Failure::NotFound.because("That question has been answered."))?;
        take(&mut progress, question, label, words)?;
        if progress.answered.len() < questions.len() {
            table.put(&request.group, &progress)?;
            self.files.note_progress();
            return Ok(());
        }
        drop(lock);
        self.answer(
            &request.group,
            &Answer::Picks(progress.answered),
            Consent::default(),
        )
    }
}

fn take(
    progress: &mut Progress,
    question: &Question,
    label: Option<&str>,
    words: Option<&str>,
) -> Result<()> {
    let labels = || question.options.iter().map(|option| option.label.as_str());
    // Where only an option will do, its name is as good as a tap.
    let named = words
        .filter(|_| !question.takes_words)
        .and_then(|words| labels().find(|label| words.eq_ignore_ascii_case(label)));
    let label = label.or(named);
    let words = words.filter(|_| named.is_none());
    let ticked = &mut progress.ticked;
    match label.map(str::to_owned) {
        Some(label) if question.several && ticked.contains(&label) => {
            ticked.retain(|other| *other != label)
        }
        label => ticked.extend(label),
    }
    if question.several && label.is_some() {
        return Ok(());
    }
    let in_order = labels()
        .map(str::to_owned)
        .filter(|label| ticked.contains(label));
    let pick = Pick {
        labels: in_order.collect(),
        words: words.map(str::to_owned),
        shown: None,
    };
    question.check(&pick)?;
    progress.answered.push(pick);
    progress.ticked.clear();
    Ok(())
}
