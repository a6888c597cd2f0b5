"""What the command line says about itself."""

import os
import subprocess
import sys

from tests.cli.commands import commands


def test_each_command_s_help_has_an_example():
    assert [name for name, command in commands() if f"Example: {name} " not in command.help] == ["maskwright"]


def test_the_shell_completes_a_flag():
    asking = {"_MASKWRIGHT_COMPLETE": "complete_bash", "COMP_WORDS": "maskwright synth --spa", "COMP_CWORD": "2"}
    done = subprocess.run([sys.executable, "-m", "maskwright"], env=os.environ | asking, capture_output=True, text=True)
    assert done.stdout.split() == ["--spans-column"]
