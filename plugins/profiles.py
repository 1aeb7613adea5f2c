"""Smooths a profile spectrum, removes its baseline and finds the tops of its peaks."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from msensemble.plugin import Floats, Ints, nearest

# Points are averaged in bins until a peak has about this width, so one filter fits all of them.
BINNED_WIDTH = 5
NOISE_BLOCK = 200  # peak widths
UNRESOLVED_WIDTH = 1.0  # Da; a wider peak is a whole isotope envelope
MERGING_WIDTH = 0.8  # Da; between wider isotope peaks the signal hardly dips


def looks_like_profile(mz: Floats, declared: bool | None) -> bool:
    """A profile is sampled at steps that hardly change. What the file says only tips the scale."""
    if len(mz) < 30:
        return False
    # Over 100 points, rounding the m/z does not upset the step.
    stride = 100 if len(mz) > 2000 else 1
    steps = np.diff(mz[::stride])
    is_even = np.abs(np.diff(steps)) < (0.04 if stride > 1 else 0.25) * steps[1:]
    if is_even.mean() > 0.9 and (declared or stride > 1 or steps.min() < 0.9):  # no ladder of peaks
        return True
    # Where points with no signal were left out, the shortest step still recurs.
    starts = np.arange(0, len(mz) - 16, len(mz) // 500 + 1)
    shortest, second = _quantiles(np.diff(mz[starts[:, None] + np.arange(17)]), 0, 1 / 16)
    recurs = (second < 1.03 * shortest) & (shortest < 0.3)
    return bool(recurs.mean() > {True: 0.3, None: 0.6, False: 0.95}[declared])


def restore_zeros(mz: Floats, intensity: Floats) -> tuple[Floats, Floats]:
    """Many exports leave out the points with no signal, which brings distant peaks together."""
    steps = np.diff(mz)
    if not steps.all():  # rounded to fewer decimals than the sampling needs
        values, first, repeats = np.unique(mz, return_index=True, return_counts=True)
        mz = np.interp(np.arange(len(mz)), first + (repeats - 1) / 2, values)
        steps = np.diff(mz)
    if np.count_nonzero(steps[1:] > 2.5 * steps[:-1]) < max(len(mz) // 2000, 2):
        return mz, intensity
    blocks = _blocks(steps, 200)
    usual = np.interp(np.arange(len(steps)), _centres(blocks), np.quantile(blocks, 0.2, axis=1))
    counts = np.rint(steps / np.maximum(usual, 1e-9)).clip(1, 30).astype(int)
    places = np.concatenate([[0], np.cumsum(counts)])
    filled = np.full(places[-1] + 1, min(intensity.min(), 0.0))
    filled[places] = intensity
    # A long gap is shortened in its middle, so that the flanks of peaks keep their spacing.
    gap = np.repeat(np.arange(len(steps)), counts)
    after, step = np.arange(len(gap)) - places[gap], np.minimum(usual, steps / counts)[gap]
    before = counts[gap] - after
    axis = np.where(after < before, mz[gap] + after * step, mz[gap + 1] - before * step)
    return np.append(axis, mz[-1]), filled


def measure_widths(mz: Floats, intensity: Floats, one_ion: float) -> tuple[Floats, Floats]:
    """The m/z and full width at half height of the clearest peaks along the spectrum."""
    blocks = _blocks(intensity, max(len(mz) // 64, 600))
    rows, size = np.arange(len(blocks)), blocks.shape[1]
    top = blocks.argmax(axis=1)
    low, level, high = _quantiles(blocks[:, :: size // 200 + 1], 0.16, 0.5, 0.84)
    height = blocks[rows, top] - level
    is_low = blocks < (level + height / 2)[:, None]
    is_after = np.arange(size, dtype=np.int32) > top[:, None].astype(np.int32)
    right = (is_low & is_after).argmax(axis=1)
    left = size - 1 - (is_low & ~is_after)[:, ::-1].argmax(axis=1)
    n_points = right - left - 1
    clarity = height / np.maximum((high - low) / 2, max(one_ion, 1e-7 * height.max()) + 1e-300)
    # Single ions give tall spikes of a point or two.
    clarity *= np.where(n_points > 2, 1, 0.2) * ((left < top) & (top < right))
    if not clarity.any():
        return mz[:1], (mz[-1:] - mz[:1]) * BINNED_WIDTH / len(mz)
    least = np.clip(np.sort(clarity)[-10:][0], 10, 25)  # lower if few are that clear
    rows = np.flatnonzero(clarity >= min(least, 0.6 * clarity.max()))
    span = mz[rows * size + right[rows]] - mz[rows * size + left[rows]]
    return mz[rows * size + top[rows]], span * n_points[rows] / (n_points[rows] + 1)


def width_curve(at: Floats, widths: Floats, is_linear: bool) -> tuple[Floats, Floats]:
    """The width to expect along the spectrum, from those that were measured."""
    is_typical = (widths > UNRESOLVED_WIDTH) == is_linear
    if is_typical.any():
        at, widths = at[is_typical], widths[is_typical]
    relative = _running_quantile(widths / np.maximum(at, 1), 5)
    if not is_linear:
        return at, relative * at
    # Light peptides may be resolved even so. Their isotopes are merged.
    ends = np.concatenate([at[:1] / 4, at, at[-1:] * 4])
    return ends, np.maximum(np.pad(relative, 1, "edge") * ends, 2.0)


def bin_points(
    mz: Floats, intensity: Floats, widths: tuple[Floats, Floats]
) -> tuple[Floats, Floats]:
    borders = np.linspace(0, len(mz), len(mz) // 1000 + 2).astype(int)
    first, last = borders[:-1], borders[1:] - 1
    middle = (first + last) // 2
    near = np.minimum(np.linspace(first, last, 9, endpoint=False).astype(int), len(mz) - 2)
    step = np.maximum(_quantiles((mz[near + 1] - mz[near]).T, 0.4)[0], 1e-9)
    sizes = np.rint(np.interp(mz[middle], *widths) / step / BINNED_WIDTH).clip(1, len(mz) // 20)
    if sizes.max() == 1:
        return mz, intensity
    changes = np.flatnonzero(np.diff(sizes, prepend=0))
    binned_mz, means, start = [], [], 0
    for size, end in zip(sizes[changes].astype(int), [*borders[changes[1:]], len(mz)], strict=True):
        stop = start + (end - start) // size * size
        binned_mz.append((mz[start:stop:size] + mz[start + size - 1 : stop : size]) / 2)
        means.append(_means(intensity[start:stop], size))
        start = stop
    return np.concatenate(binned_mz), np.concatenate(means)


def configured(algorithm: Any, **settings: Any) -> Any:
    parameters = algorithm.getParameters()
    for key, value in settings.items():
        parameters.getValue(key)  # raises for a misspelt key, of which setValue only warns
        parameters.setValue(key, value)
    algorithm.setParameters(parameters)
    return algorithm


def filtered(values: Floats, algorithm: Any) -> Floats:
    """Both of our filters count in points, so they need no m/z."""
    import pyopenms

    spectrum = pyopenms.MSSpectrum()
    spectrum.set_peaks((np.arange(len(values), dtype=float), values))
    algorithm.filter(spectrum)
    return spectrum.get_peaks()[1]


def smooth_and_flatten(intensity: Floats, width: float) -> Floats:
    """`width` is that of a peak, in points."""
    import pyopenms

    frame = 2 * int(np.clip(np.ceil(width), 3, BINNED_WIDTH)) - 1  # a longer one would ring
    smoother = configured(pyopenms.SavitzkyGolayFilter(), frame_length=frame, polynomial_order=2)
    top_hat = configured(
        pyopenms.MorphologicalFilter(), struc_elem_length=21.0, struc_elem_unit="DataPoints"
    )
    # Means over two widths do not dip beside a tall peak, as the smoothed signal does.
    size = 2 * BINNED_WIDTH
    means = _means(intensity, size)
    baseline = np.repeat(means - filtered(means, top_hat), size)
    signal = filtered(intensity, smoother)
    signal[: len(baseline)] -= baseline
    signal[len(baseline) :] -= baseline[-1]
    return signal


def level_and_noise(signal: Floats, one_ion: float, block: int) -> tuple[Floats, Floats]:
    """The mean and standard deviation of the signal between peaks, at each point."""
    blocks = _blocks(signal, block)
    low, level, high, tail, top = _quantiles(blocks, 0.16, 0.5, 0.84, 0.98, 0.999)
    # Counted ions give noise with a long upper tail, but peaks lengthen that tail further.
    noise = _running_quantile(np.clip(high - level, level - low, 3 * (level - low)), 3)
    # Where ions arrive one by one, most points are empty and only the tail shows the noise.
    is_sparse = _running_quantile(3 * (level - low) - (high - level), 3) <= 0
    spikes = np.minimum(_running_quantile(tail - level, 7, 0.25) / 2, 4 * one_ion)
    noise = np.maximum(noise, is_sparse * spikes)
    noise = np.maximum(noise, np.maximum(1e-4 * top, max(0.4 * one_ion, 1e-7)))
    return _at_points(level, len(signal)), _at_points(noise, len(signal))


@dataclass(frozen=True)
class Profile:
    mz: Floats
    height: Floats  # smoothed, above the baseline
    noise: Floats
    unit: float  # of height and noise, in the spectrum's intensity
    widths: tuple[Floats, Floats]  # m/z, and the width of a peak there
    is_linear: bool  # True if isotopes are not resolved

    @classmethod
    def from_points(cls, mz: Floats, intensity: Floats, is_linear: bool | None) -> Self:
        mz, intensity = restore_zeros(mz, intensity)
        one_ion = _least_step(intensity)
        at, widths = measure_widths(mz, intensity, one_ion)
        if is_linear is None:
            # Matrix ions below 700 are resolved in either mode, and proteins in neither.
            peptides = widths[(at > 700) & (at < 4000)]
            is_linear = bool(np.median(peptides if len(peptides) else widths) > UNRESOLVED_WIDTH)
        curve = width_curve(at, widths, is_linear)
        mz, intensity = bin_points(
            mz, intensity, curve if is_linear else (curve[0], curve[1].clip(max=0.6))
        )
        # pyopenms works in single precision and cuts off what is negative.
        lowest = intensity.min()
        unit = float(intensity.max() - lowest) or 1.0
        scaled = ((intensity - lowest) * (1 / unit)).astype(np.float32)
        signal = smooth_and_flatten(scaled, _width_in_points(mz, curve))
        level, noise = level_and_noise(signal, one_ion / unit, NOISE_BLOCK * BINNED_WIDTH)
        return cls(mz, signal - level, noise, unit, curve, is_linear)

    @property
    def resolved_below(self) -> float:
        """The m/z from which isotopes merge, going by the heaviest peaks that show them."""
        at, widths = self.widths
        return float(MERGING_WIDTH * max(at[-1], 1) / max(widths[-1], 1e-9))

    def width_at(self, mz: Floats) -> Floats:
        return np.interp(mz, *self.widths)

    def tops(self, signal_to_noise: float) -> Ints:
        """The highest point of each peak. A bump on another peak's top or flank is none."""
        y = self.height
        is_top = (y[1:-1] > y[:-2]) & (y[1:-1] >= y[2:])
        tops = 1 + np.flatnonzero(is_top & (y[1:-1] > signal_to_noise * self.noise[1:-1]))
        # Towards any higher point nearby, the signal must first dip by more than its noise.
        dip = np.maximum(0.05 * y[tops], min(signal_to_noise / 2, 3) * self.noise[tops])
        dip = np.maximum(dip, np.sqrt(y[tops] * self.noise[tops]) * 0.5)
        stands_out = np.ones(len(tops), bool)
        for side in (-1, 1):
            flank = y[self._flank(tops, side, 3 * BINNED_WIDTH)]
            is_higher = flank > y[tops, None] if side > 0 else flank >= y[tops, None]
            has_dipped = np.minimum.accumulate(flank, axis=1) < (y[tops] - dip)[:, None]
            stands_out &= ~(is_higher & ~has_dipped).any(axis=1)
        return tops[stands_out]

    def centroids(self, tops: Ints) -> Floats:
        """The apex of a spline through each top."""
        import pyopenms

        if not len(tops):
            return self.mz[tops]
        # The picker spends its time on the maxima of the noise, so it is shown only the tops.
        is_shown = np.zeros(len(self.mz), bool)
        is_shown[(tops[:, None] + np.arange(-2, 3)).clip(0, len(self.mz) - 1)] = True
        shown, picked = pyopenms.MSSpectrum(), pyopenms.MSSpectrum()
        heights = (self.height[is_shown] / self.height.max()).clip(1e-7) * 1e6
        shown.set_peaks((self.mz[is_shown], heights.astype(np.float32)))
        configured(pyopenms.PeakPickerHiRes(), signal_to_noise=0.0).pick(shown, picked)
        if not picked.size():
            return self.mz[tops]
        apexes = picked.get_peaks()[0]
        apexes = apexes[nearest(apexes, self.mz[tops])]
        is_own = (apexes > self.mz[tops - 1]) & (apexes < self.mz[tops + 1])
        return np.where(is_own, apexes, self.mz[tops])

    def centres_of_mass(self, tops: Ints) -> Floats:
        """An envelope is skewed, so its average mass lies above its apex."""
        peak = self.height[tops].astype(float)
        total, moment = peak.copy(), peak * self.mz[tops]
        for side in (-1, 1):
            flank = self._flank(tops, side, 2 * BINNED_WIDTH)
            heights = self.height[flank]
            is_falling = np.diff(heights, axis=1, prepend=peak[:, None]) < 0.05 * peak[:, None]
            weights = heights * np.logical_and.accumulate(is_falling & (heights > 0), axis=1)
            total += weights.sum(axis=1)
            moment += (weights * self.mz[flank]).sum(axis=1)
        return moment / total

    def _flank(self, tops: Ints, side: int, length: int) -> Ints:
        return (tops[:, None] + side * np.arange(1, length + 1)).clip(0, len(self.mz) - 1)


