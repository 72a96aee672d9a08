"""Puts an export in a folder, in place of an earlier one, and harms no file that it did not make."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from pathlib import Path

from preabridge.data.record import COPY, EXPORTED, PLAIN, RECORD_NAME, UNFINISHED, Record, digest_of
from preabridge.data.unrecorded import files_left
from preabridge.errors import InputError
from preabridge.support.files import clear_dead_drafts, drafted_name, spare_inputs, write_whole, written_whole
from preabridge.tabular.columns import first_few
from preabridge.tabular.file import File

SYSTEM_FILES = {".DS_Store", "Thumbs.db", "desktop.ini"}


def record_in(folder: Path) -> Record | None:
    return Record.read(File(folder / RECORD_NAME)) if (folder / RECORD_NAME).is_file() else None


def put_export(folder: Path, contents: Mapping[str, bytes], record: Record, inputs: Collection[Path]) -> None:
    """`inputs` are the files that the data was read from.

    Nothing changes until every file is drafted. While the drafts then take their places, the record says that the
    folder is unfinished, so that one whose writer is killed in that moment cannot be read as whole.
    """
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file. Name a folder to write into.")
    with written_whole(*(folder / name for name in contents), folder / RECORD_NAME) as (*drafts, record_draft):
        if clear_dead_drafts(folder / RECORD_NAME) > 1:
            raise InputError(f"Another export is writing to {folder}. Wait for it to end, or use another folder.")
        for name in filter(EXPORTED.fullmatch, {drafted_name(path.name) or "" for path in folder.iterdir()}):
            clear_dead_drafts(folder / name)
        digests = {name: digest_of(content) for name, content in contents.items()}
        earlier = record_in(folder)
        ours = _made_here(folder, earlier, digests)
        # Converting an export in its own folder adds to it.
        is_source = any((folder / name).resolve() in inputs for name in ours.keys() - contents.keys())
        kept = ours if is_source and record.kind == PLAIN == (earlier or record).kind else {}
        stale = [name for name in ours if name not in contents and name not in kept]
        for name in (*contents, *stale):
            spare_inputs("The export", folder / name, inputs)
        _refuse_others(folder, {*ours, RECORD_NAME}, contents, record, earlier)

        for draft, content in zip(drafts, contents.values(), strict=True):
            draft.write_bytes(content)
        record = replace(record, files=kept | digests)
        record_draft.write_bytes(record.content())
        write_whole(folder / RECORD_NAME, replace(record, kind=UNFINISHED, replacing=ours).content())
        for name in stale:
            (folder / name).unlink()


def _refuse_others(
    folder: Path, ours: set[str], wanted: Collection[str], record: Record, earlier: Record | None
) -> None:
    others = sorted({path.name for path in folder.iterdir()} - ours - SYSTEM_FILES)
    # An edited file of a perturbed folder would stay behind with nothing to say what it holds.
    edited = earlier.files if earlier and earlier.kind != PLAIN else {}
    if clashing := [name for name in others if name.lower() in map(str.lower, (*wanted, *edited))]:
        raise InputError(
            f"{folder} holds {first_few(clashing)}, which preabridge did not write as it is now, or has no record "
            "of writing. Move or delete what is in the way, or choose another folder."
        )
    others = [name for name in others if drafted_name(name) not in (*wanted, RECORD_NAME)]
    if record.kind == COPY and others:
        raise InputError(
            f"A copy to publish needs a folder of its own, so that nothing else is handed over with it, but {folder} "
            f"holds {first_few(others)}. Choose a new or empty folder."
        )


def _made_here(folder: Path, earlier: Record | None, wanted: Mapping[str, str]) -> dict[str, str]:
    """The digests of the files that are an export's to replace. To replace a file by its equal harms nobody."""
    files = [File(path) for path in sorted(folder.iterdir()) if EXPORTED.fullmatch(path.name) and path.is_file()]
    unrecorded = set() if earlier else files_left(folder, wanted)
    return {
        file.name: digest_of(file)
        for file in files
        if (earlier and earlier.made(file))
        or file.name in unrecorded
        or (file.name in wanted and digest_of(file) == wanted[file.name])
    }
