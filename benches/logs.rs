//! Checking a long log, against just parsing it, and by key against without. Peak memory is shown where /proc tells it.
//!
//!     cargo bench --bench logs -- [ROWS]

use std::fs::{self, File};
use std::hint::black_box;
use std::io::{BufRead, BufReader, BufWriter, Result, Write};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

const ROUNDS: usize = 3;

/// None is ever decided, so each is followed to the last row.
const FORMULAS: [&str; 4] = [
    "G(req -> F ack)",
    "G(queue < 100)",
    "G(state == draining -> F[0..20] state == idle)",
    "G(ack -> O req)",
];

#[derive(serde::Deserialize)]
#[expect(dead_code, reason = "a row is only parsed")]
struct Row<'a> {
    time: u64,
    req: bool,
    ack: bool,
    queue: u32,
    state: &'a str,
}

fn write_log(path: &Path, rows: u64, is_csv: bool) -> Result<()> {
    let (mut out, mut random) = (BufWriter::new(File::create(path)?), fastrand::Rng::with_seed(1));
    if is_csv {
        writeln!(out, "time,req,ack,queue,state")?;
    }
    for row in 0..rows {
        let (time, queue) = (1_700_000_000_000 + row * 7, random.u32(..100));
        let (req, ack) = (row == 0 || random.u8(..4) == 0, random.u8(..3) == 0);
        let state = ["idle", "busy", "draining"][if row % 16 == 0 { 0 } else { random.usize(..3) }];
        match is_csv {
            true => writeln!(out, "{time},{req},{ack},{queue},{state}")?,
            false => writeln!(
                out,
                r#"{{"time":{time},"req":{req},"ack":{ack},"queue":{queue},"state":"{state}"}}"#
            )?,
        }
    }
    out.flush()
}

/// A tenth as many keys as rows, of which `open` at a time take turns at random. Each has a request
/// in its first row, and the response in its last.
fn write_keyed_log(path: &Path, rows: u64, open: u64, is_csv: bool) -> Result<()> {
    const ROWS_A_KEY: u64 = 10;
    let (mut out, mut random) = (BufWriter::new(File::create(path)?), fastrand::Rng::with_seed(1));
    if is_csv {
        writeln!(out, "time,id,req,ack")?;
    }
    let mut time = 1_700_000_000_000_u64;
    for first in (0..rows / ROWS_A_KEY).step_by(open as usize) {
        let mut keys = Vec::from_iter(first..first + open);
        for turn in 1..=ROWS_A_KEY {
            random.shuffle(&mut keys);
            for id in &keys {
                let (req, ack) = (turn == 1, turn == ROWS_A_KEY);
                time += 7;
                match is_csv {
                    true => writeln!(out, "{time},r{id},{req},{ack}")?,
                    false => {
                        writeln!(out, r#"{{"time":{time},"id":"r{id}","req":{req},"ack":{ack}}}"#)?
                    }
                }
            }
        }
    }
    out.flush()
}

/// The least that a reader can do: cut CSV into cells of bytes, or a line of JSON into a struct.
fn parse(path: &Path, is_csv: bool) -> Result<()> {
    if is_csv {
        let (mut reader, mut record) = (csv::Reader::from_path(path)?, csv::ByteRecord::new());
        while reader.read_byte_record(&mut record)? {
            black_box(&record);
        }
        return Ok(());
    }
    let (mut reader, mut line) = (BufReader::new(File::open(path)?), String::new());
    while reader.read_line(&mut line)? > 0 {
        black_box(serde_json::from_str::<Row>(&line)?);
        line.clear();
    }
    Ok(())
}

/// Returns the peak of resident memory.
fn check(path: &Path, formulas: &[&str], flags: &[&str]) -> Result<String> {
    let mut command = Command::new(env!("CARGO_BIN_EXE_lariat"));
    command.arg("check").arg(path).args(["--at-end", "pass"]).args(flags).stdout(Stdio::null());
    let mut child = command.args(formulas.iter().flat_map(|formula| ["--ltl", formula])).spawn()?;
    let mut peak = String::new();
    while child.try_wait()?.is_none() {
        let status = fs::read_to_string(format!("/proc/{}/status", child.id())).unwrap_or_default();
        let found = status.lines().find_map(|line| line.strip_prefix("VmHWM:"));
        peak = found.map_or(peak, |size| size.trim().to_owned());
        std::thread::sleep(Duration::from_millis(5));
    }
    assert!(child.wait()?.success(), "the check did not pass");
    Ok(peak)
}

fn timed<T>(best: &mut Duration, work: impl FnOnce() -> T) -> T {
    let (start, outcome) = (Instant::now(), work());
    *best = start.elapsed().min(*best);
    outcome
}

fn main() -> Result<()> {
    let most = std::env::args().find_map(|word| word.parse().ok()).unwrap_or(10_000_000);
    let folder = tempfile::tempdir()?;
    for (name, is_csv) in [("log.csv", true), ("log.jsonl", false)] {
        for rows in [most / 10, most] {
            let path = folder.path().join(name);
            write_log(&path, rows, is_csv)?;
            let ([mut parsing, mut one, mut all], mut peak) = ([Duration::MAX; 3], String::new());
            for _ in 0..ROUNDS {
                timed(&mut parsing, || parse(&path, is_csv))?;
                timed(&mut one, || check(&path, &FORMULAS[..1], &[]))?;
                peak = timed(&mut all, || check(&path, &FORMULAS, &[]))?;
            }
            let [one, all] = [one, all].map(|time| time.div_duration_f64(parsing));
            println!(
                "{name:9} {rows:9} rows: parsed in {parsing:.2?}; one property takes {one:.2} \
                 of that, and four {all:.2}, in {peak}"
            );
        }
        for open in [most / 10_000, most / 10] {
            let path = folder.path().join(name);
            write_keyed_log(&path, most, open.max(1), is_csv)?;
            let ([mut plain, mut keyed], mut peak) = ([Duration::MAX; 2], String::new());
            for _ in 0..ROUNDS {
                timed(&mut plain, || check(&path, &FORMULAS[..1], &[]))?;
                peak = timed(&mut keyed, || check(&path, &FORMULAS[..1], &["--by", "id"]))?;
            }
            let ratio = keyed.div_duration_f64(plain);
            println!(
                "{name:9} {open:9} keys open at once: {ratio:.2} of the {plain:.2?} without keys, in {peak}"
            );
        }
    }
    Ok(())
}
