//! The slips in statements. Assertions, claims and traces are properties, and have none.

use std::sync::Arc;

use super::expressions::{self, literal};
use super::site::{Change, Chooser, Site};
use crate::base::Place;
use crate::models::promela::syntax::tree::{
    Block, Declaration, ExprKind, Initialiser, ParsedExpr, ParsedStatement, Sequence,
    StatementKind, Unit,
};

/// How the text of a statement with others inside starts, unless a macro has made it.
const OPENINGS: [&str; 6] = ["if", "do", "atomic", "d_step", "for", "{"];

pub(super) fn units(units: &mut [Unit], choose: &mut Chooser) {
    for unit in units {
        match unit {
            Unit::Variables(variables) => declaration(variables, choose),
            Unit::Proctype(proctype) => sequence(&mut proctype.body.statements, choose),
            _ => {}
        }
    }
}

fn declaration(declaration: &mut Declaration, choose: &mut Chooser) {
    for declarator in &mut declaration.variables {
        if let Some(Initialiser::Value(value)) = &mut declarator.initial {
            let place = &declarator.place;
            expressions::all(&mut Site::new(place.clone(), choose), place, vec![value]);
        }
    }
}

fn constant(truth: bool, place: &Place) -> StatementKind {
    StatementKind::Condition(ParsedExpr::new(ExprKind::Number(truth.into()), place.clone()))
}

fn is_compound(statement: &ParsedStatement) -> bool {
    use StatementKind::{AssignResult, Block, Do, For, ForIn, If, Unless};
    matches!(
        statement.kind,
        If(_) | Do(_) | Block(..) | Unless(..) | For { .. } | ForIn { .. } | AssignResult(..)
    )
}

/// Where the user has written its start.
fn start(statement: &ParsedStatement) -> Place {
    if is_compound(statement) { statement.start.clone() } else { statement.place.quoted() }
}

/// Its text, or as much of that as is on its first line.
fn opening(statement: &ParsedStatement) -> Place {
    let start = start(statement);
    if !is_compound(statement) {
        return start;
    }
    let (span, whole) = (start.span(), statement.place.span());
    let rest =
        start.after().split("/*").next().and_then(|it| it.split("//").next()).unwrap_or_default();
    let end = span.end + rest.trim_end().len();
    start.source().place(span.start..if whole.end > span.end { whole.end.min(end) } else { end })
}

fn share_a_macro(a: &ParsedStatement, b: &ParsedStatement) -> bool {
    let (a, b) = (start(a), start(b));
    Arc::ptr_eq(a.source(), b.source())
        && a.span().start < b.span().end
        && b.span().start < a.span().end
}

fn is_from_macro(statement: &ParsedStatement) -> bool {
    use StatementKind::{AssignResult, Unless};
    is_compound(statement)
        && !matches!(
            statement.kind,
            StatementKind::Block(Block::Inline, _) | Unless(..) | AssignResult(..)
        )
        && !OPENINGS.contains(&statement.start.text())
}

fn sequence(statements: &mut Sequence, choose: &mut Chooser) {
    let lengths: Vec<_> = statements.chunk_by(share_a_macro).map(<[_]>::len).collect();
    let mut rest = std::mem::take(statements).into_iter();
    for length in lengths {
        let mut alike: Vec<_> = rest.by_ref().take(length).collect();
        if length > 1 || is_from_macro(&alike[0]) {
            macro_call(&mut alike, choose);
        } else if let Some(second) = split(&mut alike[0], choose) {
            alike.push(second);
        } else {
            statement(&mut alike[0], choose);
        }
        statements.append(&mut alike);
    }
}

/// The statements that one call of a macro has made can only be dropped together.
fn macro_call(statements: &mut Sequence, choose: &mut Chooser) {
    use StatementKind::{Assert, Declare, Print};
    let mut site = Site::new(start(&statements[0]), choose);
    let is_plain = |it: &ParsedStatement| {
        it.labels.is_empty()
            && start(it).span() == site.original.span()
            && !matches!(it.kind, Declare(_))
    };
    let has_effect = statements.iter().any(|it| !matches!(it.kind, Assert(_) | Print(..)));
    let is_call = !site.original.macro_notes().is_empty();
    if is_call
        && has_effect
        && statements.iter().all(is_plain)
        && site.offer_whole(Change::Drop, "skip")
    {
        statements.truncate(1);
        statements[0].place = site.edited.unwrap_or(site.original);
        statements[0].kind = constant(true, &statements[0].place);
    }
}

