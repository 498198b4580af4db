//! Comparing rows with the published answers at scale 1.

/// How far apart two fractions may be. The answers have two places, and some were summed as floats.
const TOLERANCE: f64 = 0.05;

pub fn check(number: i32, rows: &[Vec<String>]) -> Result<(), String> {
    let answer = tpchgen::q_and_a::answers_sf1::answer(number).expect("there are 22");
    let expected: Vec<_> = answer.trim().lines().skip(1).collect();
    if rows.len() != expected.len() {
        return Err(format!("gave {} rows, not {}", rows.len(), expected.len()));
    }
    for (row, line) in rows.iter().zip(expected) {
        let mut cells: Vec<_> = row.iter().map(|cell| cell.trim()).collect();
        if number == 11 {
            // This answer has lost the last two digits of each key.
            cells[0] = &cells[0][..cells[0].len().saturating_sub(2)];
        }
        let wanted: Vec<_> = line.split('|').map(str::trim).collect();
        if cells.len() != wanted.len() || !cells.iter().zip(wanted).all(|(a, b)| agree(a, b)) {
            return Err(format!("gave {} for {line}", row.join("|")));
        }
    }
    Ok(())
}

fn agree(found: &str, wanted: &str) -> bool {
    match (found.parse::<f64>(), wanted.parse::<f64>()) {
        (Ok(found), Ok(wanted)) => {
            (found - wanted).abs() <= TOLERANCE.min(0.005 + wanted.abs() * 1e-6)
        }
        _ => found == wanted,
    }
}
