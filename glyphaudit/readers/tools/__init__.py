"""The layouts of other tools that take logic to read. A recipe in meaning/recipes/ names each function."""
