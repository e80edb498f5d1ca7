//! The values of the cells in a CSV log. A cell has no type, so it is read as a number, a truth
//! value or a text, whichever the atom needs.

use std::borrow::Cow;
use std::cmp::Ordering;

use csv::ByteRecord;

use crate::ltl::atom::{Arithmetic, AtomError, Scalar, Slot, Valuation};

/// What pandas, R, spreadsheets and databases write for no value.
const NO_VALUE: [&str; 10] =
    ["", "NaN", "-NaN", "NA", "N/A", "#N/A", "<NA>", "null", "None", "\\N"];

/// The digits between two thousands separators.
const GROUP_DIGITS: usize = 3;

/// An `f64` holds every whole number of this many digits exactly.
const EXACT_DIGITS: usize = 15;

/// The decimal mark of a column, which decides whether `1,234` and `1.234` are fractions or
/// thousands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum DecimalMark {
    Point,
    Comma,
    /// No cell has shown it, but the separator suggests a point: `1.234` is a fraction, and `1,234`
    /// is an error.
    LikelyPoint,
    /// Both `1.234` and `1,234` are errors.
    Unknown,
}

/// The cells of one row. The slot of a variable is the index of its column.
pub(super) struct Cells<'r> {
    pub record: &'r ByteRecord,
    /// The decimal mark of each column.
    pub decimals: &'r [DecimalMark],
}

impl DecimalMark {
    /// The decimal mark that `cell` must have, if it is a number with only one of the two.
    pub(super) fn shown_by(cell: &[u8]) -> Option<Self> {
        let text = str::from_utf8(content(cell)).ok()?.trim();
        let [point, comma] = ['.', ','].map(|mark| with_mark(text, mark).is_some());
        (point != comma).then_some(if point { Self::Point } else { Self::Comma })
    }
}

/// A cell without the spaces around it. This also removes the quotes in `1, "a"`, which the CSV
/// reader keeps because a space comes before them.
#[inline]
pub(super) fn content(cell: &[u8]) -> &[u8] {
    match cell.trim_ascii() {
        [b'"', inner @ .., b'"'] if cell[0] != b'"' => inner.trim_ascii(),
        trimmed => trimmed,
    }
}

/// Whether a cell has a space, an opening quote and no closing one. The CSV reader ignores a quote
/// after a space, so it has split `1, "a,b"` inside the quotes.
#[inline]
pub(super) fn has_cut_quote(cell: &[u8]) -> bool {
    cell.first().is_some_and(u8::is_ascii_whitespace)
        && cell.trim_ascii_start().starts_with(b"\"")
        && cell.iter().filter(|&&byte| byte == b'"').count() % 2 == 1
}

/// Reads `text` as a number with the decimal mark `mark`. Other punctuation must separate
/// thousands.
fn with_mark(text: &str, mark: char) -> Option<Scalar<'static>> {
    let (whole, fraction) = text.split_at(text.find(mark).unwrap_or(text.len()));
    let is_grouping = |c: char| matches!(c, '.' | ',' | '\'' | '’') || c.is_whitespace();
    let groups: Vec<_> = whole.trim_start_matches(['-', '+']).split(is_grouping).collect();
    let is_grouped = (1..=GROUP_DIGITS).contains(&groups[0].len())
        && !groups[0].starts_with('0')
        && groups[1..].iter().all(|group| group.len() == GROUP_DIGITS);
    let plain = whole.replace(is_grouping, "") + &fraction.replacen(mark, ".", 1);
    Scalar::number(&plain).filter(|_| groups.len() == 1 || is_grouped)
}

/// Whether a cell is a number or a truth value, and so probably not the name of a column.
pub(super) fn is_value(text: &str) -> bool {
    let is_truth = ["true", "false"].iter().any(|word| text.eq_ignore_ascii_case(word));
    is_truth || ['.', ','].into_iter().any(|mark| with_mark(text, mark).is_some())
}

