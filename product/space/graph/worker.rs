//! One thread's expansion of a batch of states, in this order: `prepare`, `number_lists`, `enter`,
//! `reach_deferred`, `write_records` and `report`. Only the second and the last change the graph's annotations, and
//! so need a lock.

use std::ops::Range;

use super::annotations::{Annotations, Flaw, FlawSite};
use super::links::{Keep, Links};
use crate::base::Result;
use crate::product::model::successors::{Outcome, Participant, ProcessId, Rename, Successors};
use crate::product::model::{Choice, Stepper, Truth};
use crate::product::space::lists::ListCache;
use crate::product::space::store::{Admission, Batch, StateId, Store};
use crate::product::tuning::Tuning;

/// How many values a [`ProcessId`] can have.
const PROCESS_IDS: usize = 1 << u8::BITS;

pub(super) struct Worker<'m> {
    pub stepper: Box<dyn Stepper + 'm>,
    /// The states to expand. [`StateId::NONE`] stands for the start, whose successors are the
    /// initial states.
    ids: Vec<StateId>,
    /// The same as ranges, and then their words.
    ranges: Vec<Range<u32>>,
    states: Vec<u64>,
    /// The given states that a search on the fly has expanded already.
    recorded: Vec<StateId>,
    /// How many of the given states are dealt with, including those.
    handled: usize,
    /// The deferred states among the successors of all these.
    reached: Vec<StateId>,
    successors: Successors,
    /// For each state, where its steps end.
    ends: Vec<u32>,
    /// Where the words of each target start, apart from run-time errors.
    starts: Vec<u32>,
    batch: Batch,
    flaw_sites: [Option<FlawSite>; 2],
    /// Scratch space: for each target, the position of its state in `ids`.
    owners: Vec<u32>,
    /// Scratch space for one state's probes and one step's participants.
    truths: Vec<Truth>,
    list: Vec<Participant>,
    renames: Vec<Rename>,
    /// For each state the thread's own number of its valuation, and for each step of its list of
    /// participants and of its renaming.
    valuations: Vec<u32>,
    participants: Vec<u32>,
    renamings: Vec<u32>,
    known_valuations: ListCache<Truth>,
    known_participants: ListCache<Participant>,
    known_renamings: ListCache<Rename>,
    /// For each process, the number of the list with it alone, once known. This spares most
    /// lookups.
    single_movers: [Option<u32>; PROCESS_IDS],
}

impl<'m> Worker<'m> {
    pub(super) fn new(stepper: Box<dyn Stepper + 'm>, probes: usize, tuning: &Tuning) -> Self {
        Self {
            stepper,
            ids: Vec::new(),
            ranges: Vec::new(),
            states: Vec::new(),
            recorded: Vec::new(),
            handled: 0,
            reached: Vec::new(),
            successors: Successors::holding(tuning.successor_words),
            ends: Vec::new(),
            starts: Vec::new(),
            batch: Batch::default(),
            flaw_sites: [None; 2],
            owners: Vec::new(),
            truths: vec![Truth::False; probes],
            list: Vec::new(),
            renames: Vec::new(),
            valuations: Vec::new(),
            participants: Vec::new(),
            renamings: Vec::new(),
            known_valuations: ListCache::default(),
            known_participants: ListCache::default(),
            known_renamings: ListCache::default(),
            single_movers: [None; PROCESS_IDS],
        }
    }

    /// The successors in the batch, for [`Store::make_room`].
    pub(super) fn successors(&self) -> impl Iterator<Item = &[u64]> {
        let steps = self.successors.steps.iter().filter(|step| step.outcome != Outcome::Fault);
        steps.map(|step| self.successors.target(step))
    }

    /// The words that the batch's records take.
    pub(super) fn record_words(&self, links: &Links) -> usize {
        links.words_for(self.ends.len(), self.successors.steps.len())
    }

    /// The number of each step's target, after `enter`.
    pub(super) fn targets(&mut self) -> &[u32] {
        self.batch.ids()
    }

    /// The states that `enter` has added, even if it could not add all.
    pub(super) fn fresh(&mut self) -> impl Iterator<Item = Range<u32>> {
        self.batch.take_fresh()
    }

    /// The states that `reach_deferred` has found.
    pub(super) fn reached(&mut self) -> impl Iterator<Item = StateId> {
        self.reached.drain(..)
    }

    pub(super) fn release(&mut self, store: &mut Store) {
        store.release(&mut self.batch);
    }

