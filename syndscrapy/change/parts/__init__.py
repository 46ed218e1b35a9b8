"""The parts of a page: their addresses and order, and which of them vary by themselves or are boilerplate."""
