"""Smooths a profile spectrum, removes its baseline and finds the tops of its peaks."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from msensemble import Floats, Ints, nearest

# Points are averaged in bins until a peak has about this width, so one filter fits all of them.
BINNED_WIDTH = 5
NOISE_BLOCK = 200  # peak widths
UNRESOLVED_WIDTH = 1.0  # Da; a wider peak is a whole isotope envelope


def looks_like_profile(mz: Floats, declared: bool | None) -> bool:
    """A profile is sampled at steps that hardly change from one to the next."""
    if len(mz) < 30:
        return False
    at = np.arange(1, len(mz) - 1, len(mz) // 3000 + 1)
    before, after = mz[at] - mz[at - 1], mz[at + 1] - mz[at]
    is_even = np.abs(after - before) <= 0.25 * after + 1e-7 * mz[at]
    # The isotopes in a list of centroids are evenly spaced too.
    is_isotope = np.abs(after - 1.003) < 0.1
    if is_even.mean() < 0.95 or declared is False:
        is_even &= ~is_isotope
    return bool(is_even.mean() > {True: 0.25, None: 0.4, False: 0.95}[declared])


def restore_zeros(mz: Floats, intensity: Floats) -> tuple[Floats, Floats]:
    """Many exports leave out the points with no signal, which brings distant peaks together."""
    steps = np.diff(mz)
    if np.count_nonzero(steps[1:] > 1.8 * steps[:-1]) < max(len(mz) // 2000, 2):
        return mz, intensity
    blocks = _blocks(steps, 200)
    usual = np.interp(np.arange(len(steps)), _centres(blocks), np.quantile(blocks, 0.2, axis=1))
    counts = np.rint(steps / np.maximum(usual, 1e-9)).clip(1, 30).astype(int)
    places = np.concatenate([[0], np.cumsum(counts)])
    filled = np.full(places[-1] + 1, min(intensity.min(), 0))
    filled[places] = intensity
    # A long gap is shortened in its middle, so that the flanks of peaks keep their spacing.
    gap = np.repeat(np.arange(len(steps)), counts)
    after, step = np.arange(len(gap)) - places[gap], np.minimum(usual, steps / counts)[gap]
    before = counts[gap] - after
    axis = np.where(after < before, mz[gap] + after * step, mz[gap + 1] - before * step)
    return np.append(axis, mz[-1]), filled


def measure_widths(mz: Floats, intensity: Floats) -> tuple[Floats, Floats]:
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
    clarity = height / np.maximum((high - low) / 2, 1e-3 * height.max() + 1e-300)
    # Single ions give tall spikes of a point or two.
    clarity *= np.where(n_points > 2, 1, 0.2) * ((left < top) & (top < right))
    if not clarity.any():
        return mz[:1], (mz[-1:] - mz[:1]) * BINNED_WIDTH / len(mz)
    rows = np.flatnonzero(clarity >= min(25, 0.6 * clarity.max()))
    span = mz[rows * size + right[rows]] - mz[rows * size + left[rows]]
    return mz[rows * size + top[rows]], span * n_points[rows] / (n_points[rows] + 1)


def width_curve(at: Floats, widths: Floats, is_linear: bool) -> tuple[Floats, Floats]:
    """The width to expect along the spectrum, from those that were measured."""
    is_typical = (widths > UNRESOLVED_WIDTH) == is_linear
    if is_typical.any():
        at, widths = at[is_typical], widths[is_typical]
    relative = _running_median(widths / np.maximum(at, 1), 5)
    if not is_linear:
        return at, np.minimum(relative * at, 0.6)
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
    counts = np.repeat(sizes, np.ceil(np.diff(borders) / sizes).astype(int)).astype(int)
    edges = np.concatenate([[0], np.cumsum(counts)])
    edges = edges[: np.searchsorted(edges, len(mz), side="right")]
    sums = np.concatenate([[0], np.cumsum(intensity)])
    return (mz[edges[:-1]] + mz[edges[1:] - 1]) / 2, np.diff(sums[edges]) / np.diff(edges)


def configured(algorithm: Any, **settings: Any) -> Any:
    parameters = algorithm.getParameters()
    for key, value in settings.items():
        parameters.getValue(key)  # raises for a misspelt key, of which setValue only warns
        parameters.setValue(key, value)
    algorithm.setParameters(parameters)
    return algorithm


def smooth_and_flatten(mz: Floats, intensity: Floats) -> Floats:
    import pyopenms

    spectrum, lowest, span = pyopenms.MSSpectrum(), intensity.min(), np.ptp(intensity) or 1.0
    # pyopenms works in single precision and cuts off what is negative.
    spectrum.set_peaks((np.array(mz), ((intensity - lowest) / span).astype(np.float32)))
    configured(
        pyopenms.SavitzkyGolayFilter(), frame_length=2 * BINNED_WIDTH - 1, polynomial_order=2
    ).filter(spectrum)
    configured(
        pyopenms.MorphologicalFilter(),
        struc_elem_length=40.0 * BINNED_WIDTH,
        struc_elem_unit="DataPoints",
    ).filter(spectrum)
    return spectrum.get_peaks()[1] * np.float64(span)


def level_and_noise(signal: Floats) -> tuple[Floats, Floats]:
    """The mean and standard deviation of the signal between peaks, at each point."""
    blocks = _blocks(signal, NOISE_BLOCK * BINNED_WIDTH)
    low, level, high = _quantiles(blocks, 0.16, 0.5, 0.84)
    # Counted ions give noise with a long upper tail, but peaks lengthen that tail further.
    noise = np.minimum(high - level, 3 * (level - low) + 1e-3 * signal.max())
    noise = np.maximum(noise, level - low).clip(3e-4 * signal.max() + 1e-300)
    points, centres = np.arange(len(signal), dtype=float), _centres(blocks)
    return np.interp(points, centres, level), np.interp(points, centres, _running_median(noise, 3))


@dataclass(frozen=True)
class Profile:
    mz: Floats
    height: Floats  # smoothed, above the baseline
    noise: Floats
    widths: tuple[Floats, Floats]  # m/z, and the width of a peak there
    is_linear: bool  # True if isotopes are not resolved

    @classmethod
    def from_points(cls, mz: Floats, intensity: Floats, is_linear: bool | None) -> Self:
        mz, intensity = restore_zeros(mz, intensity)
        at, widths = measure_widths(mz, intensity)
        if is_linear is None:
            # Matrix ions below 700 are resolved in either mode, and proteins in neither.
            peptides = widths[(at > 700) & (at < 4000)]
            is_linear = bool(np.median(peptides if len(peptides) else widths) > UNRESOLVED_WIDTH)
        curve = width_curve(at, widths, is_linear)
        mz, intensity = bin_points(mz, intensity, curve)
        signal = smooth_and_flatten(mz, intensity)
        level, noise = level_and_noise(signal)
        return cls(mz, signal - level, noise, curve, is_linear)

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

    def centroids(self, tops: Ints) -> tuple[Floats, Ints]:
        """The apex of a spline through each top, for those tops that have one."""
        import pyopenms

        if not len(tops):
            return self.mz[tops], tops
        # The picker spends its time on the maxima of the noise, so it is shown only the tops.
        is_shown = np.zeros(len(self.mz), bool)
        is_shown[(tops[:, None] + np.arange(-2, 3)).clip(0, len(self.mz) - 1)] = True
        shown, picked = pyopenms.MSSpectrum(), pyopenms.MSSpectrum()
        heights = (self.height[is_shown] / self.height.max()).clip(1e-7) * 1e6
        shown.set_peaks((self.mz[is_shown], heights.astype(np.float32)))
        configured(pyopenms.PeakPickerHiRes(), signal_to_noise=0.0).pick(shown, picked)
        if not picked.size():
            return self.mz[tops], tops
        apexes = picked.get_peaks()[0]
        apexes = apexes[nearest(apexes, self.mz[tops])]
        is_own = (apexes > self.mz[tops - 1]) & (apexes < self.mz[tops + 1])
        return np.where(is_own, apexes, self.mz[tops]), tops

    def centres_of_mass(self, tops: Ints) -> Floats:
        """An envelope is skewed, so its average mass lies above its apex."""
        peak = self.height[tops]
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


def _centres(blocks: Floats) -> Floats:
    return (np.arange(len(blocks)) + 0.5) * blocks.shape[1]


def _quantiles(rows: Floats, *shares: float) -> Floats:
    """Several times as fast as np.quantile."""
    return np.sort(rows, axis=1)[:, [int(share * rows.shape[1]) for share in shares]].T


def _running_median(values: Floats, size: int) -> Floats:
    mirrored = np.pad(values, size // 2, "reflect")
    return _quantiles(np.lib.stride_tricks.sliding_window_view(mirrored, size), 0.5)[0]
