//! Bar charts as SVG.

use std::fmt;

use fanline::bench::amount;
use serde::{Deserialize, Serialize};

const WIDTH: usize = 760;
const LABEL_WIDTH: usize = 290;
const LONGEST_BAR: f64 = 400.0;
const ROW_HEIGHT: usize = 21;

#[derive(Serialize, Deserialize)]
pub struct Chart {
    pub title: String,
    /// The bars of a group stand together, and are drawn to one scale.
    pub groups: Vec<Vec<Bar>>,
}

#[derive(Serialize, Deserialize)]
pub struct Bar {
    pub label: String,
    pub value: f64,
    pub highlighted: bool,
}

impl fmt::Display for Chart {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let rows: usize = self.groups.iter().map(|group| group.len() * ROW_HEIGHT + ROW_HEIGHT / 2).sum();
        let (height, title) = (rows + 2 * ROW_HEIGHT, &self.title);
        write!(
            f,
            r#"<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {height}" width="{WIDTH}" "#
        )?;
        writeln!(f, r##"role="img" font-family="sans-serif" font-size="13" fill="#1f2328">"##)?;
        writeln!(f, r#"<title>{title}</title><rect width="100%" height="100%" fill="white"/>"#)?;
        writeln!(f, r#"<text x="10" y="22" font-weight="bold">{title}</text>"#)?;
        let mut top = 2 * ROW_HEIGHT - 4;
        for group in &self.groups {
            let largest = group.iter().map(|bar| bar.value).fold(f64::MIN_POSITIVE, f64::max);
            for Bar { label, value, highlighted } in group {
                let (length, baseline) = ((value / largest * LONGEST_BAR).ceil() as usize, top + 12);
                let colour = if *highlighted { "#0969da" } else { "#afb8c1" };
                write!(
                    f,
                    r#"<text x="{}" y="{baseline}" text-anchor="end">{label}</text>"#,
                    LABEL_WIDTH - 8
                )?;
                write!(
                    f,
                    r#"<rect x="{LABEL_WIDTH}" y="{top}" width="{length}" height="16" fill="{colour}"/>"#
                )?;
                writeln!(
                    f,
                    r#"<text x="{}" y="{baseline}">{}</text>"#,
                    LABEL_WIDTH + length + 6,
                    amount(*value)
                )?;
                top += ROW_HEIGHT;
            }
            top += ROW_HEIGHT / 2;
        }
        writeln!(f, "</svg>")
    }
}
