"""Sets our peaks beside the vendor's on the linear-mode spectra whose protein is known."""

import pandas as pd
from linear_labels import calibrated, label_forms
from shared_data import LINEAR, forms_of, read_table

from msensemble import pick
from msensemble.peptides.fasta import read_fasta

KNOWN = LINEAR / "known"


def measure(peaks: pd.DataFrame) -> dict[str, float]:
    forms = forms_of(read_fasta([KNOWN / "known.fasta"]), average_masses=True)
    labels = read_table(KNOWN / "labels.tsv").set_index("spectrum").protein
    errors = []
    for name, spot in peaks.groupby("spectrum"):
        own = forms[forms.protein == labels[name].split(";")[0]]
        mz = calibrated(spot.mz.to_numpy(), own)
        errors.append(label_forms(mz, spot.intensity.to_numpy(), own).error.dropna())
    ppm = 1e6 * pd.concat(errors).abs()
    counts = {"spectra": len(errors), "peaks": len(peaks), "matched": len(ppm)}
    return counts | {"median error, ppm": round(ppm.median())}


def main() -> None:
    lists = {"msensemble": pick(KNOWN / "profile"), "flexAnalysis": pick(KNOWN / "peaks")}
    in_both = set.intersection(*(set(peaks.spectrum) for peaks in lists.values()))
    rows = {name: measure(peaks[peaks.spectrum.isin(in_both)]) for name, peaks in lists.items()}
    print(pd.DataFrame(rows).T.to_markdown())


if __name__ == "__main__":
    main()
