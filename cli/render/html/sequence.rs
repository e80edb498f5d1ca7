//! The layout of a sequence chart: a lane for each process, a row for each step.

use std::collections::VecDeque;

use hashbrown::HashMap;

use super::markup::{label, width};
use super::stretch::Stretch;
use lariat::product::RunStep;
use lariat::product::Transfer;

// Lengths are in pixels, and the `LONGEST_` ones in characters.

/// The height of the lanes' names, and of a step.
pub(super) const HEAD: usize = 34;
pub(super) const ROW: usize = 28;

/// Left of the lanes stand the loop's arrow and the step numbers, and then a space for short arrows.
pub(super) const NUMBERS: usize = 60;
const GUTTER: usize = NUMBERS + 12;
const NARROWEST_LANE: usize = 84;
const LONGEST_NAME: usize = 24;
const LONGEST_TEXT: usize = 48;
const LONGEST_MESSAGE: usize = 24;

/// The length of the arrow for a message whose other end is not in the chart.
const STUB: usize = 52;

/// The lane of steps that no process takes, as in a graph or a log.
const NO_PROCESS: &str = "model";

/// Lanes take these colours in turn. The stylesheet has others for a dark page.
pub(super) const COLOURS: [&str; 6] =
    ["#2563eb", "#c2410c", "#15803d", "#be185d", "#856404", "#0f766e"];

/// The space around a lane's name, and after a row's text.
const PADDING: usize = 24;
/// The space between two lanes.
const LANE_GAP: usize = 8;
/// How far a row's middle is lowered, to stand level with its text.
const BASELINE: usize = 2;

/// The space before a row's messages, and before its text.
const TEXT_GAP: usize = 10;

/// How far from its target an arrow's tip and its two barbs end, and their angle in radians.
const TIP_GAP: f64 = 5.0;
const BARB_LENGTH: f64 = 13.0;
const BARB_ANGLE: f64 = 0.3;

type Point = (usize, usize);

#[derive(Default)]
pub(super) struct Sequence {
    pub width: usize,
    pub height: usize,
    pub lanes: Vec<Lane>,
    pub rows: Vec<Row>,
    pub arrows: Vec<Arrow>,
    /// The top of the cycle.
    pub cycle: Option<usize>,
}

pub(super) struct Lane {
    pub name: String,
    pub x: usize,
    pub width: usize,
    pub colour: usize,
}

pub(super) struct Row {
    pub number: u64,
    pub x: usize,
    pub y: usize,
    /// None for a step of no lane, such as the initial state.
    pub colour: Option<usize>,
    pub text: String,
    /// What it sends and receives. Along an arrow that would cover other rows.
    pub messages: String,
    /// The messages and the text stand right of this, clear of the step's arrows.
    reach: usize,
}

pub(super) struct Arrow {
    pub from: Point,
    pub to: Point,
}

impl Sequence {
    /// Nothing, for a run that does not say what its steps do.
    pub(super) fn new(stretch: &Stretch) -> Option<Self> {
        if stretch.steps.iter().all(|step| step.process().is_none() && step.text().is_none()) {
            return None;
        }
        let mut chart = Self {
            width: GUTTER,
            height: stretch.steps.len() * ROW + ROW / 2,
            cycle: stretch.cycle.map(|start| start * ROW),
            ..Self::default()
        };
        let has_processes = stretch.steps.iter().any(|step| step.process().is_some());
        let (mut lanes, mut arrows) = (HashMap::new(), Arrows::default());
        for (at, (step, number)) in stretch.steps.iter().zip(stretch.numbers()).enumerate() {
            let y = at * ROW + ROW / 2 + BASELINE;
            let mut lane = |name| *lanes.entry(name).or_insert_with(|| chart.add_lane(name));
            let mover = step.process().or((!has_processes).then_some(NO_PROCESS));
            let mut row = Row::new(number, step, mover.map(&mut lane), y);
            for transfer in step.messages() {
                let ends = [transfer.sender(), transfer.receiver()];
                let [from, to] = ends.map(|name| Some((lane(name?).0, y)));
                // An arrow from an earlier row slants, so it crosses this row only near its end.
                let sent = arrows.add(transfer, from, to);
                let sent = sent.map(|(x, y)| (x.min(row.x + NARROWEST_LANE), y));
                let ends = [from, to, sent].into_iter().flatten();
                row.reach = ends.map(|(x, _)| x).fold(row.reach, usize::max);
            }
            chart.rows.push(row);
        }
        chart.arrows = arrows.all;
        let ends = chart.rows.iter().map(|row| row.text_x() + width(&row.text) + PADDING);
        chart.width = ends.fold(chart.width + LANE_GAP, usize::max);
        Some(chart)
    }

