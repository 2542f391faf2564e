"""The `bjc` fixture without a new process for each command, which is most of what such a test costs."""

import sys
from subprocess import CompletedProcess

import pytest

from bjc.cli.app import build_app
from bjc_base.errors import BjcError


@pytest.fixture(name="bjc")
def bjc_in_process(tmp_path, monkeypatch, capsys):
    def run(*arguments, code=0, env=None):
        arguments = [str(argument) for argument in arguments]
        capsys.readouterr()
        with monkeypatch.context() as patch:
            patch.chdir(tmp_path)
            for name, value in (env or {}).items():
                patch.setenv(name, value)
            with pytest.raises((SystemExit, BjcError)) as ending:
                build_app(arguments)(arguments, prog_name="bjc")
        if isinstance(ending.value, BjcError):
            print(ending.value, file=sys.stderr)
        exit_code = ending.value.exit_code if isinstance(ending.value, BjcError) else ending.value.code
        done = CompletedProcess(arguments, exit_code, *capsys.readouterr())
        assert done.returncode == code, done.stdout + done.stderr
        return done

    return run