    /// Computes and packs the successors of the `given` states, or of the first few if they have
    /// many. With `None`, those are the initial states. False if one does not fit the store's layout.
    pub(super) fn prepare(
        &mut self,
        store: &Store,
        links: &Links,
        given: Option<&[Range<u32>]>,
    ) -> Result<bool> {
        self.successors.clear();
        self.flaw_sites = [None; 2];
        for list in
            [&mut self.ends, &mut self.valuations, &mut self.participants, &mut self.renamings]
        {
            list.clear();
        }
        let width = store.width();
        match given {
            Some(given) => self.expand(store, links, given)?,
            None => {
                self.stepper.steps_from(None, &mut self.successors)?;
                self.ids = vec![StateId::NONE];
                self.ends.push(self.successors.steps.len() as u32);
            }
        }
        if !self.successors.plain_starts(width, &mut self.starts) {
            self.flaw_sites[Flaw::Failure as usize] = self.first_failure();
            if !self.successors.padded_starts(width, &mut self.starts)? {
                return Ok(false);
            }
        }
        Ok(store.stage(&self.successors.words, &self.starts, &mut self.batch))
    }

    fn expand(&mut self, store: &Store, links: &Links, given: &[Range<u32>]) -> Result<()> {
        let (all, width) = (given.iter().cloned().flatten().map(StateId), store.width());
        self.ids.clear();
        given.iter().for_each(|ids| self.ids.extend(ids.clone().map(StateId)));
        self.handled = self.ids.len();
        self.recorded.clear();
        if links.caches_records {
            self.recorded.extend(self.ids.extract_if(.., |id| links.has_record(*id)));
        }
        let mut ranges = given;
        if self.ids.len() < self.handled {
            self.ranges.clear();
            self.ranges.extend(self.ids.iter().map(|id| id.0..id.0 + 1));
            ranges = &self.ranges;
        }
        store.read(ranges, &mut self.states, &mut self.batch);
        self.stepper.steps_from_each(&self.states, width, &mut self.successors, &mut self.ends)?;
        if let Some(&first_left) = self.ids.get(self.ends.len()) {
            self.handled = all.take_while(|&id| id != first_left).count();
            self.recorded.truncate(self.handled - self.ends.len());
        }
        if links.keep >= Keep::Paths {
            self.find_deadlock(width)?;
        }
        if links.keep >= Keep::Edges {
            for state in self.states.chunks_exact(width).take(self.ends.len()) {
                self.stepper.probe(state, &mut self.truths)?;
                self.valuations.push(self.known_valuations.intern(&self.truths));
            }
        }
        if links.keep >= Keep::Movers {
            self.list_participants();
        }
        if links.keep == Keep::Renamings {
            self.list_renamings();
        }
        Ok(())
    }

    /// Each expanded state with its steps.
    fn expansions(&self) -> impl Iterator<Item = (StateId, Range<usize>)> {
        let steps = self
            .ends
            .iter()
            .scan(0, |start, &end| Some(std::mem::replace(start, end as usize)..end as usize));
        self.ids.iter().copied().zip(steps)
    }

    fn find_deadlock(&mut self, width: usize) -> Result<()> {
        let mut start = 0;
        for (at, &end) in self.ends.iter().enumerate() {
            if end == start && !self.stepper.is_valid_end(&self.states[at * width..][..width])? {
                self.flaw_sites[Flaw::Deadlock as usize] = Some((self.ids[at], None));
                break;
            }
            start = end;
        }
        Ok(())
    }

    fn first_failure(&self) -> Option<FlawSite> {
        self.expansions().find_map(|(id, steps)| {
            let mut steps = self.successors.steps[steps].iter();
            Some((id, Some(Choice(steps.position(|step| step.outcome != Outcome::Done)? as u32))))
        })
    }

    /// As [`Successors::participants`] for each step, but in one pass.
    fn list_participants(&mut self) {
        let mut partners = self.successors.partners.iter().peekable();
        let mut statements = self.successors.statements.iter().peekable();
        for (index, step) in (0..).zip(&self.successors.steps) {
            self.list.clear();
            self.list
                .extend((step.mover != ProcessId::NOBODY).then(|| Participant::from(step.mover)));
            while let Some((_, partner)) = partners.next_if(|(at, _)| *at == index) {
                self.list.push((*partner).into());
            }
            while let Some((_, statement)) = statements.next_if(|(at, _)| *at == index) {
                self.list.push(*statement);
            }
            let mut intern = || self.known_participants.intern(&self.list);
            self.participants.push(match self.list[..] {
                [Participant { statement: None, process }] => {
                    *self.single_movers[usize::from(process.0)].get_or_insert_with(intern)
                }
                _ => intern(),
            });
        }
    }

