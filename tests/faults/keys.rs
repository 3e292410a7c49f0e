//! Changing the API key, and ending tokens, on several nodes.