/// Returns the second half, if the statement is a block that is to be split.
fn split(statement: &mut ParsedStatement, choose: &mut Chooser) -> Option<ParsedStatement> {
    let StatementKind::Block(block @ (Block::Atomic | Block::DStep), body) = &mut statement.kind
    else {
        return None;
    };
    // A variable that is declared in the first half would be unknown in the second.
    let declares = body.iter().position(|it| matches!(it.kind, StatementKind::Declare(_)));
    let at = (1..declares.map_or(body.len(), |it| it + 1)).find(|&at| {
        let is_jump = matches!(body[at].kind, StatementKind::Goto(_) | StatementKind::Break);
        let mut site = Site::new(opening(&body[at]), choose);
        let start = site.original.span().start;
        body[at].labels.is_empty()
            && !is_jump
            && !share_a_macro(&body[at - 1], &body[at])
            && site.offer(
                Change::Split,
                start..start,
                &format!("}}; {} {{ ", statement.start.text()),
            )
    })?;
    let (place, start) = (body[at].place.clone(), body[at].start.clone());
    Some(ParsedStatement {
        labels: Vec::new(),
        kind: StatementKind::Block(*block, body.split_off(at)),
        place,
        start,
    })
}

/// Removing an option that starts with a guard is the same as making that false, and is not offered.
fn option(statements: &mut Sequence, choose: &mut Chooser) {
    let first = &statements[0];
    let is_guard = matches!(&first.kind, StatementKind::Condition(it) if !is_run(it) && literal(it).is_none_or(|it| it == 0));
    if !is_guard && first.labels.is_empty() && !matches!(first.kind, StatementKind::Declare(_)) {
        let is_else = matches!(first.kind, StatementKind::Else);
        let mut site = Site::new(opening(first), choose);
        let start = site.original.span().start;
        let is_chosen = match is_else {
            true => site.original.text() == "else" && site.offer_whole(Change::Option, "false"),
            false => site.offer(Change::Option, start..start, "false -> "),
        };
        if let Some(edited) = site.edited.filter(|_| is_chosen) {
            let place = edited.moved(start..start + "false".len());
            let guard = ParsedStatement {
                labels: Vec::new(),
                kind: constant(false, &place),
                start: place.clone(),
                place,
            };
            statements.splice(..usize::from(is_else), [guard]);
            return;
        }
    }
    sequence(statements, choose);
}

fn is_run(expr: &ParsedExpr) -> bool {
    matches!(*expr.kind, ExprKind::Run { .. })
}

fn statement(whole: &mut ParsedStatement, choose: &mut Chooser) {
    match &mut whole.kind {
        StatementKind::Declare(variables) => declaration(variables, choose),
        StatementKind::If(options) | StatementKind::Do(options) => {
            options.iter_mut().for_each(|it| option(it, choose));
        }
        StatementKind::Block(_, body)
        | StatementKind::AssignResult(_, body)
        | StatementKind::ForIn { body, .. } => {
            sequence(body, choose);
        }
        StatementKind::Unless(main, escape) => {
            [main, escape]
                .into_iter()
                .filter(|it| !is_from_macro(it))
                .for_each(|it| statement(it, choose));
        }
        StatementKind::For { from, to, body, .. } => {
            let header = whole.start.to(&to.place);
            let close = header.after().find(')').map_or(0, |at| at + 1);
            let header = header.moved(header.span().start..header.span().end + close);
            expressions::all(&mut Site::new(header.clone(), choose), &header, vec![from, to]);
            sequence(body, choose);
        }
        _ => simple(whole, choose),
    }
}

fn simple(statement: &mut ParsedStatement, choose: &mut Chooser) {
    let place = statement.place.quoted();
    let mut site = Site::new(place.clone(), choose);
    let can_be_dropped = match &statement.kind {
        StatementKind::Condition(it) => is_run(it),
        kind => matches!(kind, StatementKind::Assign(..) | StatementKind::Send { .. }),
    };
    match &mut statement.kind {
        kind if can_be_dropped && site.offer_whole(Change::Drop, "skip") => {
            *kind = constant(true, &place)
        }
        StatementKind::Condition(guard) => {
            let truths: &[bool] = match literal(guard) {
                Some(0) => &[true],
                Some(_) => return,
                None if is_run(guard) => &[],
                None => &[true, false],
            };
            match truths.iter().find(|it| site.offer_whole(Change::Guard, &it.to_string())) {
                Some(&truth) => statement.kind = constant(truth, &place),
                None if truths.len() != 1 => expressions::one(&mut site, guard),
                None => {}
            }
        }
        StatementKind::Assign(target, value) => {
            // In `a[0]++` the target is also a part of the value.
            let parts = if target.place.span() == value.place.span() {
                Vec::new()
            } else {
                vec![target, value]
            };
            expressions::all(&mut site, &place, parts);
        }
        StatementKind::Return(value) => expressions::all(&mut site, &place, vec![value]),
        StatementKind::Send { channel, values, .. } => {
            expressions::all(&mut site, &place, [channel].into_iter().chain(values).collect());
        }
        StatementKind::Receive(receive) => {
            let parts = [&mut receive.channel].into_iter().chain(&mut receive.fields);
            expressions::all(&mut site, &place, parts.collect());
        }
        StatementKind::Select { from, to, bare, .. } => {
            expressions::all(&mut site, &place, vec![from, to]);
            *bare &= site.edited.as_ref().is_none_or(|it| it.text().matches('(').count() == 1);
        }
        _ => {}
    }
    if let Some(edited) = site.edited {
        statement.place = edited;
    }
}
