"""Contrasts of conditions, written as limma's users write them."""

import re

import numpy as np

from dasknet.errors import InputError, listed, suggestion
from dasknet.numerics.arrays import Floats


def parse_contrast(text: str, conditions: list[str], is_ratio: bool = False) -> tuple[str, Floats]:
    """A contrast's name, and its weight on each condition. Only log ratios can be compared with no change.

    >>> parse_contrast("extra = (KO dex - KO) - (WT dex - WT)", ["KO", "KO dex", "WT", "WT dex"])
    ('extra', array([-1.,  1.,  1., -1.]))
    """
    from formulaic.errors import FormulaSyntaxError
    from formulaic.utils.constraints import LinearConstraints

    # Conditions may be called anything, so each is replaced by a plain name before the arithmetic is read.
    longest_first = "|".join(map(re.escape, sorted(conditions, key=len, reverse=True)))
    condition = re.compile(rf"(?<![\w.])`?({longest_first})`?(?![\w.])")
    is_named = "=" in condition.sub("", text)
    name, expression = text.split("=", 1) if is_named else (text, text)
    known = f"The conditions are {listed(conditions, 12)}."
    for word in re.findall(r"[\w.]*[^\W\d][\w.]*", condition.sub(" ", expression))[:1]:
        raise InputError(f"--contrast {text}: there is no condition {word}. {known}{suggestion(word, conditions)}")
    plain = condition.sub(lambda found: f" c{conditions.index(found[1])} ", expression)
    try:
        parsed = LinearConstraints.from_spec(plain, [f"c{at}" for at in range(len(conditions))])
        (weights,), (constant,) = parsed.constraint_matrix, parsed.constraint_values
    except (FormulaSyntaxError, RuntimeError, ValueError, ZeroDivisionError, KeyError):
        weights, constant = np.zeros(1), 0
    if constant or not weights.any() or not np.isfinite(weights).all():
        raise InputError(f'--contrast {text}: write a difference of conditions, such as "(A - B) - (C - D)". {known}')
    if abs(weights.sum()) > 1e-9 and not is_ratio:
        raise InputError(
            f"--contrast {text}: the weights add up to {weights.sum():g} and not to 0, so it is no difference. "
            'To compare with two conditions, write "A - (B + C) / 2".'
        )
    return " ".join(name.split()), np.asarray(weights, float)
