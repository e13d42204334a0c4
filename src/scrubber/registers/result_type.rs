//! How many registers can carry a function's result, judged by its IR type.

use super::{RegisterContext, any_matches};
use crate::target::registers::{Bank, Class};
use regex::regex;

const FIRST_FAT_ADDRESS_SPACE: u64 = 7;
const FAT_POINTER_BITS: u64 = 256;

/// The calling convention that a signature names, such as `fastcc` or `cc 10`.
pub fn calling_convention(signature: &str) -> Option<&str> {
    let keyword = regex!(
        r"(?x) \s ( cc\ ?[0-9]+ | [a-z0-9_]+cc
                  | (?:aarch64|amdgpu|arm|intel|ptx|riscv|spir)_[a-z0-9_]+ ) [\s(]"
    );
    Some(keyword.captures(signature)?.get(1)?.as_str())
}

pub enum ResultType {
    Void,
    Known(TypeShape),
    /// An aggregate, or a function that the test does not define.
    Unknown,
}

/// A scalar or a vector.
pub struct TypeShape {
    class: Class,
    element_class: Class,
    /// 1 for a scalar.
    elements: u64,
    /// The width of one element.
    bits: u64,
    /// Whether it is a pointer that may be wider than `bits`, as AMDGPU's buffer pointers are.
    may_be_fat: bool,
    is_shader: bool,
    is_scalable: bool,
}

impl ResultType {
    /// Reads the type at the end of a signature, such as `define <4 x i32> `.
    pub fn of(signature: Option<&str>) -> Self {
        let last_type = regex!(
            r"(?x) (?: \s | < (?:vscale\ x\ )? (?<elements>[0-9]+) \ x\ )
                   (?<scalar>void|i[0-9]+|half|bfloat|float|double|fp128|ptr)
                   (?:\ addrspace\((?<space>[0-9]+)\))? >? \s* $"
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
        ResultType::Known(TypeShape {
            class,
            element_class: scalar_class,
            elements,
            bits,
            may_be_fat: found
                .name("space")
                .is_some_and(|space| number(space.as_str()) >= FIRST_FAT_ADDRESS_SPACE),
            is_shader: signature.contains("amdgpu_") || signature.contains("inreg"),
            is_scalable: found[0].starts_with("<vscale"),
        })
    }

    /// How many of the bank's result registers it may take. Errs towards more.
    pub fn register_count(&self, bank: &Bank, code: &RegisterContext, lines: &[String]) -> u64 {
        let width = bank.bits.unwrap_or(code.native_bits()).max(1);
        match self {
            ResultType::Void => 0,
            ResultType::Unknown => u64::MAX,
            ResultType::Known(shape) if code.model.is_strict() => {
                shape.count_if_legalised(bank, width, lines)
            }
            ResultType::Known(shape) => shape.count_as_declared(bank, width),
        }
    }
}

impl TypeShape {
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

    /// How many of the bank's registers it takes if llc passes the type as it stands.
    fn count_as_declared(&self, bank: &Bank, width: u64) -> u64 {
        if !self.suits(bank) {
            0
        } else if bank.packs {
            self.elements.saturating_mul(self.bits).div_ceil(width)
        } else {
            self.elements.saturating_mul(self.bits.div_ceil(width))
        }
    }

    /// The most that it takes if llc widens the type, or splits a vector into its elements.
    fn count_if_legalised(&self, bank: &Bank, width: u64, lines: &[String]) -> u64 {
        let holds_elements = |held: &Vec<Class>| held.contains(&self.element_class);
        let takes_elements = !self.is_scalable && bank.holds.as_ref().is_some_and(holds_elements);
        if !self.suits(bank) && !takes_elements {
            return 0;
        }
        let widen = |number: u64| number.checked_next_power_of_two().unwrap_or(u64::MAX);
        let bits = if self.may_be_fat {
            FAT_POINTER_BITS
        } else {
            widen(self.bits).max(8)
        };
        let split = self.elements.saturating_mul(bits.div_ceil(width));
        if !bank.packs {
            return split;
        }
        let packed = widen(self.elements).saturating_mul(bits).div_ceil(width);
        let lacks_vector_unit = takes_elements
            && bank.packs_floats_if.is_some()
            && !any_matches(&bank.packs_floats_if, lines);
        if lacks_vector_unit || !self.elements.is_power_of_two() {
            packed.max(split)
        } else {
            packed
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// How many of eight 32-bit registers a function with this signature may return in.
    fn registers_for(signature: &str) -> u64 {
        let data = "triples = []\nbanks = [{ name = 'R', prefixes = ['r'], results = [[0, 7]] }]";
        let model = &toml::from_str(data).unwrap();
        let code = RegisterContext {
            model,
            comment: "#",
            triple: "toy",
            signature: Some(signature),
        };
        let result_type = ResultType::of(code.signature);
        result_type
            .register_count(&code.model.banks[0], &code, &[])
            .min(8)
    }

    #[test]
    fn a_calling_convention_is_told_from_attributes_and_types() {
        assert_eq!(
            calling_convention("define internal cc 10 i8 "),
            Some("cc 10")
        );
        assert_eq!(
            calling_convention("define amdgpu_ps float "),
            Some("amdgpu_ps")
        );
        assert_eq!(calling_convention("define dso_local noundef %acc "), None);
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
