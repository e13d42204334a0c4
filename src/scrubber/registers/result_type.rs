//! Which registers can carry a function's result, judged by its IR type.

use super::Code;
use crate::target::registers::{Class, Register};
use regex::regex;

pub enum ResultType {
    Void,
    Known {
        class: Class,
        elements: u64,
        bits: u64,
        is_shader: bool,
        is_scalable: bool,
    },
    /// An aggregate, or a function that the test does not define.
    Unknown,
}

impl ResultType {
    pub fn of(signature: Option<&str>) -> Self {
        let shape = regex!(
            r"(?:\s|<(?:vscale x )?([0-9]+) x )(void|i[0-9]+|half|bfloat|float|double|fp128|ptr)(?: addrspace\([0-9]+\))?>?\s*$"
        );
        let Some((signature, found)) =
            signature.and_then(|text| Some((text, shape.captures(text)?)))
        else {
            return ResultType::Unknown;
        };
        let (class, bits) = match &found[2] {
            "void" => return ResultType::Void,
            "half" | "bfloat" | "float" => (Class::Float, 32),
            "double" => (Class::Float, 64),
            "fp128" => (Class::Float, 128),
            "ptr" => (Class::Integer, 64),
            integer => (Class::Integer, integer[1..].parse().unwrap_or(u64::MAX)),
        };
        let elements = found
            .get(1)
            .map(|count| count.as_str().parse().unwrap_or(u64::MAX));
        let is_shader = signature.contains("amdgpu_") || signature.contains("inreg");
        ResultType::Known {
            class: elements.map_or(class, |_| Class::Vector),
            elements: elements.unwrap_or(1),
            bits,
            is_shader,
            is_scalable: found[0].starts_with("<vscale"),
        }
    }

    /// Errs towards yes.
    pub fn may_use(&self, register: Register, code: &Code) -> bool {
        let bank = &code.model.banks[register.bank];
        let Some(&(first, _)) = bank
            .results
            .0
            .first()
            .filter(|_| bank.results.holds(register))
        else {
            return false;
        };
        let &ResultType::Known {
            class,
            elements,
            bits,
            is_shader,
            is_scalable,
        } = self
        else {
            return matches!(self, ResultType::Unknown);
        };
        let carries = |held: &Class| *held == class || (*held == Class::Shader && is_shader);
        let width = bank
            .bits
            .unwrap_or(if code.triple.contains("64") { 64 } else { 32 })
            .max(1);
        let count = match bank.packs {
            true => elements.saturating_mul(bits).div_ceil(width),
            false => elements.saturating_mul(bits.div_ceil(width)),
        };
        // A fixed vector may be split over scalar registers; a scalable one cannot be.
        bank.holds
            .as_ref()
            .map_or(!is_scalable, |held| held.iter().any(carries))
            && u64::from(register.number.saturating_sub(first)) < count
    }
}
