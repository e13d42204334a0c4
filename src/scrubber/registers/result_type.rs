//! Which registers can carry a function's result, judged by its IR type.

use super::Code;
use crate::target::registers::{Bank, Class, Register};
use regex::regex;

pub enum ResultType {
    Void,
    Known(Shape),
    /// An aggregate, or a function that the test does not define.
    Unknown,
}

/// A scalar or a vector.
pub struct Shape {
    class: Class,
    /// 1 for a scalar.
    elements: u64,
    /// The width of one element.
    bits: u64,
    is_shader: bool,
    is_scalable: bool,
}

impl ResultType {
    /// Reads the type at the end of a signature, such as `define <4 x i32> `.
    pub fn of(signature: Option<&str>) -> Self {
        let last_type = regex!(
            r"(?x) (?: \s | < (?:vscale\ x\ )? (?<elements>[0-9]+) \ x\ )
                   (?<scalar>void|i[0-9]+|half|bfloat|float|double|fp128|ptr)
                   (?:\ addrspace\([0-9]+\))? >? \s* $"
        );
        let Some(signature) = signature else {
            return ResultType::Unknown;
        };
        let Some(found) = last_type.captures(signature) else {
            return ResultType::Unknown;
        };
        let number = |digits: &str| digits.parse().unwrap_or(u64::MAX);
        let (scalar_class, bits) = match &found["scalar"] {
            "void" => return ResultType::Void,
            "half" | "bfloat" | "float" => (Class::Float, 32),
            "double" => (Class::Float, 64),
            "fp128" => (Class::Float, 128),
            "ptr" => (Class::Integer, 64),
            integer => (Class::Integer, number(&integer[1..])),
        };
        let (class, elements) = match found.name("elements") {
            Some(count) => (Class::Vector, number(count.as_str())),
            None => (scalar_class, 1),
        };
        ResultType::Known(Shape {
            class,
            elements,
            bits,
            is_shader: signature.contains("amdgpu_") || signature.contains("inreg"),
            is_scalable: found[0].starts_with("<vscale"),
        })
    }

    /// Whether the register can hold a part of the result. Errs towards yes.
    pub fn may_use(&self, register: Register, code: &Code) -> bool {
        let bank = &code.model.banks[register.bank];
        if !bank.results.holds(register) {
            return false;
        }
        match self {
            ResultType::Void => false,
            ResultType::Unknown => true,
            ResultType::Known(shape) => {
                // A result fills the bank's result registers from the first one up.
                let first = bank.results.0.first().map_or(0, |&(first, _)| first);
                let position = u64::from(register.number.saturating_sub(first));
                shape.suits(bank) && position < shape.register_count(bank, code.triple)
            }
        }
    }
}

impl Shape {
    /// Whether the bank carries results of this kind.
    fn suits(&self, bank: &Bank) -> bool {
        match &bank.holds {
            Some(held) => {
                held.contains(&self.class) || (self.is_shader && held.contains(&Class::Shader))
            }
            // A fixed vector may be split over scalar registers; a scalable one cannot be.
            None => !self.is_scalable,
        }
    }

    /// How many of the bank's registers it takes.
    fn register_count(&self, bank: &Bank, triple: &str) -> u64 {
        let native_width = if triple.contains("64") { 64 } else { 32 };
        let width = bank.bits.unwrap_or(native_width).max(1);
        if bank.packs {
            self.elements.saturating_mul(self.bits).div_ceil(width)
        } else {
            self.elements.saturating_mul(self.bits.div_ceil(width))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// How many of eight 32-bit registers a function with this signature may return in.
    fn registers_for(signature: &str) -> usize {
        let data = "triples = []\nbanks = [{ name = 'R', prefixes = ['r'], results = [[0, 7]] }]";
        let model = &toml::from_str(data).unwrap();
        let code = Code {
            model,
            comment: "#",
            triple: "toy",
            signature: Some(signature),
        };
        let result_type = ResultType::of(code.signature);
        let registers = (0..16).map(|number| Register {
            bank: 0,
            family: 0,
            number,
        });
        registers
            .filter(|&register| result_type.may_use(register, &code))
            .count()
    }

    #[test]
    fn a_result_takes_as_many_registers_as_its_type_needs() {
        assert_eq!(registers_for("define void "), 0);
        assert_eq!(registers_for("define ptr addrspace(1) "), 2);
        assert_eq!(registers_for("define <3 x i8> "), 3);
        assert_eq!(registers_for("define <vscale x 2 x i8> "), 0);
        assert_eq!(registers_for("define { i8, i8 } "), 8);
    }
}
