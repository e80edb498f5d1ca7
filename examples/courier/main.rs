//! Holds the courier in Rust to the suite that its other forms are held to.

mod courier;

fn main() -> Result<(), lariat::Error> {
    let suite = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/courier/lariat.toml");
    let report = lariat::properties::Checker::new(&courier::Courier).suite(suite)?;
    report.assert_passed();
    print!("{report}");
    Ok(())
}