#[inline]
pub(crate) fn truth_word(cell: &[u8]) -> Option<bool> {
    let is = |word: &[u8]| cell.eq_ignore_ascii_case(word);
    // Matching on the length first saves comparisons.
    match cell.len() {
        4 if is(b"true") => Some(true),
        5 if is(b"false") => Some(false),
        3 if is(b"yes") => Some(true),
        2 if is(b"on") => Some(true),
        _ => (is(b"no") || is(b"off")).then_some(false),
    }
}

/// The fast path for a short number such as `-12.5`: its digits as a whole number, -125, and how
/// many of them follow the point.
#[inline]
fn plain_digits(cell: &[u8]) -> Option<(i64, usize)> {
    let (sign, digits) = cell.strip_prefix(b"-").map_or((1, cell), |digits| (-1, digits));
    if digits.len() > EXACT_DIGITS || !digits.first()?.is_ascii_digit() {
        return None;
    }
    let (mut value, mut point) = (0, None);
    for (at, &byte) in digits.iter().enumerate() {
        match byte {
            b'0'..=b'9' => value = value * 10 + i64::from(byte - b'0'),
            b'.' if point.is_none() => point = Some(at),
            _ => return None,
        }
    }
    Some((sign * value, point.map_or(0, |at| digits.len() - at - 1)))
}

impl Cells<'_> {
    #[inline]
    fn cell(&self, column: Slot) -> &[u8] {
        content(&self.record[column.0])
    }

    /// The value of a cell that [`plain_digits`] does not settle.
    fn slow_value(&self, column: Slot) -> Result<Scalar<'_>, AtomError> {
        let cell = self.cell(column);
        if let Some(truth) = truth_word(cell) {
            return Ok(Scalar::Truth(truth));
        }
        let text = String::from_utf8_lossy(cell);
        let written = text.trim();
        if NO_VALUE.iter().any(|word| written.eq_ignore_ascii_case(word)) {
            return Ok(Scalar::Missing);
        }
        if let Some(infinite) = written.parse().ok().filter(|real: &f64| real.is_infinite())
            && !written.contains(|c: char| c.is_ascii_digit())
        {
            return Ok(Scalar::Real(infinite));
        }
        if !written.starts_with(|c: char| c.is_ascii_digit() || "-+−.,".contains(c)) {
            return Ok(Scalar::Text(text));
        }
        let written = written.replace('−', "-");
        Ok(match (with_mark(&written, '.'), with_mark(&written, ','), self.decimals[column.0]) {
            (None, None, _) => Scalar::Text(text),
            (Some(only), None, _) | (None, Some(only), _) => only,
            (Some(point), Some(comma), _) if point == comma => point,
            (Some(number), _, DecimalMark::Point) | (_, Some(number), DecimalMark::Comma) => number,
            (Some(number), _, DecimalMark::LikelyPoint) if written.contains('.') => number,
            _ => {
                let doubt = "could be a fraction or thousands: save numbers without grouping, \
                             and fractions with other than three decimals";
                return Err(AtomError::of(&written, doubt));
            }
        })
    }
}

