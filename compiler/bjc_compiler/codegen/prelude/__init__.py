"""The machinery of generated modules. `link` copies into each module only the definitions that its judge uses.

It may import nothing but the standard library and itself. The docstring of a file is not copied, so that is where an
algorithm is explained at length.
"""
