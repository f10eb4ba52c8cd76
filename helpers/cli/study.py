"""Commands for a user's own recordings."""

import logging
import sys
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

from helpers.errors import InputError

app = typer.Typer()

Source = Annotated[
    str,
    Argument(
        metavar="SOURCE",
        help="A manifest (.csv or .xlsx with path, subject, label), a folder, or a corpus or task.",
    ),
]
Classes = Annotated[
    list[str] | None,
    Option(
        "--class",
        metavar="NAME[=LABEL,...]",
        help="Keep this class, or make it from these labels (* matches anything). Repeat it.",
    ),
]
Units = Annotated[
    list[str] | None,
    Option(
        "--unit",
        metavar="MARK",
        help="Use only stretches with this mark in the .lab, .TextGrid or .txt beside each file.",
    ),
]
Sound = Annotated[
    str | None,
    Option(metavar="NAME", help="The kind of recording, in Baby Chillanto, Coswara or Virufy."),
]
Pattern = Annotated[
    str | None,
    Option(metavar="REGEX", help="Find the subject in each file's name, as in '(.+?)_'."),
]
Encoder = Annotated[
    str | None,
    Option(metavar="NAME", help="The encoder's pretrained model: a Hugging Face name or a folder."),
]
Scheduler = Annotated[
    str | None, Option(metavar="ADDRESS", help="Send the work to this Dask scheduler.")
]
Overwrite = Annotated[bool, Option("--overwrite", help="Replace the output of an earlier run.")]


def _classes(specs: list[str] | None) -> dict[str, list[str]]:
    classes: dict[str, list[str]] = {}
    for spec in specs or ():
        name, _, labels = spec.partition("=")
        merged = name and labels
        classes.setdefault(name if merged else spec, []).extend(
            labels.split(",") if merged else [spec]
        )
    return classes


def _say(message: object) -> None:
    typer.echo(message, err=True)


@app.command()
def study(
    source: Source,
    output: Annotated[Path, Option("--output", "-o", metavar="DIR", help="The folder to make.")],
    system: Annotated[
        list[str] | None,
        Option(
            metavar="NAME",
            help="auto (the default), encoder, cca-svm, cca-lstm, pca-svm, ols-svm, grouped-svm or "
            "lightgbm. Repeat it to compare: the first heads the report and predicts.",
        ),
    ] = None,
    classes: Classes = None,
    unit: Units = None,
    sound: Sound = None,
    subject_pattern: Pattern = None,
    one_per_person: Annotated[
        bool, Option("--one-per-person", help="No subjects: each recording is a different person.")
    ] = False,
    positive: Annotated[
        str | None, Option(metavar="CLASS", help="Of two classes, the one to detect.")
    ] = None,
    encoder: Encoder = None,
    rate: Annotated[
        int | None,
        Option(metavar="HZ", help="Analyse at no more than this rate; 7200 suits telephone sound."),
    ] = None,
    effort: Annotated[str, Option(help="The size of searches: quick, book or paper.")] = "book",
    folds: Annotated[int, Option(help="Folds by subject.")] = 5,
    repeats: Annotated[
        int | None,
        Option(metavar="N", help="Deal the folds this often; 5 for auto and encoder, else 1."),
    ] = None,
    score_by: Annotated[
        str, Option(metavar="UNIT", help="What gets one prediction: segment, recording or subject.")
    ] = "recording",
    ignore: Annotated[
        list[str] | None,
        Option(metavar="COLUMN", help="A column that only restates the label. Repeat it."),
    ] = None,
    seed: Annotated[int, Option(help="For the folds and the models.")] = 0,
    scheduler: Scheduler = None,
    overwrite: Overwrite = False,
) -> None:
    """Test for a signal in your recordings; write a report and a model."""
    from helpers.corpora.sources import read_source
    from helpers.storage.folder import check_folder

    check_folder(output.expanduser().resolve(), overwrite=overwrite)
    table = read_source(
        source,
        classes=_classes(classes),
        units=unit or (),
        sound=sound,
        subject_pattern=subject_pattern,
        one_per_person=one_per_person,
    )
    from helpers.study.running import log, run_study

    log.handlers, log.propagate = [logging.StreamHandler()], False
    log.setLevel(logging.INFO)
    options: dict[str, Any] = {"effort": effort, "folds": folds, "seed": seed, "positive": positive}
    options |= {"encoder": encoder, "rate": rate, "overwrite": overwrite, "scheduler": scheduler}
    options |= {"repeats": repeats, "score_by": score_by, "ignore": ignore or ()}
    done = run_study(table, output, systems=system or "auto", **options)
    _print(f"{done!r}\n\nReport: {output / 'report.html'}\n")


