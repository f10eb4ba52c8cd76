"""Commands that get the corpora."""

from pathlib import Path
from typing import Annotated

import typer

app = typer.Typer()


@app.command()
def fetch(
    corpora: Annotated[
        list[str] | None, typer.Argument(help="Corpus names; all of them by default.")
    ] = None,
    mirror: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Also write archives here, for use as CRYBOOK_MIRROR."),
    ] = None,
) -> None:
    """Download the corpora and check every file; mend a cached copy that has changed."""
    from helpers.corpora import fetching
    from helpers.corpora.registry import CORPORA, get_corpus
    from helpers.errors import DataUnavailable

    asked = [get_corpus(name) for name in corpora or CORPORA]
    names = dict.fromkeys(name for corpus in asked for name in (corpus.name, *corpus.needs))
    failed = False
    for name in names:
        try:
            place = (
                fetching.write_mirror(name, mirror) if mirror else fetching.fetch(name, verify=True)
            )
        except DataUnavailable as error:
            typer.echo(f"error: {error}", err=True)
            failed = True
            continue
        corpus = CORPORA[name]
        typer.echo(f"{name}: {len(corpus.checksums)} files checked, in {place}")
        typer.echo(f"  {corpus.credit}. Licence: {corpus.licence}.")
    if failed:
        raise typer.Exit(1)
