"""A cohort's clinical table: who was followed for how long, with what outcome, and what else is known of them."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from dasknet.errors import InputError, listed
from dasknet.guards.notes import note
from dasknet.numerics.arrays import Floats
from dasknet.readers.genes.identifiers import match_samples
from dasknet.readers.tables.grid import place
from dasknet.readers.tables.layout import name_key
from dasknet.readers.tables.naming import NORMAL_TISSUE, bare_names, best_samples
from dasknet.readers.tables.numerals import UNKNOWN, is_number
from dasknet.readers.tables.roles import called, candidates, chosen, doubt, find_roles, say
from dasknet.readers.tables.table import asked_column, label_key, numbers, read_table
from dasknet.readers.tables.vocabulary import DEATH, LAST_CONTACT, PATIENT, SAMPLE_TYPE
from dasknet.sources.source import Source

MOST_LEVELS = 20
USUAL_FEATURES = (
    ("er", "er_status", "er_ihc", "er_status_by_ihc", "estrogen_receptor", "estrogen_receptor_status"),
    ("grade", "tumor_grade", "tumour_grade", "histologic_grade", "histological_grade", "neoplasm_histologic_grade"),
)
_ORIGINS = {"patient": PATIENT, "sample_type": SAMPLE_TYPE}
_EVENT = r"1([.,]0*)?(\s*:.*)?|true|t|yes|y|wahr|vrai|dead|deceased|died|death|event|relapsed?|recurred|progressed"
_CENSORED = r"0([.,]0*)?(\s*:.*)?|false|f|no|n|falsch|faux|alive|living|censored|(disease|event) ?free"
_NAMES_PATIENTS = re.compile(r"sample|patient|barcode|accession|array|subject|case|name|gsm|id$")


@dataclass(frozen=True)
class Clinical:
    """Every table is indexed by line number, with NaN where a value is unknown."""

    source: Source
    identifiers: pd.DataFrame
    """The columns that may name the patients."""
    outcomes: pd.DataFrame
    """`time`, and `event` as 1 or 0."""
    covariates: pd.DataFrame
    """Numbers. A column of text has become one indicator for each level but its most common."""
    features: pd.DataFrame
    """Text."""
    origins: pd.DataFrame
    """Each row's `patient` and `sample_type`."""

    @property
    def names(self) -> list[str]:
        """Whatever may be a patient's name."""
        return sorted(set(self.identifiers.stack().dropna()))

    def _naming(self, samples: Collection[str]) -> pd.Series:
        """The column that holds most of the samples' names. Numbers as names can be in a row counter too."""
        best, identifiers = best_samples(self.identifiers, samples)
        matches = identifiers.isin(samples)
        for other in matches:
            differs = matches[other] & matches[best] & (identifiers[other] != identifiers[best])
            if 2 * differs.sum() > matches[best].sum():
                raise doubt(self.source, f"both {best} and {other} could name the patients.", "sample")
        say(self.source, sample=[best] * (len(matches.columns) > 1))
        return identifiers[best]

    def _one_each(self, lines: pd.Series, cohort: Source) -> pd.Series:
        """One sample of each patient: never normal tissue beside tumours, and of TCGA's tumours the primary one."""
        rows = self.origins.loc[lines].set_axis(lines.index).sort_index()
        barcodes = rows.index.to_series().str.extract(r"(TCGA\W\w\w\W\w{4})")[0]
        patients = barcodes.fillna(rows["patient"]).fillna(lines.astype(str))
        says_normal = (rows["sample_type"].fillna("") + " " + rows.index).str.contains(r"(?i:normal)|[\W_\d]N$")
        is_normal = (says_normal & patients.duplicated(keep=False)) | rows.index.str.contains(NORMAL_TISSUE)
        patients = patients if is_normal.all() else patients[~is_normal]
        for patient in patients[patients.duplicated() & barcodes[patients.index].isna()]:
            raise InputError(f"{cohort}: {listed(patients.index[patients == patient])} are of one patient. Keep one.")
        if len(spare := lines.index.difference(patients.drop_duplicates().index)):
            note(f"{cohort}: left out {len(spare):,} normal or further samples of patients: {listed(spare)}.")
        return lines.drop(spare)

    def lines_of(self, samples: Sequence[str], cohort: Source) -> pd.Series:
        """The line of each of the cohort's samples that has follow-up, in order of time and then of name."""
        bare = bare_names(samples, self.names)
        keys = [bare.get(sample, sample) for sample in samples]
        names = self._naming(keys).dropna()
        facts = pd.concat([names, self.outcomes, self.covariates, self.features], axis=1, join="inner")
        names = names[~facts.duplicated()]
        for line, name in names[names.duplicated() & names.isin(keys)].items():
            raise InputError(f"{place(self.source, line)}: {name} is on an earlier line with other values. Keep one.")
        found = match_samples(keys, names, cohort, self.source)
        lines = pd.Series(names.index[found], pd.Index(samples))[found >= 0]
        if absent := [sample for sample in samples if sample not in lines]:
            note(f"Left out {len(absent):,} samples of {cohort} that are not in {self.source}: {listed(absent)}.")
        if len(lines) < names.nunique():
            note(f"Left out {names.nunique() - len(lines):,} patients of {self.source} who are not in {cohort}.")
        lines = self._one_each(lines, cohort)
        time, event = self.outcomes.loc[lines].to_numpy().T
        followed = ~np.isnan(time + event) & (time + event > 0)
        for role, group in {"last_contact": (event == 0) | (np.isnan(event) & (time > 0)), "death": event == 1}.items():
            if group.sum() > 2 and followed[group].mean() < 0.1:
                who = f"nearly all {group.sum()} patients {'with' if role == 'death' else 'free of'}"
                raise doubt(self.source, f"{who} the event have no time or status. Fill it in if it is nowhere.", role)
        if not followed.all():
            lost = lines.index[~followed]
            note(f"{self.source}: left out {len(lost):,} patients with no follow-up: {listed(lost)}.")
        return lines[followed].iloc[np.lexsort((lines.index[followed], time[followed]))]


