"""From a formula's text to machine code. The text is only ever read: `grammar` turns it into a `graph` of arithmetic,
and `machine_code` turns that graph into LLVM's instructions.
"""
