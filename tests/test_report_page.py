"""report.html in Chromium or Chrome."""

import os
import shutil

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect, sync_playwright

from msensemble import Spectrum, identify
from msensemble.report.page import write_page
from msensemble.report.wells import ROW_NAMES, lay_out


@pytest.fixture(scope="module")
def browser():
    names = ["chromium", "chromium-browser", "google-chrome", "chrome"]
    program = next(filter(None, map(shutil.which, names)), None)
    if not program:
        pytest.skip("neither Chromium nor Chrome is on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def show(browser, tmp_path):
    """Opens a result's page. It may raise no error, and ask for nothing but itself."""
    page, path, events = browser.new_page(offline=True), tmp_path / "report.html", []
    for event in ("pageerror", "console", "dialog"):
        page.on(event, lambda what: events.append(what))
    page.on("request", lambda request: events.append(request.url))

    def show(result):
        write_page(result, path)
        page.goto(path.as_uri())
        page.wait_for_selector("#spot h2")
        return page

    yield show
    page.close()
    assert events == [path.as_uri()]


def listed(page):
    return page.locator("#spots tbody tr:visible td:first-child").all_text_contents()


def test_a_well_shows_its_spot_as_the_tables_have_it(show, example_result):
    page, name = show(example_result), "plate spot=B2"
    page.locator(".plate .mixture").click()
    expect(page.locator("#spot h2")).to_have_text(name)
    peaks = example_result.peaks.query("spectrum == @name")
    assert page.locator(".card:has(h3:text-is('Spectrum')) .stick").count() == len(peaks)

    matches = example_result.peptides.query("spectrum == @name and matched")
    assert matches.component.nunique() == 2
    for component, own in matches.groupby("component"):
        page.locator(".tabs button").nth(component - 1).click()
        assert page.locator(".plot .predicted").count() == len(own)
        assert page.locator(".plot circle.before").count() == len(own)
        covered = {at for row in own.itertuples() for at in range(row.start, row.end + 1)}
        sequence = example_result.sequences[own.protein.iloc[0]]
        marked = page.locator(".sequence mark").all_inner_texts()
        assert marked == [sequence[at - 1] for at in sorted(covered)]
        rows = page.locator(".card:has(h3:text-is('Matched peptides'))").inner_text()
        assert all(letters in rows for letters in own.sequence)


def test_sorting_filtering_keys_and_zoom(show, example_result):
    page = show(example_result)
    spectrum = page.locator(".card:has(h3:text-is('Spectrum')) svg")
    n_peaks = spectrum.locator(".stick").count()
    spectrum.drag_to(
        spectrum, source_position={"x": 100, "y": 90}, target_position={"x": 300, "y": 90}
    )
    assert 0 < spectrum.locator(".stick").count() < n_peaks
    spectrum.click()
    assert spectrum.locator(".stick").count() == n_peaks

    page.keyboard.press("ArrowRight")
    expect(page.locator("#spot h2")).to_have_text("plate spot=A2")

    page.locator("#spots").get_by_role("button", name="Expect").click()
    best = example_result.proteins.query("rank == 1 and component == 1").sort_values("expect")
    assert listed(page)[: len(best)] == best.spectrum.tolist()
    for wanted, wells in {"sim006": "B2", "mixture": "B2", "not identified": "B3"}.items():
        page.fill("#filter", wanted)
        assert listed(page) == [f"plate spot={wells}"]
    page.fill("#filter", "identified")
    assert (len(listed(page)), page.locator(".plate .filtered").count()) == (5, 1)


def test_every_kind_of_spot_says_why(show, example, example_result, tmp_path):
    masses = example_result.peaks.query("spectrum == 'plate spot=A1'").mz.to_numpy()
    spots = [Spectrum(masses, id="masses only"), Spectrum(np.array([1000.5]), id="one peak")]
    spots += [Spectrum(masses + 7, id="shifted"), tmp_path / "absent.txt"]
    page = show(identify(spots, example / "proteins.fasta", scorer="poisson"))
    reasons = {
        "masses only": "is within the limit of 0.01",
        "one peak": "Not identified: only 1 peak",
        "shifted": "Not identified",
        "absent": "no such file",
    }
    for name, reason in reasons.items():
        page.get_by_role("link", name=name).click()
        expect(page.locator(".verdict")).to_contain_text(reason)
        assert "NaN" not in page.locator("#spot").inner_html()


def test_markup_in_headers_and_file_names_stays_text(show, example, example_result, tmp_path):
    markup = "</script><img src=x onerror=alert(1)><!-- \"'&amp; {{ 7 * 7 }}"
    name = 'A1 "><img src=x onerror=alert(1)>&lt;' if os.name == "posix" else "A1 '&lt;"
    fasta = (example / "proteins.fasta").read_text().replace("simulated protein", markup)
    (tmp_path / f"{name}.fasta").write_text(fasta.replace("SIM001", "<img>"))
    for file in (name, "A2"):
        peaks = example_result.peaks.query("spectrum == 'plate spot=A1'")
        np.savetxt(tmp_path / f"{file}.txt", peaks[["mz", "intensity"]])
    page = show(identify(sorted(tmp_path.glob("*.txt")), tmp_path / f"{name}.fasta"))

    assert page.locator("img").count() == 0
    assert page.locator("#spot h2").inner_text() == name
    assert f"{name}.fasta" in page.locator("header").inner_text()
    assert page.locator(".plate title").first.text_content() == f"{name}: <img>"
    for place in ("#spots", ".verdict"):
        assert f"<img> {markup}" in page.locator(place).inner_text()


def test_a_plate_of_1536_draws_one_spot_at_a_time(show, example_result, tmp_path):
    wells = [f"{row}{column}" for row in ROW_NAMES for column in range(1, 49)]
    copies = pd.DataFrame({"spectrum": np.resize(example_result.spectra.spectrum, 1536)})
    tables = {
        name: copies.assign(well=wells)
        .merge(getattr(example_result, name))
        .assign(spectrum=lambda table: table.pop("well"))
        for name in ("proteins", "peptides", "spectra", "peaks")
    }
    page = show(example_result.with_tables(**tables))
    page.locator(".plate circle[cx='460'][cy='310']").click()
    expect(page.locator("#spot h2")).to_have_text("AF47")
    expect(page.locator("#spots .chosen")).to_be_in_viewport()
    assert page.locator(".plate circle").count() == 1536
    assert page.locator("*").count() < 20 * 1536
    assert (tmp_path / "report.html").stat().st_size < 5000 * 1536


@pytest.mark.parametrize(
    ("names", "plates"),
    [
        (["0_A11_1SRef", "0_P24_1SRef"], [((16, 24), [(0, 10), (15, 23)])]),
        (["P1_a01", "P1_h12"], [((8, 12), [(0, 0), (7, 11)])]),
        (
            ["x/A1", "x/A2", "y/A1", "y/B1"],
            [((2, 3), [(0, 0), (0, 1)]), ((2, 3), [(0, 0), (1, 0)])],
        ),
        (["BSA_50fmol", "blank", "band B2"], []),
        (["A1_first", "A1_second"], []),
    ],
)
def test_wells_are_read_from_names(names, plates):
    assert [(plate.shape, list(plate.spots)) for plate in lay_out(names)] == plates