def _events(fields: pd.Series, event_values: Sequence[str], source: Source) -> Floats:
    words = fields.map(label_key, na_action="ignore").astype("str").str.replace(r"^(\d+)[.,]0*$", r"\1", regex=True)
    held = f"It holds {listed(sorted(fields.dropna().unique()), 8)}."
    way_out = f"{held} Give the values that mean an event with --event-values."
    if event_values:
        for value in event_values:
            if not (words == label_key(value)).any():
                raise InputError(f"--event-values: the {fields.name} column of {source} has no {value}. {held}")
        event = words.isin([label_key(value) for value in event_values])
    else:
        event = words.str.fullmatch(_EVENT)
        for line, field in fields[fields.notna() & ~event & ~words.str.fullmatch(_CENSORED)].items():
            raise InputError(f"{place(source, line, str(fields.name))}: is {field!r} an event or not? {way_out}")
        says_itself = words.dropna().str.contains("d[ei][ace]|alive|living|censored").all()
        if re.search("cens|alive|living", str(fields.name).lower()) and not says_itself:
            raise InputError(f"{source}: in a column called {fields.name}, 1 or true may mean no event. {way_out}")
    return np.where(fields.isna(), np.nan, event)


def _levels(fields: pd.Series, option: str, source: Source) -> pd.Series:
    """The fields, with one spelling for those that differ only in case, spacing or a last full stop."""
    fields = fields.str.replace(r"^(\d+)[.,]0$", r"\1", regex=True)
    levels = fields.groupby(fields.map(label_key, na_action="ignore")).transform("min")
    if len(respelt := fields[fields.notna() & (fields != levels)].drop_duplicates()):
        note(
            f"{source}: in {fields.name}, read {listed(f'{respelt[at]!r} as {levels[at]!r}' for at in respelt.index)}."
        )
    if levels.nunique() > MOST_LEVELS:
        raise InputError(
            f"{option}: the {fields.name} column of {source} has {levels.nunique():,} different values, "
            f"and categories may be {MOST_LEVELS} at most. Merge some, or leave the column out."
        )
    return levels


