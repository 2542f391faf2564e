"""The machinery of generated modules: real, typed Python that needs only the standard library.

Nothing imports it. The linker copies into each module the definitions that the module uses.
"""