def _blocks(values: Floats, size: int) -> Floats:
    """Rows of at least `size` values, or one row. A few values at the end are left out."""
    n_blocks = max(len(values) // size, 1)
    return values[: len(values) // n_blocks * n_blocks].reshape(n_blocks, -1)


def _means(values: Floats, size: int) -> Floats:
    """Of each `size` values. A few at the end are left out."""
    return np.einsum("ij->i", values[: len(values) // size * size].reshape(-1, size)) / size


def _centres(blocks: Floats) -> Floats:
    return (np.arange(len(blocks)) + 0.5) * blocks.shape[1]


def _quantiles(rows: Floats, *shares: float) -> Floats:
    """Several times as fast as np.quantile."""
    return np.sort(rows, axis=1)[:, [int(share * rows.shape[1]) for share in shares]].T


def _running_quantile(values: Floats, size: int, share: float = 0.5) -> Floats:
    last = max(len(values) - 1, 1)
    near = np.abs(np.arange(len(values))[:, None] + np.arange(size) - size // 2)
    mirrored = np.minimum(near, 2 * last - near).clip(0, len(values) - 1)
    return _quantiles(values[mirrored], share)[0]


def _at_points(of_blocks: Floats, n_points: int) -> Floats:
    """Interpolated in steps of 32 points, which is as good as at each and much quicker."""
    centres = (np.arange(len(of_blocks)) + 0.5) * (n_points // len(of_blocks))
    steps = np.interp(np.arange(16, n_points + 32, 32), centres, of_blocks)
    return np.repeat(steps.astype(np.float32), 32)[:n_points]


def _width_in_points(mz: Floats, widths: tuple[Floats, Floats]) -> float:
    at = mz.searchsorted(widths[0]).clip(2, len(mz) - 3)
    return float(np.median(4 * widths[1] / np.maximum(mz[at + 2] - mz[at - 2], 1e-9)))


def _least_step(values: Floats) -> float:
    """What one counted ion adds, if ions were counted. Next to nothing otherwise."""
    steps = np.diff(np.sort(values[:: len(values) // 4000 + 1]))
    steps = steps[steps > 0]
    return float(steps.min()) if len(steps) else 0.0
