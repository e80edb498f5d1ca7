//! The buffer in which a model hands over states. It is reused, so the hot loop allocates nothing.

use std::cmp::Ordering;

use crate::base::Limit;

/// A process, for fairness. The process that starts a step is its *mover*, and any others that take
/// part, as in a rendezvous, are its *partners*. A process is enabled in a state if it is the mover
/// of a step there.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct ProcessId(pub u8);

impl ProcessId {
    /// The mover of an initial state, and of every step of a model that has no processes.
    pub(crate) const NOBODY: Self = Self(u8::MAX);

    /// `None` past the last number that a process can have.
    #[inline]
    pub(crate) fn new(number: usize) -> Option<Self> {
        u8::try_from(number).ok().map(Self).filter(|&process| process != Self::NOBODY)
    }
}

/// That a process has another number in the stored target of a step than in its source.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Rename {
    pub from: ProcessId,
    pub to: ProcessId,
}

/// A statement of a Promela model, or a name for steps, to which fairness is owed. A bound model
/// numbers them alike at every level of reduction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct FairStatement(pub u32);

/// What takes part in a step, and can be owed fairness: a process, or a fair statement in a process.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Participant {
    pub statement: Option<FairStatement>,
    pub process: ProcessId,
}

impl From<ProcessId> for Participant {
    fn from(process: ProcessId) -> Self {
        Self { statement: None, process }
    }
}

/// The participants that a search has met.
#[derive(Clone, Debug, Default)]
pub(crate) struct Participants {
    /// One more than the highest process.
    pub processes: usize,
    /// Those that are statements, sorted.
    pub statements: Vec<Participant>,
    /// Whether steps rename processes. `processes` then counts all that can be renamed.
    pub are_renamed: bool,
}

impl Participants {
    pub(crate) fn add(&mut self, participants: &[Participant]) {
        for participant in participants {
            if participant.statement.is_none() {
                self.processes = self.processes.max(usize::from(participant.process.0) + 1);
            } else if let Err(at) = self.statements.binary_search(participant) {
                self.statements.insert(at, *participant);
            }
        }
    }

    #[inline]
    pub(crate) fn count(&self) -> usize {
        self.processes + self.statements.len()
    }
}

/// A set of processes.
#[derive(Clone, Copy, Default)]
pub(crate) struct ProcessSet([u64; Self::WORDS]);

impl ProcessSet {
    const WORDS: usize = (1 << u8::BITS) / u64::BITS as usize;
    const PER_WORD: u8 = u64::BITS as u8;

    #[inline(always)]
    pub(crate) fn insert(&mut self, process: ProcessId) {
        self.0[usize::from(process.0 / Self::PER_WORD)] |= 1 << (process.0 % Self::PER_WORD);
    }
}

/// How a step ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub(crate) enum Outcome {
    Done,
    /// An assertion failed on the way, and the run goes on.
    AssertionFailed,
    /// A run-time error. The step has no target, and its words are ignored.
    Fault,
}

/// One step in [`Successors`].
#[derive(Clone, Copy, Debug)]
pub(crate) struct StepEntry {
    /// Where the target's words lie in the buffer.
    pub start: u32,
    pub end: u32,
    pub mover: ProcessId,
    pub outcome: Outcome,
}

/// Steps, and the words of their targets. The fields are open so that a model can amend
/// or take back what it has pushed.
#[derive(Debug)]
pub(crate) struct Successors {
    pub words: Vec<u64>,
    pub steps: Vec<StepEntry>,
    /// Each partner with the index of its step, in the order of the steps.
    pub partners: Vec<(u32, ProcessId)>,
    /// Likewise each fair statement that a step executes.
    pub statements: Vec<(u32, Participant)>,
    /// Likewise each process that has another number in a step's target.
    pub renames: Vec<(u32, Rename)>,
    /// The most words, and the most steps, that [`check_size`](Self::check_size) lets pass.
    most: usize,
}

impl Default for Successors {
    fn default() -> Self {
        Self::holding(Self::MOST_WORDS)
    }
}

impl Successors {
    /// Offsets and choices have 32 bits. This leaves room to add two of them.
    pub(crate) const MOST_WORDS: usize = i32::MAX as usize;

    /// The successors of a batch of states end once they take this many words.
    pub(crate) const BATCH_WORDS: usize = 1 << 18;

    /// An empty buffer for at most this many words, and as many steps.
    pub(crate) fn holding(most: usize) -> Self {
        let (words, steps, partners, statements, renames) = Default::default();
        Self { words, steps, partners, statements, renames, most: most.min(Self::MOST_WORDS) }
    }

