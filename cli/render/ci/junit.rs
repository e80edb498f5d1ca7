//! JUnit XML: a test suite for each model and a test case for each result.

use quick_junit::{NonSuccessKind, TestCase, TestCaseStatus, TestSuite, XmlString};

use super::{failure_summary, last_steps, shown_run};
use lariat::Severity;
use lariat::product::Run;
use lariat::properties::{CheckResult, Finding, Report, Status, Verdict};

/// The suite of the results and findings that belong to no model.
const NO_MODEL: &str = "suite";

/// CI servers cut or refuse long texts, and a run's end matters most.
const MOST_STEPS: usize = 200;

pub(crate) fn junit(report: &Report) -> String {
    let results = report
        .results()
        .iter()
        .map(|result| (result.model().unwrap_or(NO_MODEL), result_case(result)));
    let findings = report.findings().iter().filter(|finding| finding.severity() != Severity::Note);
    let findings = findings.map(|finding| (NO_MODEL, finding_case(finding)));
    let mut suites: Vec<TestSuite> = Vec::new();
    for (model, mut case) in results.chain(findings) {
        let name = xml(model);
        case.set_classname(name.clone());
        let known = suites.iter().rposition(|suite| suite.name == name);
        let at = known.unwrap_or_else(|| {
            suites.push(TestSuite::new(name));
            suites.len() - 1
        });
        suites[at].add_test_case(case);
    }
    let mut document = quick_junit::Report::new("lariat");
    if let Some((suite, shard)) = suites.first_mut().zip(report.shard()) {
        suite.add_property(("shard", shard.to_string().as_str()));
    }
    document.add_test_suites(suites);
    document.to_string().expect("writing to a string cannot fail")
}

/// `XmlString` drops the control characters that XML forbids, but not these two.
fn xml(text: &str) -> XmlString {
    XmlString::new(text.replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}"))
}

fn result_case(result: &CheckResult) -> TestCase {
    let kind = match result.status() {
        Status::Unknown => NonSuccessKind::Error,
        _ => NonSuccessKind::Failure,
    };
    let problem = failure_summary(result).map(|(code, sentence)| (kind, code, sentence));
    let mut case = case(result.name(), problem, &details(result));
    if let Some(at) = result.location() {
        case.extra.insert("file".into(), xml(at.file()));
        case.extra.insert("line".into(), at.line().to_string().into());
    }
    case
}

fn finding_case(finding: &Finding) -> TestCase {
    let is_unanswered = finding.code() == "undecided-mutants";
    let kind = if is_unanswered { NonSuccessKind::Error } else { NonSuccessKind::Failure };
    let problem = (kind, finding.code(), finding.message().to_owned());
    let name = format!("{}: {}", finding.code(), finding.message());
    case(&name, (finding.is_error() || is_unanswered).then_some(problem), &finding.to_string())
}

fn case(name: &str, problem: Option<(NonSuccessKind, &str, String)>, details: &str) -> TestCase {
    let Some((kind, code, sentence)) = problem else {
        let mut case = TestCase::new(xml(name), TestCaseStatus::success());
        case.system_out = (!details.is_empty()).then(|| xml(details));
        return case;
    };
    let mut status = TestCaseStatus::non_success(kind);
    // Some CI servers show only the message, and others only the text.
    let text =
        if details.contains(&sentence) { details } else { &format!("{sentence}\n{details}") };
    status.set_type(xml(code)).set_message(xml(&sentence)).set_description(xml(text.trim_end()));
    TestCase::new(xml(name), status)
}

fn details(result: &CheckResult) -> String {
    let mut parts: Vec<_> =
        result.description().into_iter().chain(result.formula()).map(str::to_owned).collect();
    parts.extend(result.restrictions());
    parts.extend_from_slice(result.notes());
    let keys = result.keys().iter().filter(|it| it.verdict() == Verdict::Violated).take(MOST_STEPS);
    parts.extend(keys.map(|it| format!("violated for {}", it.key())));
    parts.extend(result.findings().iter().map(Finding::to_string));
    parts.extend(shown_run(result).filter(|_| result.model().is_some()).map(steps));
    parts.join("\n")
}

fn steps(run: &Run) -> String {
    let (mut lines, mut next, end) = (Vec::new(), 0, run.prefix_end());
    for (number, step) in last_steps(run, MOST_STEPS) {
        if number > next {
            lines.push(format!("({} steps left out)", number - next));
        }
        if number > end && next <= end + 1 {
            lines.push("-- then for ever:".to_owned());
        }
        let label = if step.log_row().is_some() { String::new() } else { format!("{number}: ") };
        lines.push(label + &super::step_text(step));
        next = number + 1;
    }
    lines.join("\n")
}