impl Valuation for Cells<'_> {
    #[inline]
    fn arithmetic(&self) -> Arithmetic {
        Arithmetic::Fractional
    }

    #[inline]
    fn value(&self, column: Slot) -> Result<Scalar<'_>, AtomError> {
        let cell = self.cell(column);
        let has_point =
            || matches!(self.decimals[column.0], DecimalMark::Point | DecimalMark::LikelyPoint);
        match plain_digits(cell) {
            Some((whole, 0)) => Ok(Scalar::Whole(whole.into())),
            Some((digits, decimals)) if decimals != GROUP_DIGITS || has_point() => {
                Ok(Scalar::Real(digits as f64 / 10_i64.pow(decimals as u32) as f64))
            }
            _ => self.slow_value(column),
        }
    }

    #[inline]
    fn is_true(&self, column: Slot) -> Result<bool, AtomError> {
        match self.cell(column) {
            [digit @ b'0'..=b'9'] => Ok(*digit != b'0'),
            cell => truth_word(cell).map_or_else(|| self.value(column)?.is_true(), Ok),
        }
    }

    #[inline]
    fn text(&self, column: Slot) -> Option<Cow<'_, [u8]>> {
        Some(self.cell(column).into())
    }

    /// Whether the cell equals `text`, ignoring letter case as a spreadsheet does. Comparing a
    /// number with a bare word (`is_word`) is an error, while a text in quotes, such as `"200"`, is
    /// compared with the cell as written.
    #[inline]
    fn is(&self, column: Slot, text: &str, is_word: bool) -> Result<bool, AtomError> {
        let cell = self.cell(column);
        if cell.eq_ignore_ascii_case(text.as_bytes()) {
            return Ok(true);
        }
        if !cell.is_ascii() {
            return match String::from_utf8_lossy(cell) {
                Cow::Owned(garbled) if !text.is_ascii() => {
                    Err(AtomError::of(&garbled, "is not UTF-8: save the log as that"))
                }
                own => Ok(own.trim().to_lowercase() == text.to_lowercase()),
            };
        }
        if is_word
            && let Some(truth) = truth_word(text.as_bytes())
            && truth_word(cell) == Some(truth)
        {
            return Ok(true);
        }
        let may_be_number = is_word && cell.last().is_some_and(u8::is_ascii_digit);
        match may_be_number && matches!(self.value(column), Ok(Scalar::Whole(_) | Scalar::Real(_)))
        {
            true => Err(AtomError::Word(text.to_owned())),
            false => Ok(false),
        }
    }

    #[inline]
    fn order(&self, left: &Scalar, right: &Scalar) -> Result<Option<Ordering>, AtomError> {
        let folded = |text| str::trim(text).chars().flat_map(char::to_lowercase);
        match (left, right) {
            (Scalar::Text(left), Scalar::Text(right)) => Ok(Some(folded(left).cmp(folded(right)))),
            _ => left.order(right),
        }
    }

    fn are_equal(&self, left: Slot, right: Slot) -> Result<bool, AtomError> {
        if self.cell(left).eq_ignore_ascii_case(self.cell(right)) {
            return Ok(true);
        }
        Ok(match (self.value(left)?, self.value(right)?) {
            (Scalar::Missing, Scalar::Missing) => true,
            // `on` reads as a truth value, but compared with `idle` it is just another text.
            (Scalar::Truth(_), Scalar::Text(_)) | (Scalar::Text(_), Scalar::Truth(_)) => false,
            (left, right) => self.order(&left, &right)? == Some(Ordering::Equal),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(cell: &str, decimal: DecimalMark) -> Option<f64> {
        let record = ByteRecord::from(vec![cell]);
        Cells { record: &record, decimals: &[decimal] }.value(Slot(0)).ok()?.shown().as_f64()
    }

    #[test]
    fn a_number_that_reads_one_way_needs_no_evidence() {
        for cell in ["-1234.5", " -1234,5", "-1,234.5", "−1.234,50", "-1\u{a0}234,5", "-1.2345E3"]
        {
            assert_eq!(read(cell, DecimalMark::Unknown), Some(-1234.5), "{cell}");
        }
        assert_eq!(read("0,125", DecimalMark::Unknown), Some(0.125));
        assert_eq!(read("1.2.2024", DecimalMark::Unknown), None);
    }

    #[test]
    fn one_that_reads_two_ways_follows_the_other_cells() {
        assert_eq!(read("1,234", DecimalMark::Comma), Some(1.234));
        assert_eq!(read("1,234", DecimalMark::Point), Some(1234.0));
        assert_eq!(read("1.234", DecimalMark::Comma), Some(1234.0));
        assert_eq!(read("1.234", DecimalMark::LikelyPoint), Some(1.234));
        assert_eq!(read("1,234", DecimalMark::LikelyPoint), None);
        assert_eq!(read("1.234", DecimalMark::Unknown), None);
    }
}
