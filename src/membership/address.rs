//! The identity of one run of a silo.

use std::fmt::{self, Debug, Display};
use std::net::{IpAddr, SocketAddr};
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::ParseError;

/// A silo's identity, written `ip:port@generation`. It is only a key: nothing connects to it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Address {
    /// The host.
    pub ip: IpAddr,
    /// The port.
    pub port: u16,
    /// Higher after each restart at the same host and port.
    pub generation: i32,
}

impl Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}@{}", SocketAddr::new(self.ip, self.port), self.generation)
    }
}

impl FromStr for Address {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        let malformed = |cause| ParseError::new("address", text, cause);
        let (endpoint, generation) =
            text.split_once('@').ok_or_else(|| malformed("expected ip:port@generation"))?;
        let endpoint: SocketAddr =
            endpoint.parse().map_err(|_| malformed("expected ip:port before the @"))?;
        let generation =
            generation.parse().map_err(|_| malformed("the generation is not a 32-bit integer"))?;
        Ok(Self { ip: endpoint.ip(), port: endpoint.port(), generation })
    }
}

as_text!(Address);