    /// Fails if the buffer has more than it may hold. Its offsets must then not be used.
    #[inline]
    pub(super) fn check_size(&self) -> Result<(), Limit> {
        if self.words.len().max(self.steps.len()) > self.most { Err(Limit::Memory) } else { Ok(()) }
    }

    /// The [work](super::Stepper::work) of handling these steps.
    pub(crate) fn work(&self) -> usize {
        const STEP_WORK: usize = 25;
        STEP_WORK * (self.steps.len() + 1) + self.words.len()
    }

    pub(crate) fn clear(&mut self) {
        self.words.clear();
        self.steps.clear();
        self.forget_participants();
    }

    /// Forgets what takes part in the steps so far, but for their movers.
    #[inline]
    pub(crate) fn forget_participants(&mut self) {
        self.partners.clear();
        self.statements.clear();
        self.renames.clear();
    }

    /// Notes that the mover of the step that was pushed last executes a fair statement in it.
    pub(crate) fn add_statement(&mut self, statement: FairStatement) {
        let at = self.steps.len() - 1;
        let executed = Participant { statement: Some(statement), process: self.steps[at].mover };
        self.statements.push((at as u32, executed));
    }

    /// Appends a step. It does not check the size, which is done once for all the steps of a state.
    #[inline]
    pub(crate) fn push(&mut self, target: &[u64], mover: ProcessId, outcome: Outcome) {
        let start = self.words.len() as u32;
        self.words.extend_from_slice(target);
        self.steps.push(StepEntry { start, end: self.words.len() as u32, mover, outcome });
    }

    /// Adds a process to the step that was pushed last.
    pub(crate) fn add_partner(&mut self, partner: ProcessId) {
        self.partners.push((self.steps.len() as u32 - 1, partner));
    }

    /// Adds these processes, apart from its mover, to the step that was pushed last.
    #[inline(always)]
    pub(crate) fn add_partners(&mut self, mover: ProcessId, partners: &ProcessSet) {
        for (word, mut pids) in (0..).zip(partners.0) {
            while pids != 0 {
                let partner = ProcessId(word * ProcessSet::PER_WORD + pids.trailing_zeros() as u8);
                if partner != mover {
                    self.add_partner(partner);
                }
                pids &= pids - 1;
            }
        }
    }

    /// What takes part in a step: its mover, its partners, and then its fair statements.
    pub(crate) fn participants(&self, step: usize) -> impl Iterator<Item = Participant> {
        fn of<T: Copy>(list: &[(u32, T)], step: usize) -> impl Iterator<Item = T> {
            let later = &list[list.partition_point(|(at, _)| (*at as usize) < step)..];
            later.iter().take_while(move |(at, _)| *at as usize == step).map(|(_, it)| *it)
        }
        let mover = Some(self.steps[step].mover).filter(|&mover| mover != ProcessId::NOBODY);
        let processes = mover.into_iter().chain(of(&self.partners, step));
        processes.map(Participant::from).chain(of(&self.statements, step))
    }

    /// Lists where each target starts. False unless all have `width` words and no step fails.
    #[inline]
    pub(crate) fn plain_starts(&self, width: usize, starts: &mut Vec<u32>) -> bool {
        let mut odd = 0;
        starts.clear();
        starts.extend(self.steps.iter().map(|step| {
            odd |= (step.end - step.start) ^ width as u32 | step.outcome as u32;
            step.start
        }));
        odd == 0
    }

    /// Lists where the target of each step that has one starts, and pads it to `width` words. False
    /// if one is longer.
    pub(crate) fn padded_starts(
        &mut self,
        width: usize,
        starts: &mut Vec<u32>,
    ) -> Result<bool, Limit> {
        starts.clear();
        for step in self.steps.iter().filter(|step| step.outcome != Outcome::Fault) {
            let (target, copy) = (step.start as usize..step.end as usize, self.words.len());
            match target.len().cmp(&width) {
                Ordering::Greater => return Ok(false),
                Ordering::Equal => starts.push(step.start),
                Ordering::Less if copy + width > self.most => return Err(Limit::Memory),
                Ordering::Less => {
                    self.words.extend_from_within(target);
                    self.words.resize(copy + width, 0);
                    starts.push(copy as u32);
                }
            }
        }
        Ok(true)
    }

    #[inline]
    pub(crate) fn target(&self, step: &StepEntry) -> &[u64] {
        &self.words[step.start as usize..step.end as usize]
    }
}
