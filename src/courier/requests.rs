//! A card in each chat for each request, edited until it shows the outcome.

use std::collections::{HashMap, HashSet};
use std::thread::{Scope, ScopedJoinHandle};
use std::time::Duration;

use super::outbox::{Outbox, Raised};
use super::scheduler::Priority;
use super::sharing::{self, DueCard, Sharing};
use super::standing::{Drawn, Keeper, Placed, Standing};

use crate::chat::cards::{self, Whole};
use crate::control::{Due, Machine, Topic, Waiting};
use crate::daemon::locked;
use crate::model::{Ask, ChatId, Closing, Digest, Outcome, RequestId, Time};

/// How long an answer that was only "sent" is watched for proof.
const PROOF_WITHIN: Duration = Duration::from_secs(600);

const BETWEEN_CHECKS: Duration = Duration::from_millis(100);

/// The files of long requests go on threads of their own, so that no card waits for one.
struct Uploads<'scope, 'env> {
    scope: &'scope Scope<'scope, 'env>,
    under_way: HashMap<(RequestId, ChatId), ScopedJoinHandle<'scope, Result<(), String>>>,
}

pub fn keep_cards(outbox: &Outbox) {
    let keeper = Keeper::new(outbox, outbox.base.files.cards(outbox.bot.id()));
    std::thread::scope(|scope| {
        let mut uploads = Uploads {
            scope,
            under_way: HashMap::new(),
        };
        let mut sharing = HashMap::new();
        keeper.run(Topic::Requests, Duration::ZERO, |keeper, machine| {
            keeper.cards(machine, &mut uploads, &mut sharing)
        });
    });
}

impl<'env> Keeper<'env> {
    fn cards(
        &mut self,
        machine: &dyn Machine,
        uploads: &mut Uploads<'_, 'env>,
        sharing: &mut HashMap<ChatId, Sharing>,
    ) {
        let mut open = machine.waiting();
        open.retain(|waiting| waiting.request.prompt.ask != Ask::Reply);
        // A waiter that is killed rings no bell.
        if !open.is_empty() {
            self.again_in(Duration::from_secs(1));
        }

        self.adopt_raised(&open);

        let chats = machine.settings().telegram.allowed_chat_ids;
        let due = self.due(machine, &open, &chats);
        let mut has_called = false;
        for chat in &chats {
            has_called |= sharing
                .entry(*chat)
                .or_default()
                .announce(self, machine, *chat, &due);
        }
        for waiting in &open {
            self.attach(machine, waiting, uploads);
        }
        uploads
            .under_way
            .retain(|(id, _), _| open.iter().any(|waiting| waiting.request.group == *id));

        // One slow call a pass, so that a new request never queues behind a row of edits.
        let groups: HashSet<&String> = open
            .iter()
            .map(|waiting| &waiting.request.group.0)
            .collect();
        let over: Vec<String> = self
            .all
            .keys()
            .filter(|key| !groups.contains(key) && !sharing::is_shared_card(key))
            .cloned()
            .collect();
        if has_called
            || open.iter().any(|waiting| self.refresh(machine, waiting))
            || over.iter().any(|key| self.retire(machine, key))
            || chats.iter().any(|chat| {
                sharing
                    .entry(*chat)
                    .or_default()
                    .follow_up(self, machine, *chat, &due)
            })
        {
            self.again_in(Duration::ZERO);
        }
    }

