"""Which columns of an expression table are its samples, or its contrasts."""

from collections.abc import Collection

import numpy as np
import pandas as pd

from dasknet.errors import listed
from dasknet.guards.notes import note
from dasknet.numerics.likeness import unlike_columns
from dasknet.readers.tables.naming import NORMAL_TISSUE, bare_names
from dasknet.readers.tables.roles import PROBABILITIES, Quantity, doubt, quantities, say
from dasknet.readers.tables.vocabulary import UNITS
from dasknet.sources.source import Source

type Chosen = tuple[pd.DataFrame, dict[str, pd.DataFrame]]


def choose_columns(matrix: pd.DataFrame, source: Source, known: Collection[str]) -> Chosen:
    """The samples, under the `known` names. Or each contrast's statistic, and its `change`, `q_value` and `reads`."""
    is_told = "values" in dict(source.columns)
    roles = quantities(matrix, known := set(known))
    roles |= {name: Quantity("mean", name) for name in _group_means(matrix) if name not in known}
    samples = {name: name for name in roles} if is_told else one_unit_each(roles)
    named = {name for name, label in samples.items() if {name, label} & known} or bare_names(samples, known).keys()
    if len(named) < 2 and (contrasts := _contrasts(matrix, roles, source, len(one_unit_each(roles)) < 2)):
        return contrasts
    measures = {"test" if role in PROBABILITIES else role for role, label in roles.values() if not label}
    is_one = len(named) < 2 and sum(bool(roles[name].label) for name in samples) <= len(measures & {*UNITS, "test"})
    if not samples or (is_one and not is_told):
        cause = f"{listed(roles, 8)} are measures of one sample or test. Merge the samples into one matrix."
        raise doubt(source, cause, "values")
    if not is_told and len(named) < len(samples):
        for name in _strangers(matrix if len(samples) == len(roles) else matrix[list(samples)], named, source):
            del samples[name]
    if len(samples) < len(roles):
        say(source, samples=samples)
        note(f"{source}: left out columns that are not samples: {listed((n for n in roles if n not in samples), 8)}.")
        matrix = matrix[list(samples)]
        matrix = matrix if known & samples.keys() else matrix.rename(columns=samples)
    bare = bare_names(matrix.columns, known)
    is_patient = any(NORMAL_TISSUE.search(name) and not NORMAL_TISSUE.search(own) for name, own in bare.items())
    if bare and len(set(bare.values())) == len(bare) and not is_patient:
        note(f"{source}: took {listed((f'{name} for {own}' for name, own in bare.items()), 2)}.")
        matrix = matrix.rename(columns=bare)
    return matrix, {}


def _group_means(matrix: pd.DataFrame) -> list[str]:
    """Columns such as `ko` that hold the mean of `ko_1`, `ko_2` and so on."""
    stems = matrix.columns.str.replace(r"(?i)[\W_]*(rep)?[\W_]*\d+$", "", regex=True)
    is_member = stems != matrix.columns
    means = {name: matrix.loc[:, is_member & (stems == name)].mean(axis=1) for name in {*stems[is_member]} & {*matrix}}
    return [name for name, mean in means.items() if np.isclose(matrix[name], mean, 1e-4, 0.006).mean() > 0.9]


def one_unit_each(roles: dict[str, Quantity]) -> dict[str, str]:
    """The column of each sample's preferred unit, and that sample's name. Without any, changes or else means."""
    best: dict[str, str] = {}
    for unit in UNITS:
        best = {label: name for name, (role, label) in roles.items() if role == unit} | best
    kept = {name for label, name in best.items() if label or len(best) < 3}
    for role in ("change", "mean"):
        kept = kept or {name for name in roles if roles[name].role == role}
    return {name: roles[name].label or name for name in roles if name in kept}


def _contrasts(matrix: pd.DataFrame, roles: dict[str, Quantity], source: Source, is_all: bool) -> Chosen | None:
    """A test's signed statistic if it has one, and otherwise its log fold change. `is_all`: there are no samples."""
    column = {quantity: name for name, quantity in reversed(roles.items())}
    has_p = any(role in PROBABILITIES for role, _ in column)
    is_tested = has_p or any(role == "statistic" for role, _ in column)
    for role in ("change", "fold", "sample", "statistic"):  # limma's F test names a column after each contrast.
        changes = {label: name for name, (own, label) in roles.items() if own == role}
        if role == "sample":
            unknown = [name for name in roles if roles[name].role in (role, "logged") and name not in ("B", "logCPM")]
            changes = {name: name for name in unknown if is_tested and (matrix[name] < 0).mean() > 0.1}
        if changes:
            break
    if not changes or not (is_all or (has_p if role == "statistic" else is_tested)):
        return None
    change = matrix[list(changes.values())]
    if role == "statistic" and has_p and not (change < 0).any(axis=None):  # An F or a chi-squared has no direction.
        return None
    if role == "fold" and not ((change < 0) & (change > -1)).any(axis=None):  # A halving is 0.5, or -2.
        change = np.sign(change) * np.log2(change.abs().where(change != 0))
    values, used = {}, {}
    for label, name in changes.items():
        statistic = matrix[own := column.get(Quantity("statistic", label), name)]
        is_signed = own != name and (statistic < 0).any() and (statistic * change[name] < 0).mean() < 0.2
        used[label or (own if is_signed else name)] = own if is_signed else name
        values[label] = (statistic if is_signed else change[name]).to_numpy()
    note(f"{source}: a table of differential expression, with a contrast from each of {listed(used.values(), 8)}.")
    reported = {"change": change}
    for role in ("q_value", "reads"):
        names = [column.get(Quantity(role, label)) or column.get(Quantity(role, "")) for label in changes]
        reported |= {role: matrix[names]} if all(names) else {}
    table = pd.DataFrame(dict(zip(used, values.values(), strict=True)), matrix.index)
    return table, {role: own.set_axis(table.columns, axis=1) for role, own in reported.items()}


def _strangers(matrix: pd.DataFrame, named: Collection[str], source: Source) -> list[str]:
    """Columns unlike the rest, which a sheet omits, or which have neither a sample's name nor its order of genes."""
    is_unrelated, is_odd = unlike_columns(matrix.to_numpy())
    is_alone = ~matrix.columns.str.replace(r"[\W\d_]", "", regex=True).duplicated(keep=False)
    if not named and (doubted := (is_odd | is_unrelated) & ~(is_unrelated & is_alone)).any():
        raise doubt(source, f"{listed(matrix.columns[doubted])} may not be samples: the others are unlike.", "values")
    return [name for name in matrix.columns[is_odd | is_unrelated] if name not in named]
