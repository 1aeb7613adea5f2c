"""A slow digest made of pyopenms's own parts, to check ours against."""

from itertools import accumulate, combinations, product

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


# Read from Unimod's definitions: these leave no side chain for another modification.
WITHOUT_SIDE_CHAIN = ("Pyro-carbamidomethyl", "Gln->pyro-Glu", "Met->Hsl")


def plain_peptides(sequence, enzymes, missed_cleavages, semi_specific, methionine_loss):
    """The sorted (start, end, missed cleavages), by trying every stretch of the protein."""
    cuts = set()
    for enzyme in enzymes:
        protease, pieces = pyopenms.ProteaseDigestion(), []
        protease.setEnzyme(enzyme)
        protease.digest(pyopenms.AASequence.fromString(sequence), pieces)
        cuts |= set(accumulate(piece.size() for piece in pieces))
    starts = cuts | {0, int(methionine_loss and sequence[0] == "M")}
    peptides = []
    for start, end in combinations(range(len(sequence) + 1), 2):
        missed = sum(start < cut < end for cut in cuts)
        specific_ends = (start in starts) + (end in cuts)
        if missed <= missed_cleavages and specific_ends >= (1 if semi_specific else 2):
            peptides.append((start, end, missed))
    return peptides


def plain_shifts(peptide, fixed, variable, max_variable):
    """The set of (variable modifications, added mass), by trying every one on every place."""
    places = ["N-term", "C-term", *range(len(peptide))]
    residue_at = {"N-term": 0, "C-term": len(peptide) - 1}

    def fitting(modifications, place):
        position = place if place in residue_at else "anywhere"
        letter = peptide[residue_at.get(place, place)]
        return [m for m in modifications if m.position == position and m.residue in (letter, "X")]

    shifts = set()
    for chosen in product(*([None, *fitting(variable, place)] for place in places)):
        form = {place: m for place, m in zip(places, chosen, strict=True) if m}
        n_variable = len(form)
        for terminus in residue_at:
            if terminus not in form and fitting(fixed, terminus):
                (form[terminus],) = fitting(fixed, terminus)
        gone = {residue_at[at] for at, m in form.items() if m.title in WITHOUT_SIDE_CHAIN}
        if n_variable > max_variable or gone & form.keys():
            continue
        for place in set(range(len(peptide))) - gone - form.keys():
            if fitting(fixed, place):
                (form[place],) = fitting(fixed, place)
        shifts.add((n_variable, round(sum(m.monoisotopic_shift for m in form.values()), 6)))
    return shifts
