"""The rows and columns of a study that a user names."""

import math
from dataclasses import dataclass

import pandas as pd

from preabridge.errors import InputError, unknown_name
from preabridge.results.columns import IS_PERTURBED, MECHANISM, SETTING_NAME, UNPERTURBED, Columns
from preabridge.support.columns import Column
from preabridge.support.parameters import as_list, split_text, typed
from preabridge.thesis.experiments import ALIASES


@dataclass(frozen=True, eq=False)
class Selection:
    rows: pd.DataFrame  # all that there are to choose from
    columns: Columns

    def chosen(self, mechanisms: object, algorithms: object) -> pd.DataFrame:
        """None chooses all."""
        rows = self.rows
        if mechanisms is not None:
            wanted = [label for one in as_list(mechanisms) for label in self.of_mechanism(one).index]
            rows = rows[rows.index.isin(wanted)]
        if algorithms is not None:
            known = list(self.rows["algorithm"].unique())
            for name in as_list(algorithms):
                if name not in known:
                    raise unknown_name("algorithm of this study", name, known)
            rows = rows[rows["algorithm"].isin(as_list(algorithms))]
        if rows.empty:
            raise InputError("None of those mechanisms was run with any of those algorithms.")
        return rows

    def of_mechanism(self, given: object) -> pd.DataFrame:
        """From a mechanism's name with any of its values, as in `pool:size=3`, or a setting as tables write it."""
        rows, text = self.rows, str(given)
        if text in ("none", UNPERTURBED):
            return rows[~rows[IS_PERTURBED]]
        if " (" in text and text in set(rows[SETTING_NAME]):
            return rows[rows[SETTING_NAME] == text]
        name, values = split_text(text)
        name = next((whole for whole, alias in ALIASES.items() if alias == name.upper()), name)
        if name not in set(rows[MECHANISM].str.lower()):
            raise unknown_name("mechanism of this study", name, list(rows[MECHANISM].unique()))
        rows = rows[rows[MECHANISM].str.lower() == name]
        parameters = [one for one in self.columns.setting if one != MECHANISM and rows[one].notna().any()]
        for key, value in values.items():
            if key not in parameters:
                raise unknown_name(f"parameter of {name}", key, parameters)
            run = rows[key].unique()
            rows = rows[rows[key] == typed(value)]
            if rows.empty:
                raise InputError(f"{given} was not run. {key} was: {', '.join(map(str, run))}.")
        return rows

    def column(self, name: object) -> Column:
        """Refuses what is not a column of numbers in results.csv with some result."""
        measured = [one.name for one in self.columns.values() if not one.worst_of]
        numbers = self.rows[measured].infer_objects().select_dtypes("number").replace(math.inf, math.nan)
        known = list(map(str, numbers.dropna(axis=1, how="all")))
        if str(name) in known:
            return self.columns[str(name)]
        if str(name) in numbers:
            raise InputError(f"This study has no result in the column {name}.")
        raise unknown_name("column of numbers in this study", name, known)
