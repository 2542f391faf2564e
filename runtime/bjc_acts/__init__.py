"""What a coding agent's tool calls do: the commands that they run, and the files that they read, write and delete.

Nothing is ever run, and no path is looked up on this machine. A call goes through these files, from the top down:

    tools.py      a call -> a plan of its acts             tables.py    each agent's tools, and the fields of acts
    syntax.py     shell text -> the nodes of nodes.py      heredocs.py  takes here-documents out first
    shell.py      follows the nodes, as bash would         words.py     quoting, splitting and unknown text
    options.py    a command -> its options and operands    programs.py  the table of programs
    process.py    one run of a program                     runners.py   the table of test runners
    effects.py    what each kind of program does           output.py    what it prints
    recorder.py   collects the acts                        paths.py     absolute paths, and the project
    outcomes.py   the call's result -> which acts succeeded
"""
