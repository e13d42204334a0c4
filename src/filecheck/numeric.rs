//! Numeric blocks, such as `[[#%.4x,NEXT:BASE+8]]`.

use regex::regex;

use super::Problem::{Invalid, NoValue, Unsupported};
use super::Result;
use super::variables::{Value, Variables, split_name};

const TOO_LARGE: super::Problem = Unsupported("a number of more than 127 bits");

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
enum Digits {
    #[default]
    Unsigned,
    Signed,
    LowerHex,
    UpperHex,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct NumberFormat {
    digits: Digits,
    /// The least number of digits.
    precision: u8,
    has_0x: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Number {
    pub value: i128,
    pub format: NumberFormat,
}

#[derive(Clone, Debug)]
enum Operand {
    Constant(i128),
    /// Unlike a constant, `@LINE` has a format.
    Line(usize),
    Variable(String),
}

#[derive(Clone, Debug)]
struct Summand {
    is_subtracted: bool,
    operand: Operand,
}

/// What stands between `[[#` and `]]`.
#[derive(Clone, Debug)]
pub struct Numeric {
    format: Option<NumberFormat>,
    pub defines: Option<String>,
    /// Without any, the block matches every number.
    terms: Vec<Summand>,
}

impl NumberFormat {
    fn parse(text: &str) -> Result<Self> {
        let shape = regex!(r"^%(#?)(?:\.([0-9]+))?([udxX])$").captures(text);
        let found = shape.ok_or(Unsupported("an unusual format"))?;
        let digits = match &found[3] {
            "u" => Digits::Unsigned,
            "d" => Digits::Signed,
            "x" => Digits::LowerHex,
            _ => Digits::UpperHex,
        };
        let precision = found.get(2).map_or("0", |digits| digits.as_str()).parse();
        let format = NumberFormat {
            digits,
            precision: precision.or(Err(Unsupported("a precision above 255")))?,
            has_0x: !found[1].is_empty(),
        };
        if format.has_0x && !format.is_hex() {
            return Err(Invalid("`#` in a decimal format"));
        }
        Ok(format)
    }

    fn is_hex(self) -> bool {
        matches!(self.digits, Digits::LowerHex | Digits::UpperHex)
    }

    fn prefix(self) -> &'static str {
        if self.has_0x { "0x" } else { "" }
    }

    /// A regex for any number in this format.
    pub fn wildcard(self) -> String {
        let (sign, letters) = match self.digits {
            Digits::Unsigned => ("", ""),
            Digits::Signed => ("-?", ""),
            Digits::LowerHex => ("", "a-f"),
            Digits::UpperHex => ("", "A-F"),
        };
        let (prefix, digit) = (self.prefix(), format!("[0-9{letters}]"));
        match self.precision {
            0 => format!("{sign}{prefix}{digit}+"),
            least => format!("{sign}{prefix}(?:[1-9{letters}]{digit}*)?{digit}{{{least}}}"),
        }
    }

    /// The number that [`Self::wildcard`] has matched.
    pub fn read(self, text: &[u8]) -> Result<Number> {
        let digits = String::from_utf8_lossy(&text[self.prefix().len()..]);
        let radix = if self.is_hex() { 16 } else { 10 };
        Ok(Number {
            value: i128::from_str_radix(&digits, radix).or(Err(TOO_LARGE))?,
            format: self,
        })
    }
}

impl Number {
    pub fn spelling(self) -> Result<String> {
        let Number { value, format } = self;
        if value < 0 && format.digits != Digits::Signed {
            return Err(NoValue);
        }
        let sign = if value < 0 { "-" } else { "" };
        let (prefix, size) = (format.prefix(), value.unsigned_abs());
        let width = usize::from(format.precision);
        Ok(match format.digits {
            Digits::Unsigned | Digits::Signed => format!("{sign}{size:0width$}"),
            Digits::LowerHex => format!("{prefix}{size:0width$x}"),
            Digits::UpperHex => format!("{prefix}{size:0width$X}"),
        })
    }
}

/// The operand that a text starts with, and the rest.
fn split_operand(text: &str, line: Option<usize>) -> Result<(Operand, &str)> {
    if let Some(rest) = text.strip_prefix("@LINE") {
        let line = line.ok_or(Unsupported("@LINE outside the check file"))?;
        return Ok((Operand::Line(line), rest));
    }
    if let Some((name, rest)) = split_name(text) {
        return Ok((Operand::Variable(name.to_owned()), rest));
    }
    let constant = regex!(r"^-?(?:0x[0-9a-fA-F]+|[1-9][0-9]*|0)").find(text);
    let constant = constant.ok_or(Unsupported("an unusual operand"))?.as_str();
    let value = if constant.contains('x') {
        i128::from_str_radix(&constant.replace("0x", ""), 16)
    } else {
        constant.parse()
    };
    let operand = Operand::Constant(value.or(Err(TOO_LARGE))?);
    Ok((operand, &text[constant.len()..]))
}

fn parse_sum(text: &str, line: Option<usize>) -> Result<Vec<Summand>> {
    let mut terms = Vec::new();
    let mut is_subtracted = false;
    let mut rest = text;
    loop {
        let (operand, after) = split_operand(rest.trim_ascii_start(), line)?;
        terms.push(Summand {
            is_subtracted,
            operand,
        });
        let after = after.trim_ascii_start();
        if after.is_empty() {
            return Ok(terms);
        }
        is_subtracted = after.starts_with('-');
        let next = after.strip_prefix(['+', '-']);
        rest = next.ok_or(Unsupported("an expression that is not a sum"))?;
    }
}

impl Numeric {
    /// `line` is the value of `@LINE`.
    pub fn parse(text: &str, line: Option<usize>) -> Result<Self> {
        if text.contains('(') {
            return Err(Unsupported("a call or parentheses"));
        }
        let (format, rest) = match text.split_once(',') {
            Some((format, rest)) => (Some(NumberFormat::parse(format.trim_ascii())?), rest),
            None => (None, text),
        };
        let (defines, expression) = match rest.split_once(':') {
            Some((name, expression)) => match split_name(name.trim_ascii()) {
                Some((name, "")) => (Some(name.to_owned()), expression),
                _ => return Err(Invalid("a numeric variable without a valid name")),
            },
            None => (None, rest),
        };
        let terms = match expression.trim_ascii() {
            "" => Vec::new(),
            sum => parse_sum(sum.strip_prefix("==").unwrap_or(sum), line)?,
        };
        Ok(Numeric {
            format,
            defines,
            terms,
        })
    }