@app.command()
def predict(
    folder: Annotated[Path, Argument(metavar="DIR", help="A study's folder.")],
    audio: Annotated[list[Path], Argument(metavar="AUDIO...", help="Files or folders.")],
) -> None:
    """Classify new recordings with a study's model; print CSV."""
    from helpers.storage.tables import csv_text
    from helpers.study.prediction import load_study

    stored = load_study(folder)
    table = stored.predict(audio)
    _print(csv_text(table))
    _say(f"The study's verdict on this model: {stored.settings['verdict']}")
    if len(failed := table[table["reason"] != ""]) == len(table):
        raise InputError(f"{failed['path'].iloc[0]}: {failed['reason'].iloc[0]}")
    if len(failed):
        _say(f"No prediction for {len(failed):,} of {len(table):,} files; see the reason column.")


@app.command()
def features(
    source: Source,
    output: Annotated[Path, Option("--output", "-o", metavar="FILE", help=".csv or .parquet")],
    name: Annotated[
        str,
        Option(
            "--set",
            metavar="NAME",
            help="cepstral, mfcc-frames, acoustic, wide, summary, encoder or equipment.",
        ),
    ] = "cepstral",
    classes: Classes = None,
    unit: Units = None,
    sound: Sound = None,
    subject_pattern: Pattern = None,
    rate: Annotated[
        int | None, Option(metavar="HZ", help="Analyse at this rate, not the lowest in the source.")
    ] = None,
    encoder: Encoder = None,
    scheduler: Scheduler = None,
    overwrite: Overwrite = False,
) -> None:
    """Write one row of features per recording."""
    from helpers.corpora.sources import read_source
    from helpers.parallel import cluster
    from helpers.storage.tables import check_table_file, write_table
    from helpers.study.exporting import feature_rows

    check_table_file(output, overwrite=overwrite)
    if encoder and name != "encoder":
        raise InputError("--encoder names the model for --set encoder. Give both.")
    table = read_source(
        source,
        classes=_classes(classes),
        units=unit or (),
        sound=sound,
        subject_pattern=subject_pattern,
        labelled=False,
    )
    if output.exists() and Path(source).exists() and output.samefile(source):
        raise InputError(f"{output} is the manifest itself. Name another file.")
    for note in table.attrs.pop("notes"):
        _say(note)
    with cluster(scheduler, files=table["path"].iloc[[0, -1]].tolist()):
        rows, data = feature_rows(table, name, sr=rate, **({"model": encoder} if encoder else {}))
    write_table(rows, output)
    for path, reason in data.skipped.to_numpy():
        _say(f"Skipped {path}: {reason}")
    _say(
        f"Wrote {len(rows):,} × {data.X.shape[1]:,} features, analysed at {data.sr:,} Hz, "
        f"to {output}; skipped {len(data.skipped):,}."
    )


def _print(text: str) -> None:
    """UTF-8 on standard output, whatever the locale."""
    sys.stdout.flush()
    sys.stdout.buffer.write(text.encode("utf-8", "surrogateescape"))
    sys.stdout.buffer.flush()