    fn due<'w>(
        &mut self,
        machine: &dyn Machine,
        open: &'w [Waiting],
        chats: &[ChatId],
    ) -> Vec<DueCard<'w>> {
        let mut due = Vec::new();
        for waiting in open {
            if !chats
                .iter()
                .any(|chat| self.lacks(&waiting.request.group, *chat))
            {
                due.push(DueCard {
                    waiting,
                    sound: false,
                });
                continue;
            }
            match machine.card_due(&waiting.request) {
                Due::Now { sound } => due.push(DueCard { waiting, sound }),
                Due::Later(wait) => self.again_in(wait),
            }
        }
        due
    }

    /// Follows a card that shows only the start of its request with the whole.
    fn attach(
        &mut self,
        machine: &dyn Machine,
        waiting: &Waiting,
        uploads: &mut Uploads<'_, 'env>,
    ) {
        let outbox = self.outbox;
        let id = &waiting.request.group;
        let copies = self
            .all
            .get(&id.0)
            .map(|standing| standing.copies.clone())
            .unwrap_or_default();
        for (chat, copy) in copies {
            if whole_of(&copy) != Whole::OnItsWay {
                continue;
            }
            let key = (id.clone(), chat);
            let upload = uploads.under_way.entry(key.clone()).or_insert_with(|| {
                let file = cards::file(machine, waiting);
                uploads.scope.spawn(move || {
                    let sent = outbox.deliver(outbox.address(chat, &file), &file, Priority::Reply);
                    sent.map(drop).map_err(|failed| failed.to_string())
                })
            });
            self.again_in(BETWEEN_CHECKS);
            if upload.is_finished()
                && let Some(upload) = uploads.under_way.remove(&key)
            {
                let sent = upload
                    .join()
                    .unwrap_or_else(|_| Err("it could not be made".into()));
                let placed = Placed {
                    has_file: sent.is_ok(),
                    file_problem: sent.err(),
                    ..copy
                };
                self.save(&id.0, |standing| _ = standing.copies.insert(chat, placed));
            }
        }
    }

    /// A chat has one live copy of a card, so the earlier one goes.
    fn adopt_raised(&mut self, open: &[Waiting]) {
        let raised = std::mem::take(&mut *locked(&self.outbox.raised));
        for Raised {
            group,
            chat,
            message,
            is_partial,
        } in raised
        {
            let earlier = self.copy(&group.0, chat);
            let request = open
                .iter()
                .map(|waiting| &waiting.request)
                .find(|request| request.group == group);
            self.save(&group.0, |standing| {
                standing.request = standing.request.take().or(request.cloned());
                standing.copies.insert(
                    chat,
                    Placed {
                        message,
                        shown: Digest::of(&[]),
                        has_file: !is_partial,
                        file_problem: None,
                    },
                );
            });
            if let Some(earlier) = earlier {
                self.outbox.withdraw(chat, earlier.message);
            }
        }
    }

    /// Says whether it made a call.
    fn refresh(&mut self, machine: &dyn Machine, waiting: &Waiting) -> bool {
        let key = &waiting.request.group.0;
        if !self.all.contains_key(key) {
            return false;
        }
        let files = &self.outbox.base.files;
        let card = |copy: &Placed| cards::open(machine, files, waiting, &whole_of(copy));
        self.redraw_each(key, card, Priority::Reply) == Drawn::Changed
    }

    /// Shows a card's outcome. Says whether it made a call.
    fn retire(&mut self, machine: &dyn Machine, key: &str) -> bool {
        let Some(Standing {
            request: Some(request),
            closed,
            ..
        }) = self.all.get(key).cloned()
        else {
            self.forget(key);
            return false;
        };
        let closing = machine
            .closing(&RequestId(key.to_owned()))
            .unwrap_or(Closing {
                at: Time::now(),
                outcome: Outcome::Withdrawn,
                by: None,
            });
        let was = Waiting {
            session: request.session.as_ref().and_then(|id| machine.session(id)),
            request,
        };
        let drawn = self.redraw(
            key,
            &cards::closed(machine, &was, &closing),
            Priority::Reply,
        );
        let may_be_proved = matches!(closing.outcome, Outcome::Sent(_))
            && closed.is_none_or(|at| at.is_within(PROOF_WITHIN));
        if drawn != Drawn::Pending && !may_be_proved {
            self.forget(key);
            self.outbox.base.files.progress::<()>().remove(key);
        } else if closed.is_none() {
            self.save(key, |standing| standing.closed = Some(Time::now()));
        }
        drawn == Drawn::Changed
    }
}

fn whole_of(copy: &Placed) -> Whole {
    match &copy.file_problem {
        Some(problem) => Whole::Refused(problem.clone()),
        None if copy.has_file => Whole::Arrived,
        None => Whole::OnItsWay,
    }
}
