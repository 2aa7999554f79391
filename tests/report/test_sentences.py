import pytest

from churnsift.core.report.text.sentences import proof
from churnsift.core.selection.certificate import Certificate


@pytest.mark.parametrize(
    ("proven", "ended", "start"),
    [
        (True, "finished", "Proven."),
        (False, "local optimum", "Not proven best."),
        (
            False,
            "stopped",
            "Not proven best. This is the best found so far. The search was stopped.",
        ),
    ],
)
def test_the_proof_gives_the_verdict_and_the_plain_reason_before_the_claim(proven, ended, start):
    certificate = Certificate(proven=proven, claim="A claim.", value=1.0, bound=None, ended=ended)
    assert proof(certificate) == f"{start} A claim."
