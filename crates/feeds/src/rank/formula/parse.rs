//! Reads a formula by precedence climbing. Every error says where it is.

use super::{Feature, Formula, Place, Term};

const LONGEST: usize = 4096;
const DEEPEST: usize = 64;

type Unary = fn(f64) -> f64;
type Binary = fn(f64, f64) -> f64;

const COMPARISON: u8 = 1;
const POWER: u8 = 4;

/// With how tightly each binds. A longer sign comes before one that it begins with.
const OPERATORS: [(&str, u8, Binary); 11] = [
    ("<=", COMPARISON, |a, b| (a <= b).into()),
    (">=", COMPARISON, |a, b| (a >= b).into()),
    ("==", COMPARISON, |a, b| (a == b).into()),
    ("!=", COMPARISON, |a, b| (a != b).into()),
    ("<", COMPARISON, |a, b| (a < b).into()),
    (">", COMPARISON, |a, b| (a > b).into()),
    ("+", 2, |a, b| a + b),
    ("-", 2, |a, b| a - b),
    ("*", 3, |a, b| a * b),
    ("/", 3, |a, b| a / b),
    ("^", POWER, f64::powf),
];

#[derive(Clone, Copy)]
enum Function {
    Unary(Unary),
    Binary(Binary),
    If,
}

const FUNCTIONS: [(&str, Function); 11] = [
    ("abs", Function::Unary(f64::abs)),
    ("exp", Function::Unary(f64::exp)),
    ("floor", Function::Unary(f64::floor)),
    ("ln", Function::Unary(f64::ln)),
    ("log2", Function::Unary(f64::log2)),
    ("log10", Function::Unary(f64::log10)),
    ("sqrt", Function::Unary(f64::sqrt)),
    ("max", Function::Binary(f64::max)),
    ("min", Function::Binary(f64::min)),
    ("pow", Function::Binary(f64::powf)),
    ("if", Function::If),
];

struct Parser<'t> {
    text: &'t str,
    /// What is still to be read. It never begins with white space between two tokens.
    rest: &'t str,
    depth: usize,
    mentions: Vec<(Feature, Place)>,
}

pub fn formula(text: &str) -> Result<Formula, String> {
    if text.len() > LONGEST {
        return Err(format!("a formula is at most {LONGEST} bytes"));
    }
    let mut parser = Parser { text, rest: text.trim_start(), depth: 0, mentions: Vec::new() };
    let root = parser.expression(COMPARISON)?;
    match parser.rest {
        "" => Ok(Formula { root, mentions: parser.mentions }),
        _ => Err(parser.expected("an operator")),
    }
}

impl<'t> Parser<'t> {
    /// Takes every operator that binds at least as tightly as `loosest`.
    fn expression(&mut self, loosest: u8) -> Result<Term, String> {
        self.depth += 1;
        if self.depth > DEEPEST {
            return Err(format!("{}: nested more than {DEEPEST} deep", self.place()));
        }
        let (mut left, mut has_compared) = (self.operand()?, false);
        while let Some((sign, binding, apply)) = OPERATORS.iter().find(|it| self.rest.starts_with(it.0))
            && *binding >= loosest
        {
            if *binding == COMPARISON && std::mem::replace(&mut has_compared, true) {
                return Err(format!("{}: comparisons do not chain; write (a < b) * (b < c)", self.place()));
            }
            self.take(sign);
            let right = self.expression(if *binding == POWER { POWER } else { binding + 1 })?;
            left = Term::Binary(*apply, Box::new([left, right]));
        }
        self.depth -= 1;
        Ok(left)
    }

    fn operand(&mut self) -> Result<Term, String> {
        if self.take("-") {
            return Ok(Term::Unary(|it| -it, Box::new(self.expression(POWER)?)));
        }
        if self.take("(") {
            let term = self.expression(COMPARISON)?;
            return if self.take(")") { Ok(term) } else { Err(self.expected("an operator or \")\"")) };
        }
        match self.rest.chars().next() {
            Some('0'..='9' | '.') => self.number(),
            Some(first) if first.is_alphabetic() || first == '_' => self.name(),
            _ => Err(self.expected("a number, a feature or \"(\"")),
        }
    }

