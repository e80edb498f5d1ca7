//! What a formula means: its reading, its class, its example traces.
