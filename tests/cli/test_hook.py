from click.testing import CliRunner

from cli.commands import hook


def test_the_hook_exits_with_0_even_when_it_crashes(monkeypatch):
    def crash(*_):
        raise OSError("No process can be started.")

    monkeypatch.setattr(hook, "brief", crash)
    done = CliRunner().invoke(hook.command)
    assert (done.exit_code, done.stdout, "[system_error]" in done.stderr) == (0, "", True)
