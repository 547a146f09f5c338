"""Does with a section's examples what a reader would: in one terminal, from the top down."""

import ast
import inspect
import os
import re
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

from tests.server.processes import PATIENCE_SECONDS, Server, eventually

NOT_RUN = {
    r"uv tool install \.": "It installs from a package index.",
    r"uv run (nox|pytest|python -m tests\.)\b.*": "It runs these tests, or the benchmarks.",
    r"docker compose .*": "It needs Docker.",
    r'echo "POSTGRES_PASSWORD=.*" > \.env': "Only Docker reads that file.",
}
ENDLESS = re.compile(r"todo-engine (change follow\b|.* --watch\b)")
# No example may reach another machine, so each address must have been given a stand-in.
ELSEWHERE = re.compile(r"\b(https?|postgres(ql)?)://(?!([^/\s]*@)?127\.0\.0\.1[:/])")


def commands_in(block):
    """Those that can run here, without their prompts and comments, and with what they are shown to print."""
    if block.language == "console":
        parts = [each.partition("\n") for each in re.split(r"^\$ ", block.text, flags=re.MULTILINE)[1:]]
    else:
        parts = [(line, "", "") for line in block.text.replace("\\\n", "").splitlines()]
    found = [(re.sub(r"(^|\s+)# .*", "", line), shown) for line, _, shown in parts]
    return [
        (line, shown) for line, shown in found if line and not any(re.fullmatch(x, line) for x in NOT_RUN)
    ]


def is_shell(block):
    return block.language in ("sh", "console")


class Reader(ExitStack):
    """The terminal's variables and folder are those of this process, so Python examples share them."""

    def __init__(self, blocks, monkeypatch):
        super().__init__()
        self.unread, self._monkeypatch = list(blocks), monkeypatch
        # From a text that a reader would replace to what stands for it here.
        self.own = {}
        self.server = None
        monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
        # Without `fail`, curl exits with 0 on a refusal.
        Path("~/.curlrc").expanduser().write_text('fail\nsilent\nshow-error\nnoproxy = "*"\n')

    def take(self, *languages):
        block = self.unread.pop(0)
        assert block.language in languages
        return block

    def text(self, language):
        """The next block, with the reader's own values in it."""
        return self._filled_in(self.take(language).text)

    def _filled_in(self, text):
        for placeholder, value in self.own.items():
            text = text.replace(placeholder, str(value))
        assert not ELSEWHERE.search(text), f"An address has no stand-in: {text}"
        return text

    def python(self, **names):
        """Runs the next block, and gives its variables."""
        exec(compile(self.text("python"), "<example>", "exec"), names)
        return names

    async def async_python(self, **names):
        code = compile(self.text("python"), "<example>", "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT)
        assert code.co_flags & inspect.CO_COROUTINE
        await eval(code, names)
        return names

    def shell(self):
        """Runs the next block, and gives what each command printed."""
        outputs = []
        for line, shown in commands_in(self.take("sh", "console")):
            # The tests already run in the environment that `uv run` makes.
            outputs.append(self.run(self._filled_in(line.removeprefix("uv run "))))
            assert not shown or outputs[-1] == shown
        return outputs

    def run(self, line):
        if line.startswith("todo-engine serve"):
            return self._serve(line)
        return self._until_it_prints(line) if ENDLESS.match(line) else self._to_its_end(line)

    def _serve(self, line):
        command = "bash", "-c", f"exec {line} --port 0"
        self.server = self.enter_context(Server(None, env=dict(os.environ), command=command))
        return self.server.url

    def _until_it_prints(self, line):
        with (
            tempfile.TemporaryFile("a+") as output,
            subprocess.Popen(["bash", "-c", f"exec {line}"], stdout=output) as process,
        ):

            def printed():
                assert process.poll() is None, line
                output.seek(0)
                return (text := output.read()).endswith("\n") and text

            try:
                return eventually(printed)
            finally:
                process.kill()

    def _to_its_end(self, line):
        with tempfile.NamedTemporaryFile("r") as variables:
            done = subprocess.run(
                ["bash", "-e", "-o", "pipefail", "-c", f"{line}\nenv -0 > {variables.name}"],
                stdin=subprocess.DEVNULL,
                capture_output=True,
                text=True,
                timeout=PATIENCE_SECONDS,
            )
            assert done.returncode == 0, f"{line}\n{done.stdout}{done.stderr}"
            for name, _, value in (each.partition("=") for each in variables.read().split("\0")[:-1]):
                self._monkeypatch.setenv(name, value)
        self._monkeypatch.chdir(os.environ["PWD"])
        return done.stdout
