//! Saying which instances of an outer `forall` a finding is about.

use hashbrown::HashMap;

use super::Finding;
use crate::ltl::parse::IndexValues;

/// Notes in each finding of an instance how its part is written in `formula`, the whole's text.
pub(crate) fn add_written_parts(findings: &mut [Finding], formula: &str) {
    for finding in findings {
        if let [(start, end)] = finding.ranges[..] {
            finding.with_indices = formula.get(start..end).map(str::to_owned);
        }
    }
}

pub(crate) fn for_instance(values: &IndexValues, text: &str) -> String {
    format!("for {values}: {text}")
}

/// The findings of all instances. One that each of several has is given once.
pub(crate) fn joined_findings(instances: Vec<(IndexValues, Vec<Finding>)>) -> Vec<Finding> {
    let (count, mut alike) = (instances.len(), Vec::<Vec<(IndexValues, Finding)>>::new());
    let mut positions = HashMap::new();
    for (values, findings) in instances {
        let mut repeats = HashMap::<_, usize>::new();
        for finding in findings {
            let Finding { code, severity, waived, location, ranges, .. } = &finding;
            let place = location.as_ref().map(|it| (it.file.clone(), it.line, it.column));
            let kind = (code.clone(), *severity as u8, *waived, place, ranges.clone());
            let nth = repeats.entry(kind.clone()).or_default();
            *nth += 1;
            let at = *positions.entry((kind, *nth)).or_insert(alike.len());
            alike.resize(alike.len().max(at + 1), Vec::new());
            alike[at].push((values.clone(), finding));
        }
    }
    let told = |members: Vec<(IndexValues, Finding)>| match members.len() {
        2.. if members.len() == count => vec![for_every(&members)],
        _ => {
            let named = |(values, it): (_, Finding)| Finding {
                message: for_instance(&values, &it.message),
                ..it
            };
            members.into_iter().map(named).collect()
        }
    };
    alike.into_iter().flat_map(told).collect()
}

fn for_every(members: &[(IndexValues, Finding)]) -> Finding {
    let general = |it: &Finding| match (&it.subformula, &it.with_indices) {
        (Some(own), Some(written)) => {
            it.message.replace(&format!("`{own}`"), &format!("`{written}`"))
        }
        _ => it.message.clone(),
    };
    let ((values, first), others) = (&members[0], members[1..].iter().map(|(_, it)| it));
    let message = match others.clone().all(|it| general(it) == general(first)) {
        true => format!("for every {}: {}", values.names(), general(first)),
        false => {
            format!("for every {}, as {}", values.names(), for_instance(values, &first.message))
        }
    };
    let note = |note: &String| match others.clone().all(|it| it.notes.contains(note)) {
        true => note.clone(),
        false => for_instance(values, note),
    };
    Finding {
        message,
        notes: first.notes.iter().map(note).collect(),
        subformula: first.with_indices.clone().or_else(|| first.subformula.clone()),
        stronger: None,
        ..first.clone()
    }
}