    /// Gives the new lane's middle and its colour.
    fn add_lane(&mut self, name: &str) -> (usize, usize) {
        let name = label(name, LONGEST_NAME);
        let width = (width(&name) + PADDING).max(NARROWEST_LANE);
        let (x, colour) = (self.width + width / 2, self.lanes.len() % COLOURS.len());
        self.lanes.push(Lane { name, x, width: width - LANE_GAP, colour });
        self.width += width;
        (x, colour)
    }
}

impl Row {
    fn new(number: u64, step: &RunStep, lane: Option<(usize, usize)>, y: usize) -> Self {
        let executed = step.executed();
        let text = match executed.as_deref() {
            Some(text) => text,
            None if number == 0 => "initial state",
            None if step.process().is_none() && step.changes().is_empty() => "nothing changes",
            None => "",
        };
        let messages: Vec<_> = step.messages().iter().map(|it| caption(it, step)).collect();
        let x = lane.map_or(GUTTER - LANE_GAP / 2, |(x, _)| x);
        Self {
            number,
            x,
            y,
            colour: lane.map(|(_, colour)| colour),
            text: label(text, LONGEST_TEXT),
            messages: label(&messages.join("; "), LONGEST_TEXT),
            reach: x,
        }
    }

    pub(super) fn messages_x(&self) -> usize {
        self.reach + TEXT_GAP
    }

    pub(super) fn text_x(&self) -> usize {
        let gap = if self.messages.is_empty() { 0 } else { TEXT_GAP };
        self.messages_x() + width(&self.messages) + gap
    }
}

/// The message, after its channel unless the statement names that.
fn caption(transfer: &Transfer, step: &RunStep) -> String {
    let (channel, message) = (transfer.channel(), transfer.message());
    let name = channel.split('[').next().unwrap_or(channel);
    if step.executed().is_some_and(|text| text.contains(name)) {
        label(message, LONGEST_MESSAGE)
    } else {
        label(&format!("{channel}: {message}"), LONGEST_MESSAGE)
    }
}

/// Pairs each message that is received with the oldest like it in its channel.
#[derive(Default)]
struct Arrows<'a> {
    all: Vec<Arrow>,
    /// By channel and message, the arrows of the sends that have not been received.
    under_way: HashMap<(&'a str, &'a str), VecDeque<usize>>,
}

impl<'a> Arrows<'a> {
    /// Gives the point of an earlier send that this transfer completes.
    fn add(
        &mut self,
        transfer: &'a Transfer,
        from: Option<Point>,
        to: Option<Point>,
    ) -> Option<Point> {
        let queue = self.under_way.entry((transfer.channel(), transfer.message())).or_default();
        let (from, to) = match (from, to) {
            (Some(from), Some(to)) => (from, to),
            (Some(from), None) => {
                queue.push_back(self.all.len());
                (from, (from.0 - STUB, from.1 + ROW / 2))
            }
            (None, to) => match (to?, queue.pop_front()) {
                (to, Some(sent)) => {
                    self.all[sent].to = to;
                    return Some(self.all[sent].from);
                }
                (to, None) => ((to.0 - STUB, to.1 - ROW / 2), to),
            },
        };
        self.all.push(Arrow { from, to });
        None
    }
}

impl Arrow {
    /// The line and its head as one path, since markers need identifiers that are unique in a page.
    pub(super) fn path(&self) -> String {
        let [x, y, to_x, to_y] = [self.from.0, self.from.1, self.to.0, self.to.1].map(|n| n as f64);
        // A message to oneself bows out to the left of the lane.
        let bow = if self.from.0 == self.to.0 { STUB as f64 } else { 0.0 };
        let (via_x, via_y) = ((x + to_x) / 2.0 - bow, (y + to_y) / 2.0);
        let angle = (to_y - via_y).atan2(to_x - via_x);
        let back = |length: f64, turn: f64| {
            let (sin, cos) = (angle + turn).sin_cos();
            format!("{:.1} {:.1}", to_x - length * cos, to_y - length * sin)
        };
        let (tip, left, right) =
            (back(TIP_GAP, 0.0), back(BARB_LENGTH, BARB_ANGLE), back(BARB_LENGTH, -BARB_ANGLE));
        format!("M{x} {y}Q{via_x} {via_y} {tip}M{left}L{tip} {right}")
    }
}
