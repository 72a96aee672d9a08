"""A column of user attributes, as the classes that an attacker guesses."""

import numpy as np
import pandas as pd

from preabridge.arrays import Counts
from preabridge.data.dataset import Dataset
from preabridge.errors import InputError, unknown_name

FOLDS = 5
MOST_NUMBERED_CLASSES = 25  # a column of more distinct numbers is a quantity, such as age
MOST_CLASSES = 50


def classes_of(data: Dataset, column: str) -> Counts:
    """Each user's class, counted from 0; -1 where it is missing, or too rare to be in every fold."""
    if data.user_attributes is None:
        raise InputError(f"infer:{column} needs user attributes, and {data.name} has none. Add --user-attributes FILE.")
    columns = {str(name): name for name in data.user_attributes.columns}
    if column not in columns:
        raise unknown_name("user attribute", column, columns)
    values = data.user_attributes[columns[column]].astype(object)
    numbers = pd.to_numeric(values, errors="coerce")
    if numbers.count() == values.count() and numbers.nunique() > MOST_NUMBERED_CLASSES:
        values = (numbers > numbers.median()).astype(object).where(numbers.notna())
    sizes = values.value_counts()
    if len(sizes) > MOST_CLASSES:
        raise InputError(
            f"{column} has {len(sizes):,} different values, and infer takes at most {MOST_CLASSES}. Group them first."
        )
    common = sizes.index[sizes >= FOLDS]
    if len(common) < 2:
        raise InputError(f"infer:{column} needs at least two values that {FOLDS} or more users each have.")
    return np.asarray(pd.factorize(values.where(values.isin(common)))[0], np.int64)
