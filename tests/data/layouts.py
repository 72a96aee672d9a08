"""Writes a synthetic data set in each layout that the readers know."""

import zipfile

import numpy as np

from preabridge.data.readers.movielens import GENRES_100K


def write(path, text, encoding="utf-8"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode(encoding))
    return path


def lines(rows, separator):
    return "".join(separator.join(map(str, row)) + "\n" for row in rows)


def triples(data):
    return [tuple(row) for row in data.ratings.astype(object).itertuples(index=False)]


def names_by_item(data):
    names = np.array(data.categories.names)
    return {item: set(names[row]) for item, row in zip(data.item_ids.tolist(), data.categories.flags, strict=True)}


def zipped(folder, path, inside):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for file in folder.iterdir():
            archive.write(file, f"{inside}{file.name}")
            archive.writestr(f"__MACOSX/{inside}._{file.name}", b"\0\5")
    return path


def _rated(data):
    return [(user, item, int(rating), 881250949 + user) for user, item, rating in triples(data)]


def _items(data):
    """Each item, its 19 flags, and the names of those that are set."""
    for item, row in zip(data.item_ids, data.categories.flags, strict=True):
        flags = [*row.astype(int), *[0] * (len(GENRES_100K) - len(row))]
        yield item, flags, [name for name, flag in zip(GENRES_100K, flags, strict=True) if flag]


def _people(data):
    return [(user, 20 + user, "MF"[user % 2], "writer", f"{user:05}") for user in data.user_ids]


def movielens_100k(data, folder):
    write(folder / "u.data", lines(_rated(data), "\t"))
    items = [(item, '"Misérables, Les (1995)', "", "", "http://x", *flags) for item, flags, _ in _items(data)]
    write(folder / "u.item", lines(items, "|"), "latin-1")
    write(folder / "u.user", lines(_people(data), "|"))
    return folder


def movielens_dat(data, folder):
    write(folder / "ratings.dat", lines(_rated(data), "::"))
    movies = [(item, '"Café: a, b (1995)', "|".join(names)) for item, _, names in _items(data)]
    write(folder / "movies.dat", lines(movies, "::"), "latin-1")
    users = [(user, gender, age, 4, code) for user, age, gender, _, code in _people(data)]
    write(folder / "users.dat", lines(users, "::"))
    return folder


def movielens_csv(data, folder):
    write(folder / "ratings.csv", "userId,movieId,rating,timestamp\n" + lines(_rated(data), ","))
    movies = [(item, '"Café, Le (1995)"', "|".join(names)) for item, _, names in _items(data)]
    write(folder / "movies.csv", "movieId,title,genres\n" + lines(movies, ","))
    return folder


def thesis(data, folder, name="genre.csv", header=False):
    write(folder / "ratings.csv", lines([row[:3] for row in _rated(data)], "\t"))
    top = [[f'"{genre}"' for genre in GENRES_100K]] if header else []
    write(folder / name, lines(top + [flags for _, flags, _ in _items(data)], "\t"))
    return folder


def recbole(data, folder):
    header = "user_id:token\titem_id:token\trating:float\ttimestamp:float\n"
    write(folder / "toy.inter", header + lines(_rated(data), "\t"))
    items = [(item, "Café, Le", 1995, " ".join(names)) for item, _, names in _items(data)]
    header = "item_id:token\tmovie_title:token_seq\trelease_year:token\tclass:token_seq\n"
    write(folder / "toy.item", header + lines(items, "\t"))
    header = "user_id:token\tage:token\tgender:token\toccupation:token\tzip_code:token\n"
    write(folder / "toy.user", header + lines(_people(data), "\t"))
    return folder


def shuffled_csv(data, folder):
    """The ratings and a categories file, each in a random order."""
    random = np.random.default_rng(0)
    rows = triples(data)
    ratings = lines([rows[at] for at in random.permutation(len(rows))], ",")
    pairs = [(item, name) for item, _, names in _items(data) for name in names]
    categories = lines([pairs[at] for at in random.permutation(len(pairs))], ",")
    return write(folder / "r.csv", "user,item,rating\n" + ratings), write(folder / "c.csv", categories)
