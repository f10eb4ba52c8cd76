"""The family that each column of a feature table belongs to, and that family in plain words."""

import re
from collections.abc import Iterable

#: Patterns of family names, and what they describe. The first that fits is used.
WORDS = {
    r"level": "Loudness of each band",
    r"cepstrum|mfcc": "Shape of the spectrum (MFCC)",
    r"gfcc": "Shape of the spectrum (GFCC)",
    r"lpcc": "Shape of the spectrum (LPCC)",
    r"[mg]fcc_delta2?": "Change in the spectrum's shape",
    r"mfcc(\d+)": r"Shape of the spectrum (MFCC \1)",
    r"coupling": "Which bands move together",
    r"modulation": "How fast the spectrum changes",
    r"burst": "Whether change comes in bursts",
    r"voice|pitch|harmonic": "Pitch and its steadiness",
    r"timing": "Length of sounds and pauses",
    r"formant": "Resonances of the vocal tract",
    r"linear|mel|bark|erb": "Power in each band",
    r"magnitude|average|variance|energy|overall": "Size of the waveform",
    r"zcr": "Zero crossings",
    r"bandwidth|peak|valley|spectral.*|centroid|spread|skewness|kurtosis|crest|entropy|slope"
    r"|decrease|flux|flatness|rolloff": "Outline of the spectrum",
    r"layer(\d+)(mean|std)": r"The encoder's layer \1",
}


def feature_groups(columns: Iterable[str]) -> list[str]:
    """The group of each column.

    That is its coefficient in ``mfcc-frames``, and otherwise its family: the name without its
    band number and its statistic. ``acoustic`` has the twelve groups of Chang et al.

    Examples
    --------
    >>> feature_groups(["mfcc3_frame7", "mfcc3_delta_mean", "formant2_mean", "mel31_max"])
    ['mfcc3', 'mfcc_delta', 'formant', 'mel']
    """
    columns = list(columns)
    stems = [re.sub(r"_[^_]+(_of\d+)?$", "", column) for column in columns]
    return [
        stem if re.search(r"_frame\d", column) else re.sub(r"^(\D+?)\d+(?=_|$)", r"\1", stem)
        for stem, column in zip(stems, columns, strict=True)
    ]


def in_words(group: str) -> str:
    """What one of the built-in sets' `feature_groups` describes.

    Examples
    --------
    >>> in_words("modulation"), in_words("layer2std")
    ('How fast the spectrum changes', "The encoder's layer 2")
    """
    matches = ((re.fullmatch(pattern, group), words) for pattern, words in WORDS.items())
    return next((match.expand(words) for match, words in matches if match), group)
