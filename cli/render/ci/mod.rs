//! Reports for continuous integration: JUnit and SARIF.