    fn list_renamings(&mut self) {
        let mut renames = self.successors.renames.iter().peekable();
        for index in 0..self.successors.steps.len() as u32 {
            self.renames.clear();
            while let Some((_, rename)) = renames.next_if(|(at, _)| *at == index) {
                self.renames.push(*rename);
            }
            self.renamings.push(self.known_renamings.intern(&self.renames));
        }
    }

    pub(super) fn has_new_lists(&self) -> bool {
        self.known_valuations.has_news()
            || self.known_participants.has_news()
            || self.known_renamings.has_news()
    }

    /// Learns the graph's numbers for the lists that this thread has met for the first time.
    #[inline(never)]
    pub(super) fn number_lists(&mut self, annotations: &mut Annotations) {
        self.known_valuations.share(|list| annotations.valuations.intern(list));
        self.known_renamings.share(|list| annotations.renamings.intern(list));
        self.known_participants.share(|list| {
            annotations.participants.add(list);
            annotations.participant_lists.intern(list)
        });
    }

    /// Adds the new successors to the store, and notes their parents. False if it ran out of room;
    /// the batch must then be done again.
    pub(super) fn enter(&mut self, store: &Store, links: &Links, admission: Admission) -> bool {
        let is_whole = store.enter(&mut self.batch, admission);
        let steps = &self.successors.steps;
        let has_target = |at: &usize| steps[*at].outcome != Outcome::Fault;
        if links.keep >= Keep::Paths {
            // A loop over each state's steps would mispredict its end.
            self.owners.clear();
            self.owners.resize(steps.len() + 1, 0);
            self.ends.iter().for_each(|&end| self.owners[end as usize] += 1);
            let (mut owner, mut kept) = (0, 0);
            for at in 0..steps.len() {
                owner += self.owners[at];
                self.owners[kept] = owner;
                kept += usize::from(has_target(&at));
            }
            for (at, id) in self.batch.added() {
                links.set_parent(id, self.ids[self.owners[at] as usize]);
            }
        }
        if is_whole && self.starts.len() < steps.len() {
            let mut found = std::mem::take(self.batch.ids()).into_iter();
            let all = (0..steps.len()).map(|at| has_target(&at).then(|| found.next()).flatten());
            self.batch.ids().extend(all.map(|id| id.unwrap_or(StateId::NONE.0)));
        }
        is_whole
    }

    /// Finds the deferred states among the successors. Each gets the parent by which the sweep came to
    /// it, which is the nearer to the start.
    pub(super) fn reach_deferred(&mut self, links: &Links) {
        let mut reach = |parent, target| {
            links.set_parent(target, parent);
            self.reached.push(target);
        };
        for (at, &target) in (0..).zip(&*self.batch.ids()) {
            if links.take_deferred(StateId(target)) {
                reach(self.ids[self.ends.partition_point(|&end| end <= at)], StateId(target));
            }
        }
        for (parent, record) in self.recorded.iter().filter_map(|&id| Some((id, links.record(id)?)))
        {
            let targets = (0..record.choices()).map(|choice| record.target(choice));
            targets.filter(|&it| links.take_deferred(it)).for_each(|target| reach(parent, target));
        }
    }

    /// Returns where the first record starts, or `None` if there is no room for them.
    pub(super) fn write_records(&mut self, links: &Links) -> Option<usize> {
        let first = links.allot(self.record_words(links))?;
        self.participants.iter_mut().for_each(|own| *own = self.known_participants.shared(*own));
        self.renamings.iter_mut().for_each(|own| *own = self.known_renamings.shared(*own));
        let (targets, mut start, mut at) = (&*self.batch.ids(), 0, first);
        for ((&id, &end), &valuation) in self.ids.iter().zip(&self.ends).zip(&self.valuations) {
            let steps = std::mem::replace(&mut start, end as usize)..end as usize;
            let lists = [targets, &self.participants, &self.renamings];
            let lists = lists.map(|it| it.get(steps.clone()).unwrap_or_default());
            at = links.write_record(at, id, self.known_valuations.shared(valuation), lists);
        }
        Some(first)
    }

    /// Adds the batch's flaws and counts. Returns how many of the given states are dealt with.
    pub(super) fn report(&self, annotations: &mut Annotations) -> usize {
        annotations.model_bytes = self.stepper.bytes();
        annotations.has_faults |= self.starts.len() < self.successors.steps.len();
        for (first, site) in annotations.flaw_sites.iter_mut().zip(self.flaw_sites) {
            *first = first.or(site);
        }
        if self.ids != [StateId::NONE] {
            annotations.transitions += self.starts.len() as u64;
        }
        self.handled
    }
}
