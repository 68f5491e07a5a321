import pytest

FAINT = """() => document.querySelector("h1").style.cssText = "color: #ddd; background: #fff" """


def test_the_audit_still_sees_faint_text_despite_its_short_cuts(user):
    user.open("/jobs").evaluate(FAINT)
    with pytest.raises(AssertionError, match="color-contrast"):
        user.audit()
