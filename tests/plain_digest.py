"""A slow digest made of pyopenms's own parts, to check ours against."""

import pyopenms


def plain_forms(
    sequence,
    enzyme="Trypsin",
    missed_cleavages=1,
    fixed=("Carbamidomethyl (C)",),
    variable=("Oxidation (M)",),
    max_variable=5,
    methionine_loss=True,
    mass_range=(700, 4000),
    average_masses=False,
):
    """The set of (sequence, [M+H]+), with the mass to six decimals."""
    protease, generator = pyopenms.ProteaseDigestion(), pyopenms.ModifiedPeptideGenerator
    protease.setEnzyme(enzyme)
    protease.setMissedCleavages(missed_cleavages)
    chains = [sequence, sequence[1:]] if methionine_loss and sequence[0] == "M" else [sequence]
    forms = set()
    for chain in filter(None, chains):
        peptides = []
        protease.digest(pyopenms.AASequence.fromString(chain), peptides)
        for peptide in peptides:
            generator.applyFixedModifications(generator.getModifications(list(fixed)), peptide)
            modified = generator.applyVariableModifications(
                generator.getModifications(list(variable)), peptide, max_variable, True
            )
            for form in modified:
                mass = form.getAverageWeight() if average_masses else form.getMonoWeight()
                mz = mass + 1.007276467
                if mass_range[0] <= mz <= mass_range[1]:
                    forms.add((form.toUnmodifiedString(), round(mz, 6)))
    return forms
