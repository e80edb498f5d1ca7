//! Reads a formula in each dialect. It must read back as it prints, and keep its value on a trace
//! when it is simplified and when it is translated.
#![no_main]

use lariat::Limits;
use lariat::automata::simplify;
use lariat::ltl::{Dialect, Formula, Parser, Trace};
use lariat_fuzz::{MODEL, checker, loader, shown, translator};

/// A larger formula is only parsed, since the rest would slow the fuzzer down.
const LARGEST: usize = 30;

libfuzzer_sys::fuzz_target!(|text: &str| {
    let trace: Trace = "a; b & p; cycle{a & q; -; b & x = 2}".parse().unwrap();
    for dialect in [Dialect::Default, Dialect::Promela, Dialect::Smv, Dialect::Spin, Dialect::Spot]
    {
        // `H` is an operator, unless a model declares that name.
        if text.contains('H') {
            let model = loader().parse("model.pml", &format!("bool H; {MODEL}")).unwrap();
            shown(checker(&model).dialect(dialect).formula(text));
        }
        let Some(parsed) = shown(Parser::new().dialect(dialect).parse(text)) else { continue };
        let formula = parsed.formula();
        if formula.size() > LARGEST {
            continue;
        }
        assert_eq!(&formula.to_string().parse::<Formula>().unwrap(), formula);
        let value = trace.satisfies(formula);
        assert_eq!(trace.satisfies(&simplify(formula, &Limits::new()).unwrap()), value);
        if let Ok(buchi) = translator().buchi(formula) {
            assert_eq!(buchi.accepts(&trace), value);
        }
    }
});
