from epibind.analysis.evaluation.comparison import QUESTIONS
from epibind.commands.evaluate.text import QUESTION_NAMES
from epibind.commands.run.report import _comparison_plot


def test_the_view_across_factors_marks_each_named_question_of_each_factor():
    verdicts = [
        {"factor": factor, "question": question, "within": answer, "helps": answer}
        for factor, answer in (("A", "yes"), ("B", "no"))
        for question in QUESTIONS
    ]
    (axes,) = _comparison_plot(verdicts)._draw().axes
    count = len(QUESTION_NAMES)
    marked = {line.get_label(): list(line.get_ydata()) for line in axes.lines}
    assert marked["Within and across cell types"] == [0] * count
    assert marked["No consistent gain"] == [1] * count
