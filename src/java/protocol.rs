//! The numbers that the Java Object Serialization Specification assigns.

/// The magic number and the version.
pub const HEADER: [u8; 4] = [0xAC, 0xED, 0, 5];
pub const FIRST_HANDLE: usize = 0x7E_0000;

pub mod tag {
    pub const NULL: u8 = 0x70;
    pub const REFERENCE: u8 = 0x71;
    pub const DESCRIPTOR: u8 = 0x72;
    pub const OBJECT: u8 = 0x73;
    pub const STRING: u8 = 0x74;
    pub const ARRAY: u8 = 0x75;
    pub const CLASS: u8 = 0x76;
    pub const BLOCK: u8 = 0x77;
    pub const END: u8 = 0x78;
    pub const LONG_BLOCK: u8 = 0x7A;
    pub const LONG_STRING: u8 = 0x7C;
    pub const ENUM: u8 = 0x7E;
}

pub mod flag {
    pub const WRITE_METHOD: u8 = 0x01;
    pub const SERIALIZABLE: u8 = 0x02;
    pub const EXTERNALIZABLE: u8 = 0x04;
    pub const ENUM: u8 = 0x10;
}

/// The size of a primitive by its type code, or `None` for a reference.
pub fn primitive_size(code: u8) -> Option<usize> {
    match code {
        b'B' | b'Z' => Some(1),
        b'C' | b'S' => Some(2),
        b'F' | b'I' => Some(4),
        b'D' | b'J' => Some(8),
        _ => None,
    }
}