    fn number(&mut self) -> Result<Term, String> {
        let (place, mut previous) = (self.place(), ' ');
        let word = self.take_while(|next| {
            let is_exponent_sign =
                "eE".contains(std::mem::replace(&mut previous, next)) && "+-".contains(next);
            next.is_alphanumeric() || next == '.' || is_exponent_sign
        });
        self.rest = self.rest.trim_start();
        let number = word.parse().ok().filter(|number: &f64| number.is_finite());
        number.map(Term::Number).ok_or_else(|| format!("{place}: {word:?} is not a number"))
    }

    fn name(&mut self) -> Result<Term, String> {
        let place = self.place();
        let mut path = vec![self.segment()?];
        while self.take(".") {
            path.push(self.segment()?);
        }
        if self.take("(") {
            return self.call(&path.join("."), place);
        }
        let feature = Feature::named(&path).map_err(|cause| format!("{place}: {cause}"))?;
        let known = self.mentions.iter().position(|(known, _)| *known == feature);
        Ok(Term::Feature(known.unwrap_or_else(|| {
            self.mentions.push((feature, place));
            self.mentions.len() - 1
        })))
    }

    /// A word, or any text in double quotes.
    fn segment(&mut self) -> Result<String, String> {
        let segment = match self.rest.strip_prefix('"').map(|rest| rest.split_once('"')) {
            Some(None) => return Err(format!("{}: this quote is never closed", self.place())),
            Some(Some((quoted, rest))) => {
                self.rest = rest;
                quoted
            }
            None => match self.take_while(|next| next.is_alphanumeric() || next == '_') {
                "" => return Err(self.expected("a name")),
                word => word,
            },
        };
        self.rest = self.rest.trim_start();
        Ok(segment.to_owned())
    }

    fn call(&mut self, name: &str, place: Place) -> Result<Term, String> {
        let Some((_, function)) = FUNCTIONS.iter().find(|(known, _)| *known == name) else {
            let known = FUNCTIONS.map(|(name, _)| name).join(", ");
            return Err(format!("{place}: there is no function {name:?}; there are {known}"));
        };
        let mut terms = vec![self.expression(COMPARISON)?];
        while self.take(",") {
            terms.push(self.expression(COMPARISON)?);
        }
        if !self.take(")") {
            return Err(self.expected("an operator, \",\" or \")\""));
        }
        let given = terms.len();
        let takes = |wanted| format!("{place}: {name} takes {wanted}, not {given}");
        match *function {
            Function::Unary(apply) if given == 1 => Ok(Term::Unary(apply, Box::new(terms.remove(0)))),
            Function::Unary(_) => Err(takes("1 argument")),
            Function::Binary(apply) => {
                Ok(Term::Binary(apply, terms.try_into().map_err(|_| takes("2 arguments"))?))
            }
            Function::If => Ok(Term::If(terms.try_into().map_err(|_| takes("3 arguments"))?)),
        }
    }

    fn take(&mut self, sign: &str) -> bool {
        self.rest.strip_prefix(sign).map(|rest| self.rest = rest.trim_start()).is_some()
    }

    fn take_while(&mut self, mut belongs: impl FnMut(char) -> bool) -> &'t str {
        let (taken, rest) = self.rest.split_at(self.rest.find(|it| !belongs(it)).unwrap_or(self.rest.len()));
        self.rest = rest;
        taken
    }

    fn place(&self) -> Place {
        let read = &self.text[..self.text.len() - self.rest.len()];
        let line = read.rsplit('\n').next().unwrap_or_default();
        Place { line: read.matches('\n').count() + 1, column: line.chars().count() + 1 }
    }

    fn expected(&self, what: &str) -> String {
        match self.rest.split_whitespace().next() {
            Some(found) => format!("{}: expected {what}, found {found:.20?}", self.place()),
            None => format!("{}: expected {what}, but the formula ends", self.place()),
        }
    }
}
