//! One model under stateright's checkers and under Lariat, as ratios of their best times.
//!
//!     cargo bench --bench stateright --features stateright -- [WORKERS] [THREADS]

#[path = "../examples/commit/protocol.rs"]
mod protocol;

use std::time::{Duration, Instant};

use lariat::product::Stateright;
use lariat::properties::Checker;
use protocol::Commit;
use stateright::{Checker as _, Model};

const ROUNDS: usize = 3;

fn main() {
    let mut numbers = std::env::args().filter_map(|word| word.parse().ok());
    let (workers, threads) = (numbers.next().unwrap_or(8), numbers.next().unwrap_or(1));
    let peer = || Commit { workers }.checker().threads(threads);
    let lariat = || {
        let model = Stateright::new(Commit { workers });
        let report = Checker::new(&model).threads(threads).formula("G consistent").unwrap();
        report.assert_passed();
        report.results()[0].states() as usize
    };
    let contenders: [(&str, &dyn Fn() -> usize); 3] = [
        ("lariat", &lariat),
        ("stateright, breadth first", &|| peer().spawn_bfs().join().unique_state_count()),
        ("stateright, depth first", &|| peer().spawn_dfs().join().unique_state_count()),
    ];
    let (mut best, mut counts) = ([Duration::MAX; 3], Vec::new());
    for _ in 0..ROUNDS {
        for ((_, explore), best) in contenders.iter().zip(&mut best) {
            let start = Instant::now();
            counts.push(explore());
            *best = start.elapsed().min(*best);
        }
    }
    assert!(counts.iter().all(|&count| count == counts[0]), "the counts differ: {counts:?}");
    println!("two-phase commit, {workers} workers, {} states, {threads} threads", counts[0]);
    for ((name, _), time) in contenders.iter().zip(best) {
        println!("{name:26} {time:8.2?} {:5.2} of Lariat's time", time.div_duration_f64(best[0]));
    }
}
