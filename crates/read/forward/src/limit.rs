//! Adaptive concurrency: how many requests a target should have in flight.
//!
//! The limit changes once a round, which is as many replies as the limit. It goes up by one after a quick
//! round, down by a quarter after a slow one, and is halved at once when the target says that it is overloaded.

use std::time::Duration;

const INITIAL: usize = 2;
/// Each request holds its batch, so this also bounds memory.
const MAX: usize = 32;
/// A round is slow if its replies take this many times as long as in the quickest round.
const SLOW: u32 = 2;

#[derive(Clone, Copy, Debug)]
pub(crate) enum Reply {
    /// The latency of a full batch. Smaller ones are quicker whatever the load, and say nothing about it.
    Took(Duration),
    Overloaded,
}

/// Ties a reply to the limit under which its request was sent.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Ticket {
    cuts: u64,
}

#[derive(Debug)]
pub(crate) struct Limit {
    allowed: usize,
    cuts: u64,
    quickest: Duration,
    round: Round,
}

#[derive(Debug, Default)]
struct Round {
    replies: u32,
    latency: Duration,
    most_in_flight: usize,
}

impl Default for Limit {
    fn default() -> Self {
        Self { allowed: INITIAL, cuts: 0, quickest: Duration::MAX, round: Round::default() }
    }
}

impl Limit {
    pub(crate) fn allowed(&self) -> usize {
        self.allowed
    }

    /// Notes how many requests are under way, each time that one is added.
    pub(crate) fn note_in_flight(&mut self, count: usize) {
        self.round.most_in_flight = self.round.most_in_flight.max(count);
    }

    pub(crate) fn ticket(&self) -> Ticket {
        Ticket { cuts: self.cuts }
    }

    pub(crate) fn observe(&mut self, ticket: Ticket, reply: Reply) {
        // A request from before the last cut reports a load that has been dealt with.
        if ticket.cuts != self.cuts {
            return;
        }
        let Reply::Took(latency) = reply else { return self.cut_to(self.allowed / 2) };
        self.round.replies += 1;
        self.round.latency += latency;
        if (self.round.replies as usize) < self.allowed {
            return;
        }
        let round = std::mem::take(&mut self.round);
        let mean = round.latency / round.replies;
        // A request on its own waits for no other, so if it is slow, the target has become slower.
        self.quickest = if self.allowed == 1 { mean } else { self.quickest.min(mean) };
        if mean > self.quickest * SLOW {
            self.cut_to(self.allowed * 3 / 4);
        } else if round.most_in_flight >= self.allowed {
            self.allowed = MAX.min(self.allowed + 1);
        }
    }

    fn cut_to(&mut self, allowed: usize) {
        self.allowed = allowed.max(1);
        self.cuts += 1;
        self.round = Round::default();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Keeps the limit's worth of requests in flight for 200 rounds, against a
    /// server that answers by how many it has. Returns the lowest and highest limit of the second half.
    fn settle(limit: &mut Limit, server: impl Fn(usize, usize) -> Reply) -> (usize, usize) {
        let mut limits = Vec::new();
        for _ in 0..200 {
            let load = limit.allowed();
            let ticket = limit.ticket();
            limit.note_in_flight(load);
            for position in 0..load {
                limit.observe(ticket, server(position, load));
            }
            limits.push(load);
        }
        (*limits[100..].iter().min().unwrap(), *limits[100..].iter().max().unwrap())
    }

    fn queueing(workers: usize, millis: usize) -> impl Fn(usize, usize) -> Reply {
        move |_, load| Reply::Took(Duration::from_millis((millis * load.max(workers) / workers) as u64))
    }

    #[test]
    fn it_settles_around_the_capacity_of_a_server_that_refuses_the_excess() {
        let server = |position, _| {
            if position < 12 { Reply::Took(Duration::from_millis(50)) } else { Reply::Overloaded }
        };
        assert_eq!(settle(&mut Limit::default(), server), (6, 13));
    }

    #[test]
    fn it_keeps_a_server_that_queues_busy_without_doubling_its_latency_for_long() {
        assert_eq!(settle(&mut Limit::default(), queueing(8, 80)), (12, 17));
    }

    #[test]
    fn it_follows_a_server_that_shrinks_slows_down_or_grows() {
        let mut limit = Limit::default();
        settle(&mut limit, queueing(8, 80));
        assert_eq!(settle(&mut limit, queueing(2, 80)), (3, 5));
        assert_eq!(settle(&mut limit, queueing(8, 800)), (12, 17));
        assert_eq!(settle(&mut limit, queueing(100, 80)), (MAX, MAX));
    }

    #[test]
    fn it_does_not_grow_while_it_is_not_used() {
        let mut limit = Limit::default();
        for _ in 0..100 {
            limit.note_in_flight(1);
            limit.observe(limit.ticket(), Reply::Took(Duration::from_millis(5)));
        }
        assert_eq!(limit.allowed(), INITIAL);
    }
}
