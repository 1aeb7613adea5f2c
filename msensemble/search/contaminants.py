"""Which proteins are there through the preparation, and are no answer to "what is this sample?"."""

import re
from enum import IntEnum
from functools import lru_cache

from ..peptides.fasta import Proteins

_PROTEASE = re.compile(
    r"(?i:\b(?:(?:anionic |cationic )?(?:chymo)?trypsin(?:ogen)?(?:[- ][1-3AB])?(?: precursor)?"
    r"(?= *$| OS=| \[| - )|lysyl endopeptidase|glutamyl endopeptidase|pepsin [ABC]\b))"
    r"|\b(?:TRYP_PIG|TRY[1-3]_|CTR[AB]_|LYSC_LYSEN|SSPA_STAAU|PEP[ABC]_(?:PIG|BOVIN)|PLMP_GRIFR)"
)
_KERATIN = re.compile(
    r"(?i:\b(?:cyto)?keratin\b)|\b(?:K[12][CHM2]\w{1,2}|KRT\d+|KR(?:A|B2|HB|UC)\w{0,2})_[A-Z]"
)
# Serum, milk and whatever a database itself marks.
_COMMON = re.compile(
    r"(?i:\b(?:albumin|casein)\b(?! kinase|-binding)"
    r"|^(?:\w+\|)?(?:con__|cont(?:am|aminant)?_|crap[-_]))"
    r"|\b(?:ALBU|CAS[12ABK]\d?)_[A-Z]"
)


class Suspicion(IntEnum):
    NONE = 0
    COMMON = 1  # a contaminant where it comes with several other proteins of the batch
    KERATIN = 2  # a contaminant unless it is most of the spectrum
    PROTEASE = 3  # always a contaminant


def suspicion_of(proteins: Proteins, protein: int) -> Suspicion:
    return _suspicion(proteins.header(protein))


@lru_cache(maxsize=10_000)
def _suspicion(header: str) -> Suspicion:
    patterns = {
        Suspicion.PROTEASE: _PROTEASE,
        Suspicion.KERATIN: _KERATIN,
        Suspicion.COMMON: _COMMON,
    }
    return next((kind for kind, rule in patterns.items() if rule.search(header)), Suspicion.NONE)
