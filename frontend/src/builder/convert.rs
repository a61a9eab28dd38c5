//! Conversions between values, as a C cast makes them.

use spirv::Op;

use super::{Builder, Value};
use crate::types::{MAX_LANES, Scalar, Space, Type};

impl Builder {
    /// Converts between scalars, vectors of one length and pointers, or widens a scalar to a vector.
    pub fn convert(&mut self, value: Value, to: Type) -> Value {
        match (value.ty, to) {
            (from, _) if from == to => value,
            (_, Type::Void) => Value::VOID,
            (Type::Scalar(_), Type::Vector(element, lanes)) => {
                let lane = self.convert(value, Type::Scalar(element));
                Value { ty: to, ..self.splat(lane, lanes) }
            }
            (Type::Pointer(from), Type::Pointer(target)) => {
                let (from, space) = (self.types[from], self.types[target].space());
                let op = match (from.space(), space) {
                    (from, _) if from == space => return self.bitcast(value, to),
                    (_, Space::Generic) => Op::PtrCastToGeneric,
                    (Space::Generic, _) => Op::GenericCastToPtr,
                    // Folding can leave out the generic pointer between two casts.
                    _ => {
                        let address = self.convert(value, Type::ULONG);
                        return self.convert(address, to);
                    }
                };
                let moved = self.types.pointer(from.ty.in_space(space));
                let moved = self.op(op, moved, &[value.id]);
                self.bitcast(moved, to)
            }
            (Type::Pointer(_), _) => {
                let address = self.op(Op::ConvertPtrToU, Type::ULONG, &[value.id]);
                self.convert(address, to)
            }
            (_, Type::Pointer(_)) => {
                let address = self.convert(value, Type::ULONG);
                self.op(Op::ConvertUToPtr, to, &[address.id])
            }
            _ => match value.ty.element().zip(to.element()) {
                Some((from, element)) => self.convert_lanes(value, from, element),
                None => self.through_memory(value, to),
            },
        }
    }

    fn convert_lanes(&mut self, value: Value, from: Scalar, to: Scalar) -> Value {
        let ty = value.ty.with_element(to);
        if to == Scalar::Bool {
            let op = if from.is_float() { Op::FUnordNotEqual } else { Op::INotEqual };
            let zero = self.null(value.ty);
            return self.op(op, ty, &[value.id, zero.id]);
        }
        if from == Scalar::Bool {
            let one = if to.is_float() { self.float(ty, 1.0) } else { self.int(ty, 1) };
            let zero = self.null(ty);
            return self.op(Op::Select, ty, &[value.id, one.id, zero.id]);
        }
        let op = match (from.is_float(), to.is_float()) {
            (true, true) => Op::FConvert,
            (true, false) if to.is_signed() => Op::ConvertFToS,
            (true, false) => Op::ConvertFToU,
            (false, true) if from.is_signed() => Op::ConvertSToF,
            (false, true) => Op::ConvertUToF,
            (false, false) if from.size() == to.size() => return Value { id: value.id, ty },
            (false, false) if from.is_signed() && from.size() < to.size() => Op::SConvert,
            (false, false) => Op::UConvert,
        };
        self.op(op, ty, &[value.id])
    }

    /// The same bits as another type of the same size.
    pub fn bitcast(&mut self, value: Value, to: Type) -> Value {
        match self.type_id(value.ty) == self.type_id(to) {
            true => Value { id: value.id, ty: to },
            false => self.op(Op::Bitcast, to, &[value.id]),
        }
    }

    /// The same bits as another type of the same size, even an opaque one.
    pub fn through_memory(&mut self, value: Value, to: Type) -> Value {
        let (variable, pointer) =
            (self.variable(value.ty), self.types.pointer(to.in_space(Space::Private)));
        self.effect(Op::Store, &[variable.id, value.id]);
        let address = self.bitcast(variable, pointer);
        self.op(Op::Load, to, &[address.id])
    }

    /// A vector with the scalar `lane` in each lane, or the scalar itself for one lane.
    pub fn splat(&mut self, lane: Value, lanes: u8) -> Value {
        let Type::Scalar(element) = lane.ty else { return lane };
        let ty = Type::numeric(element, lanes);
        match self.known_integer(lane.id) {
            _ if lanes == 1 => lane,
            Some(bits) => self.int(ty, bits),
            None => {
                self.op(Op::CompositeConstruct, ty, &[lane.id; MAX_LANES as usize][..lanes.into()])
            }
        }
    }

    /// Booleans as OpenCL C's comparisons give them: 1 in a scalar and all ones in a vector's lane.
    pub fn truth_value(&mut self, condition: Value, ty: Type) -> Value {
        let (yes, no) = (self.int(ty, if ty.is_vector() { u64::MAX } else { 1 }), self.null(ty));
        self.op(Op::Select, ty, &[condition.id, yes.id, no.id])
    }
}
