"""The verdict on someone's formula."""

from dataclasses import replace

from derive.document import Block, Callout, Document, Items, Paragraph, Row, Spans, Text
from derive.generic import generic
from derive.numeric.check import Verdict
from derive.theory.judgement import Judgement, Trial
from derive.theory.optimum import NoOptimum, Optimum
from derive.theory.referee import Finding
from derive.writing import bandwidth, cancellation, checking, statement
from derive.writing.formulas import bounded_tex, expansion_tex, listed
from derive.writing.pages import finished
from derive.writing.printer import as_typed, inline, tex
from derive.writing.prose import display, fit_name, heading, say, spans
from derive.writing.terms import Terms

HINTS = {
    "curvature": "The claim is the curvature term alone: it leaves out the design term.",
    "interior": "As typed, it is the formula for an interior point. At the boundary the constants "
    "differ.",
}


def finding_sentence(finding: Finding) -> str:
    if finding.kind == "case":
        return f"It fails where ${inline(finding.claimed)}$."
    right, claimed, factor = (
        bounded_tex(part) for part in (finding.right, finding.claimed, finding.factor)
    )
    if finding.kind == "factor":
        name = " = R(K)" if finding.factor == generic("nu", 0) else ""
        return (
            f"Off by a factor: ${claimed}$ must be multiplied by ${factor}{name}$, to give "
            f"${right}$."
        )
    return {
        "missing": f"Missing: ${right}$.",
        "extra": f"Extra: ${claimed}$ does not belong.",
        "coefficient": f"Wrong coefficient: the claim has ${claimed}$ where ${right}$ is right.",
        "long": f"The coefficient of ${right}$ is wrong.",
        "rate": f"Wrong rate: the claim goes like ${claimed}$, but the best bandwidth goes like "
        f"${right}$.",
        "sign": "A bandwidth is positive, but the claim is not.",
        "nonexistent": "No bandwidth is best here, so no formula for one is right.",
    }[finding.kind]


def sentences(judgement: Judgement) -> list[str]:
    return [
        *map(finding_sentence, judgement.ruling.findings),
        *(HINTS[hint] for hint in judgement.hints),
    ]


def verdict_sentence(trial: Trial) -> str:
    right = [fit_name(j.degree) for j in trial.judgements if j.ruling.correct]
    wrong = [fit_name(j.degree) for j in trial.judgements if not j.ruling.correct]
    rounded = (
        ", to the digits given,"
        if any(j.ruling.rounded for j in trial.judgements if j.ruling.correct)
        else ""
    )
    clauses = (
        [f"right{rounded} for the {listed(right)} fit{'s' * (len(right) > 1)}"] if right else []
    )
    clauses += [f"wrong for the {listed(wrong)} fit{'s' * (len(wrong) > 1)}"] if wrong else []
    return f"The claimed {trial.claim.quantity} is {', and '.join(clauses)}."


def truth_rows(judgement: Judgement, trial: Trial) -> list[Row]:
    truth = judgement.truth
    terms = Terms(trial.windows[0])
    subscript = terms.subscript(judgement.degree)
    if isinstance(truth, NoOptimum):
        return []
    if isinstance(truth, Optimum):
        return bandwidth.value_rows(
            rf"h_{{{subscript}}}^{{\mathrm{{opt}}}}", truth.bandwidth, truth.root
        )
    if trial.claim.quantity == "bias":
        return [Row(terms.bias(judgement.degree, sided=False), expansion_tex(truth))]
    return [Row(rf"n\,\mathrm{{Var}}_{{{subscript}}}", expansion_tex(truth))]


def verdict(trial: Trial) -> list[Block]:
    claimed = (as_typed if trial.claim.tolerance else tex)(trial.claim.formula)
    rows = [Row(r"\text{claim}", claimed)]
    if trial.in_problem != trial.claim.formula:
        rows.append(Row("", bounded_tex(trial.in_problem)))
    blocks: list[Block] = [
        display(*rows),
        *statement.cut_moments(trial.windows[0], always=True),
        Callout(spans("Verdict"), (say(verdict_sentence(trial)),)),
    ]
    for judgement in trial.judgements:
        name, rows = fit_name(judgement.degree), truth_rows(judgement, trial)
        if isinstance(judgement.truth, NoOptimum):
            blocks.append(Paragraph((Text(f"For the {name} fit, {judgement.truth.reason}."),)))
        else:
            blocks += [say(f"For the {name} fit the solver gives"), display(*rows)]
        if found := sentences(judgement):
            blocks.append(Items(tuple(map(spans, found))))
    return blocks + [cancellation.unfitted(refusal) for refusal in trial.derivation.unfitted]


def _title(trial: Trial) -> Spans:
    return spans(f"Checking a formula for the {trial.claim.quantity}")


def summary(trial: Trial, check: Verdict) -> Document:
    problem = trial.windows[0].setting.problem
    conditions = statement.conditions_sentence(trial.conditions, problem)
    blocks = [
        *statement.as_read(trial.windows[0]),
        *verdict(trial),
        *([say(conditions)] if conditions else []),
        checking.verdict_line(check, "the solver's formula"),
    ]
    return finished(_title(trial), blocks, problem.notation)


def report(trial: Trial, check: Verdict, working: Document) -> Document:
    """The verdict, then the derivation that it rests on."""
    brief = summary(trial, check)
    return replace(brief, blocks=(heading("The claim"), *brief.blocks, *working.blocks))
