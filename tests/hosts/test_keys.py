import pytest

from hosts import keys


def a(count):
    return "a" * count


@pytest.mark.parametrize(
    ("path", "claude", "qoder", "qwen_nightly"),
    [
        ("/home/ana/my_app.v2", "-home-ana-my-app-v2", None, "-home-ana-my-app-v2-3d7036f6e0288cad"),
        ("/srv/caf\xe9", "-srv-caf-", None, "-srv-caf--9e472a79e137f132"),
        ("/srv/项目", "-srv---", None, "-srv----d965ae67b7af43d8"),
        ("/srv/a😀b", "-srv-a--b", None, "-srv-a--b-bfcb0a77ea74964d"),
        ("C:\\Users\\Ana\\My App", "C--Users-Ana-My-App", None, "c--users-ana-my-app-fcfdf387ba3986a5"),
        (f"/{a(199)}", f"-{a(199)}", None, f"-{a(119)}-b266ea4c04035679"),
        (f"/{a(200)}", f"-{a(199)}-b6ymvl", f"-{a(199)}-84q8za", f"-{a(119)}-f7b36aaa140cacf7"),
        (f"/srv/{a(250)}/\xe9😀", f"-srv-{a(195)}-qr663g", f"-srv-{a(195)}-dptk47", f"-srv-{a(115)}-5ae78b8cbce462d9"),
    ],
    ids=range(8),
)
def test_keys_are_those_that_the_hosts_compute(path, claude, qoder, qwen_nightly):
    assert keys.claude_key(path) == claude
    assert keys.qoder_key(path) == (qoder or claude)
    assert keys.qwen_hashed_key(path) == qwen_nightly


def test_qwens_older_key_is_never_shortened_and_is_lowercased_only_on_windows():
    assert keys.qwen_key(f"/{a(200)}") == f"-{a(200)}"
    assert keys.qwen_key("C:\\Users\\Ana\\My App") == "c--users-ana-my-app"
    assert keys.qwen_key("/Users/Ana/a😀b") == "-Users-Ana-a--b"


def test_claudes_key_for_short_file_names_is_cut_at_126():
    assert keys.claude_short_key(f"/{a(199)}") == f"-{a(125)}-b266ea4c04035679"
    assert keys.claude_short_key(f"/{a(142)}") == f"-{a(142)}"


def test_qoders_account_slug_keeps_everything_but_the_drive():
    assert keys.qoder_slug("/home/ana/my_app.v2") == "home-ana-my_app.v2"
    assert keys.qoder_slug("C:\\Users\\Ana\\My App") == "Users-Ana-My App"
