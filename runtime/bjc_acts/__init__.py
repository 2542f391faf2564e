"""What a coding agent's tool calls do: the commands that they run, and the files that they read, write and delete.

    tools.py     a call -> its acts          tables.py    what is known of tools, programs and test runners
    syntax.py    shell text -> commands      shell.py     follows the commands, as bash would
    words.py     expands a command's words   programs.py  what one program does with its arguments
    outcomes.py  a result -> which acts succeeded

Nothing is ever run, and no path is looked up on this machine.
"""
