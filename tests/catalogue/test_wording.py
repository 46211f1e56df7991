"""What a student would stumble over in a worked solution."""

import problems
from problems.report import terminal, worked
from problems.report.document import Document


def words(problem):
    return " ".join(str(problems.solve(problem)).split())


def sheet(problem):
    return " ".join(terminal.text(Document("", worked.sheet(problems.solve(problem).problem))).split())


def test_flat_densities_are_compared_with_no_logarithm_and_no_false_equation():
    text = words("overlapping-uniforms")
    assert "Discriminant" not in text and "1/8 = 1/4" not in text and "So 12.5 % of" in text


def test_a_bell_against_a_flat_density_completes_the_square():
    # (a - 2)^2 = ln(20 / sqrt(2 pi)) / 2
    assert "(a − 2)² ≈ 1.0384" in words("exercise-3")


def test_a_result_that_a_part_asks_for_is_told_in_that_part_only():
    text = words("exercise-2")
    assert text.count("Collecting powers") == 1 and text.index("Part (d)") < text.index("Collecting powers")


def test_a_sheet_states_samples_and_tables_but_not_what_it_asks():
    assert "(0, 1), (1, 3), (2, 1), (3, 3) and (4, 2)" in sheet("lda-by-hand")
    assert "50, 50 and 50 sample points" in sheet("iris-species")
    assert "5/7" not in sheet("exercise-3") and "Prior" not in sheet("unknown-priors")


def test_priors_are_stated_where_the_answer_depends_on_them():
    classes = [{"exponential": {"rate": rate}} for rate in (2, 1)]
    assert "P₁ = 1/2" in sheet({"class": classes, "rule": "minimax", "ask": ["error"]})


def test_a_typed_rule_on_words_is_stated_in_words():
    tables = [
        {"table": {"values": ["red", "green", "blue"], "probabilities": p}} for p in ([0.5, 0.3, 0.2], [0.1, 0.3, 0.6])
    ]
    text = sheet({"class": tables, "rule": {"w1": ["red", "blue"]}})
    assert "x is red" in text and "x is blue" in text


def test_a_matrix_is_rounded_throughout_or_not_at_all():
    # 53.9 / 6007.4 = 11/1226, beside entries that have no short fraction
    text = words("pulse-and-pressure")
    assert "11/1226" not in text and "0.00897227" in text
