//! Prints Markdown tables, each row as soon as it is measured.

use super::measure::Timing;

pub fn print_header(names: &[&str]) {
    println!("\n| {} |", names.join(" | "));
    println!("|{}", "---|".repeat(names.len()));
}

pub fn print_row(cells: impl IntoIterator<Item = impl ToString>) {
    let cells: Vec<String> = cells.into_iter().map(|cell| cell.to_string()).collect();
    println!("| {} |", cells.join(" | "));
}

/// Compares the same work on a usual input and on one ten times its size.
pub fn print_growth(subject: &str, usual: &[Timing], tenfold: &[Timing]) {
    let milliseconds = |timing: &Timing| format!("{:.2}", timing.median.as_secs_f64() * 1e3);
    print_header(&[subject, "Usual, ms", "Ten times, ms", "Ratio"]);
    for (usual, tenfold) in usual.iter().zip(tenfold) {
        print_row([
            usual.name.clone(),
            milliseconds(usual),
            milliseconds(tenfold),
            format!("{:.1}", tenfold.median.div_duration_f64(usual.median)),
        ]);
    }
}