def _covariate(table: pd.DataFrame, column: str, source: Source) -> dict[str, Floats]:
    known = table[column].dropna()
    if known.nunique() < 2:
        raise InputError(f"--covariates: the {column} column of {source} does not vary. Leave it out.")
    if 2 * sum(map(is_number, known)) > len(known):
        return {column: numbers(table, column, source)}
    fields = _levels(table[column], "--covariates", source)
    reference = fields.mode()[0]
    others = sorted(set(fields.dropna()) - {reference})
    return {f"{column} {level} vs {reference}": np.where(fields.isna(), np.nan, fields == level) for level in others}


def _features(table: pd.DataFrame, asked: Sequence[str], source: Source) -> pd.DataFrame:
    usual = [name for aliases in USUAL_FEATURES if not asked for name in called(table.columns, aliases)[:1]]
    if varied := [name for name in usual if table[name].nunique() > MOST_LEVELS]:
        note(f"{source}: {listed(varied)} has too many different values to be compared between patient groups.")
    names = [asked_column(table, name, "--features", source) for name in (*asked, *usual) if name not in varied]
    return pd.DataFrame({name: _levels(table[name], "--features", source) for name in names}, table.index)


def read_clinical(
    source: Source,
    time_column: str,
    event_column: str,
    event_values: Sequence[str] = (),
    covariates: Sequence[str] = (),
    features: Sequence[str] = (),
) -> Clinical:
    """Without `features`, they are ER status and grade, where the table has them."""
    table = read_table(source, optional=[time_column, event_column])
    time = asked_column(table, time_column, "--time-column", source)
    event = asked_column(table, event_column, "--event-column", source)
    others = [name for name in table.columns if name not in (time, event)]
    if time == event or not others:
        raise InputError(f"{source}: the patients' names, their times and their events need a column each.")
    naming = [name for name in others if name == others[0] or _NAMES_PATIENTS.search(name_key(name))]
    naming += [name for name in others if table[name].is_unique and table[name].str.contains("[A-Za-z]{2}").all()]
    identifiers = table[chosen(source, "sample", list(table.columns)) or list(dict.fromkeys(naming))]
    for name in table.columns:
        table[name] = table[name].mask(table[name].str.fullmatch(UNKNOWN))
    times, events = numbers(table, time, source), _events(table[event], event_values, source)
    is_half = name_key(time) in (*DEATH, *LAST_CONTACT)  # GDC has one column for the dead, and one for the living.
    for role, aliases, status in [("death", DEATH, 1), ("last_contact", LAST_CONTACT, 0)]:
        for name in candidates(source, role, others, aliases if is_half else ())[:1]:
            say(source, **{f"the time of patients {'with' if status else 'without'} the event": [name]})
            times = np.where((events == status) & table[name].notna(), numbers(table, name, source), times)
    for line, field in pd.Series(times, table.index)[times < 0].items():
        raise InputError(f"{place(source, line, time)}: the time {field:g} is negative. Correct it, or leave it empty.")
    outcomes = pd.DataFrame({"time": times, "event": events}, table.index)
    terms: dict[str, Floats] = {}
    for name in covariates:
        if (column := asked_column(table, name, "--covariates", source)) in (time, event):
            raise InputError(f"--covariates: {column} is the outcome, so the model cannot be adjusted for it.")
        terms |= _covariate(table, column, source)
    found = find_roles(source, others, _ORIGINS)
    origins = pd.DataFrame({role: table[name] for role, name in found.items()}, table.index, list(_ORIGINS), "str")
    adjusted = pd.DataFrame(terms, table.index)
    return Clinical(source, identifiers, outcomes, adjusted, _features(table, features, source), origins)
