import pandas as pd


def table(header, *groups):
    """Each group is a number of users, then the cells that they share."""
    return pd.DataFrame([cells for users, *cells in groups for _ in range(users)], columns=header.split(","))


def advice(advisor, **user):
    return advisor.suggest(user).iloc[0]


def rules(advisor):
    """The lines of the first tree, without its heading."""
    return advisor.show(advisor.attributes[:1]).splitlines()[1:]
