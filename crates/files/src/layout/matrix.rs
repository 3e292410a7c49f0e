//! The opening lines of a Matrix Market file: a banner, comments, and `rows columns entries`.

use crate::{BadLine, lines::Line, split::Separator};

pub struct Matrix {
    /// Only one triangle is listed.
    pub symmetric: bool,
    pub size_line: u64,
    pub entries: u64,
}

/// `None` if the file has no banner.
pub fn find(head: &[Line]) -> Result<Option<Matrix>, BadLine> {
    let Some(banner) = head.iter().find(|line| !line.is_blank()) else { return Ok(None) };
    let words = banner.text.to_lowercase();
    if !banner.is_comment() || !words.trim_start_matches(['%', ' ']).starts_with("matrixmarket") {
        return Ok(None);
    }
    if !words.contains("coordinate") {
        return Err(banner.bad("only the coordinate form of Matrix Market lists follows"));
    }
    let size = head.iter().find(|line| !line.is_blank() && !line.is_comment()).unwrap_or(banner);
    let numbers: Vec<_> = Separator::Spaces.sample(size).iter().map(|cell| cell.value().parse()).collect();
    let [Ok(_), Ok(_), Ok(entries)] = numbers[..] else {
        return Err(size.bad("expected Matrix Market's size line: rows, columns and entries"));
    };
    let symmetric = words.contains("symmetric") || words.contains("hermitian");
    Ok(Some(Matrix { symmetric, size_line: size.number, entries }))
}

impl Matrix {
    pub fn check_count(&self, found: u64) -> Result<(), String> {
        let (line, entries) = (self.size_line, self.entries);
        let verdict = match found.cmp(&entries) {
            std::cmp::Ordering::Equal => return Ok(()),
            std::cmp::Ordering::Less => "is truncated",
            std::cmp::Ordering::Greater => "has too many rows",
        };
        Err(format!("the file {verdict}: line {line} promises {entries} entries, and there are {found}"))
    }
}
