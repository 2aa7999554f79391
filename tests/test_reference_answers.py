"""Fixed problems that Clarabel solved by brute force, run as a user would run them."""

import json

import pytest

from support import churnsift_json, shared


@pytest.mark.parametrize("number", range(9))
def test_a_reference_case(number):
    case = json.loads(shared("reference/expected.json").read_text())[number]
    command = [
        "fit",
        shared(f"reference/{case['file']}"),
        "--split-column",
        "split",
        "--scale",
        "none",
    ]
    command += ["--c1", case["c1"], "--class-weight", case["class_weight"], "--loss", case["loss"]]
    best = {int(count): value for count, value in case["best_objective_by_count"].items()}

    path = churnsift_json(*command, "--path")["path"]
    assert {point["count"]: point["objective"] for point in path} == pytest.approx(best, rel=1e-6)
    assert all(point["proven"] for point in path)
    assert churnsift_json(*command, "--max-attributes", 3)["objective"] == pytest.approx(
        best[3], rel=1e-6
    )

    c2 = (best[3] - best[6]) / 3
    priced = churnsift_json(*command, "--c2", c2)
    assert priced["proven"]
    assert priced["objective"] <= min(v + c2 * count for count, v in best.items()) * (1 + 1e-6)
    if count := len(priced["attributes"]):
        assert priced["objective"] == pytest.approx(best[count] + c2 * count, rel=1e-6)

    for rule in ("sign", "margin"):
        if most := case.get(f"most_right_by_{rule}"):
            found = churnsift_json(
                *command, "--method", "bilevel", "--metric", "accuracy", "--rule", rule
            )
            assert found["proven"]
            assert (found["validation"]["rows"], found["validation"]["correct"]) == (
                case["validation_rows"],
                most,
            )


@pytest.mark.parametrize("number", range(3))
def test_a_reference_case_of_a_number(number):
    case = json.loads(shared("reference/expected_regression.json").read_text())[number]
    command = ["fit", shared(f"reference/{case['file']}"), "--target", "spend", "--path"]
    command += ["--task", "regression", "--split-column", "split", "--scale", "none"]
    for name in ("c1", "epsilon", "loss"):
        command += [f"--{name}", case[name]]
    path = churnsift_json(*command)["path"]
    found = {str(point["count"]): point["objective"] for point in path}
    assert found == pytest.approx(case["best_objective_by_count"], rel=1e-6)
    assert all(point["proven"] for point in path)
