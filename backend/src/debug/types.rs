//! The source's types as DWARF entries.

use cranelift_entity::PrimaryMap;
use gantry_ir::symbols::{Member, Type, TypeId};
use gimli::constants::*;
use gimli::write::{AttributeValue, Unit, UnitEntryId};

use super::dwarf::{add, name};

/// Adds an entry for each of `types`, which may refer to each other in any order.
pub fn write(unit: &mut Unit, types: &PrimaryMap<TypeId, Type>) -> PrimaryMap<TypeId, UnitEntryId> {
    use AttributeValue::{Encoding, Flag, Udata, UnitRef};
    let root = unit.root();
    let ids: PrimaryMap<TypeId, _> = types.values().map(|ty| unit.add(root, tag(ty))).collect();
    let refer = |ty: TypeId| (DW_AT_type, UnitRef(ids[ty]));
    let size = |bytes: u64| (DW_AT_byte_size, Udata(bytes));
    let dimension = |unit: &mut Unit, array, length| {
        add(unit, array, DW_TAG_subrange_type, [(DW_AT_count, Udata(length))]);
    };
    for (ty, &id) in types.values().zip(ids.values()) {
        let (text, attributes) = match *ty {
            Type::Void => ("void", vec![]),
            Type::Basic { ref name, bytes, encoding } => {
                (&**name, vec![size(bytes), (DW_AT_encoding, Encoding(encoding))])
            }
            Type::Pointer(to) => ("", vec![size(8), refer(to)]),
            Type::Array(element, ref lengths) => {
                lengths.iter().for_each(|&length| dimension(unit, id, length));
                ("", vec![refer(element)])
            }
            Type::Vector(element, lanes) => {
                dimension(unit, id, lanes);
                let mut attributes = vec![refer(element), (DW_AT_GNU_vector, Flag(true))];
                if let (Type::Basic { bytes, .. }, 3) = (&types[element], lanes) {
                    attributes.push(size(4 * bytes));
                }
                ("", attributes)
            }
            Type::Record { name: ref tag, bytes, ref members, .. } => {
                for Member { name: text, ty, offset } in members {
                    let place = (DW_AT_data_member_location, Udata(*offset));
                    add(unit, id, DW_TAG_member, [refer(*ty), place].into_iter().chain(name(text)));
                }
                (&**tag, vec![size(bytes)])
            }
            Type::Alias { ref name, of } => (&**name, vec![refer(of)]),
        };
        for (attribute, value) in attributes.into_iter().chain(name(text)) {
            unit.get_mut(id).set(attribute, value);
        }
    }
    ids
}

fn tag(ty: &Type) -> DwTag {
    match ty {
        Type::Void => DW_TAG_unspecified_type,
        Type::Basic { .. } => DW_TAG_base_type,
        Type::Pointer(_) => DW_TAG_pointer_type,
        Type::Array(..) | Type::Vector(..) => DW_TAG_array_type,
        Type::Record { is_union: false, .. } => DW_TAG_structure_type,
        Type::Record { is_union: true, .. } => DW_TAG_union_type,
        Type::Alias { .. } => DW_TAG_typedef,
    }
}