    /// The variables that it reads.
    pub fn uses(&self) -> impl Iterator<Item = &str> {
        self.terms.iter().filter_map(|term| match &term.operand {
            Operand::Variable(name) => Some(name.as_str()),
            _ => None,
        })
    }

    pub fn has_expression(&self) -> bool {
        !self.terms.is_empty()
    }

    /// The format of a block that has no expression to take one from.
    pub fn own_format(&self) -> NumberFormat {
        self.format.unwrap_or_default()
    }

    /// The one number that the block matches, if it has an expression.
    pub fn evaluate(&self, variables: &Variables) -> Result<Option<Number>> {
        if !self.has_expression() {
            return Ok(None);
        }
        let mut sum: i128 = 0;
        let mut implied: Option<NumberFormat> = None;
        for term in &self.terms {
            let (value, format) = match &term.operand {
                Operand::Constant(value) => (*value, None),
                Operand::Line(line) => (*line as i128, Some(NumberFormat::default())),
                Operand::Variable(name) => match variables.get(name) {
                    Some(Value::Number(number)) => (number.value, Some(number.format)),
                    _ => return Err(NoValue),
                },
            };
            let conflicts = implied.is_some() && format.is_some() && implied != format;
            if conflicts && self.format.is_none() {
                return Err(Invalid("operands of different formats"));
            }
            implied = implied.or(format);
            let next = if term.is_subtracted {
                sum.checked_sub(value)
            } else {
                sum.checked_add(value)
            };
            sum = next.ok_or(TOO_LARGE)?;
        }
        Ok(Some(Number {
            value: sum,
            format: self.format.or(implied).unwrap_or_default(),
        }))
    }
}
