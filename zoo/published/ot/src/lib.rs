//! Adapters for published OT crates. Each translates what the generator of
//! [`Text`](opfuzz::ot::text::Text) makes, and knows of no fault.

mod kyte;
mod loro_delta;
mod operational_transform;

pub use kyte::Kyte;
pub use loro_delta::LoroDelta;
pub use operational_transform::OperationalTransform;
