"""report.html in Chromium or Chrome."""

import os
import re
import shutil
import subprocess
from dataclasses import replace
from datetime import date
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect, sync_playwright

from msensemble import Spectrum, combine, identify, read_results, use_plugins, write_results
from msensemble.report.page import render_page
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
    path, pages, events = tmp_path / "report.html", [], []

    def show(result, address="", width=1400, **options):
        path.write_bytes(render_page(result))
        page = browser.new_page(offline=True, viewport={"width": width, "height": 800}, **options)
        pages.append(page)
        for event in ("pageerror", "console", "dialog"):
            page.on(event, lambda what: events.append(what))
        page.on("request", lambda request: events.append(request.url))
        page.set_default_timeout(10_000)
        page.goto(path.as_uri() + address)
        return page

    yield show
    for page in pages:
        page.close()
    assert set(events) == {path.as_uri()}


def listed(page):
    return page.locator("#spots tbody a").all_text_contents()


def changed(result, where, **cells):
    """With these cells in the rank-1 rows of the proteins that the query names."""
    proteins = result.proteins.copy()
    for column, value in cells.items():
        proteins.loc[proteins.eval(f"rank == 1 and {where}"), column] = value
    return result.with_tables(proteins=proteins)


def printed(page, tmp_path, paper="Letter"):
    """The text of each sheet."""
    if not shutil.which("pdftotext"):
        pytest.skip("pdftotext is not on the PATH")
    page.pdf(path=tmp_path / "printed.pdf", format=paper)
    text = subprocess.check_output(["pdftotext", "-layout", tmp_path / "printed.pdf", "-"])
    return [" ".join(sheet.split()) for sheet in text.decode().split("\f")[:-1]]


def test_a_well_shows_its_spot_as_the_tables_have_it(show, example_result):
    page, name = show(example_result), "plate spot=B2"
    page.locator(".plate .mixture").click()
    expect(page.locator("#spot h2")).to_have_text(name)
    peaks = example_result.peaks.query("spectrum == @name")
    assert page.locator("#spectrum .stick").count() == len(peaks)
    unmatched = peaks.query("component == 0 and not background").mz
    assert page.locator("#unmatched .mass:visible").all_inner_texts() == as_masses(unmatched)
    labels = page.locator("#spectrum .label").all_text_contents()
    assert {label for label in labels if re.fullmatch(r"\d+\.\d+", label)} <= {*as_masses(peaks.mz)}

    matches = example_result.peptides.query("spectrum == @name and matched")
    hits = example_result.proteins.query("spectrum == @name and rank == 1").set_index("component")
    assert len(hits) == 2
    for component, own in matches.groupby("component"):
        hit = hits.loc[component]
        page.locator(".tabs button").nth(component - 1).click()
        assert page.locator(".plot .predicted").count() == len(own)
        assert page.locator(".plot circle.before").count() == len(own)
        covered = {at for row in own.itertuples() for at in range(row.start, row.end + 1)}
        sequence = example_result.sequences[hit.protein]
        marked = page.locator(".sequence mark").all_inner_texts()
        assert marked == [sequence[at - 1] for at in sorted(covered)]
        assert page.locator(".sequence span").nth(3).get_attribute("data-first") == "31"
        assert page.locator("#peptides .letters").all_inner_texts() == own.sequence.tolist()
        assert page.locator("#peptides .mass").all_inner_texts() == as_masses(own.observed_mz)
        assert page.locator("#spectrum g:not(.thin) > .stick").count() == hit.matched_peptides
        figures = f"matches {hit.matched_peptides} peptides, which cover {hit.coverage:.0%}"
        expect(page.locator(".verdict")).to_contain_text(figures)


def as_masses(mz):
    return [f"{value:.3f}" for value in mz]


def test_a_rejected_component_says_so_and_stays_chosen(show, example_result):
    result = changed(example_result, "component == 2", identified=False, q_value=0.01004)
    page = show(result, "#spot=plate+spot%3DB2")
    expect(page.locator(".verdict")).to_contain_text("within the limit")
    page.get_by_role("button", name="SIM006 rejected, q = 0.01004").click()
    assert page.url.endswith("#spot=plate+spot%3DB2&component=2")
    for step in (lambda: page.set_viewport_size({"width": 700, "height": 800}), page.reload):
        step()
        expect(page.locator(".verdict.rejected")).to_contain_text("0.01004 is above the limit")
        expect(page.locator(".verdict")).not_to_contain_text("within the limit")
        expect(page.locator("#peptides h3")).to_contain_text("SIM006")
    page.go_back()
    expect(page.locator("#peptides h3")).to_contain_text("SIM005")
    expect(show(result, "#spot=Z9").locator("#notice")).to_contain_text("no spot named “Z9”")


def test_the_raw_profile_has_its_tops_under_the_picked_peaks(show, example_result, tmp_path):
    write_results(example_result, tmp_path / "stored")
    page = show(combine({"monday": read_results(tmp_path / "stored")}))
    page.locator("#peptides .mass").first.click()
    expect(page.locator(".readout")).to_contain_text("VTFEVER")
    x, y = (
        np.array(re.findall(r"[\d.]+", page.get_attribute(".trace", "d")), float).reshape(-1, 2).T
    )
    picked = float(page.get_attribute("#spectrum .component-1 .stick", "x1"))
    pixels_per_da = page.locator("#spectrum svg").first.bounding_box()["width"] / 15
    assert abs(x[y.argmin()] - picked) < 0.1 * pixels_per_da
    valley, isotope = (np.interp(picked + da * pixels_per_da, x, y) for da in (0.5, 0.95))
    assert isotope < valley - 20


def test_the_list_sorts_on_exact_values(show, example_result):
    proteins = example_result.proteins
    nearly_equal = 1 - 1e-5 * np.arange(len(proteins))
    close = proteins.assign(expect=1e-5 * nearly_equal, coverage=0.5 * nearly_equal)
    page = show(example_result.with_tables(proteins=close))
    names = example_result.spectra.spectrum.tolist()
    for heading, order in [("Expect", -1), ("Expect", 1), ("Coverage", -1)]:
        page.locator("#spots").get_by_role("button", name=heading).click()
        assert listed(page) == names[::order]


def test_the_filter_finds_counts_and_survives_back(show, example_result):
    result = changed(example_result, "protein == 'SIM002'", group="TWIN1;TWIN2")
    result = changed(result, "protein == 'SIM004'", error_probability=0.2)
    page = show(changed(result, "protein == 'SIM003'", contaminant=True))
    wells = {"twin2": "A2", "contaminant": "A3", "mixture": "B2", "not identified": "B3"}
    for wanted, well in (wells | {"doubtful": "B1"}).items():
        page.fill("#filter", wanted)
        assert listed(page) == [f"plate spot={well}"]
    page.fill("#filter", "identified")
    assert (page.inner_text("#count"), page.locator(".plate .filtered").count()) == (
        "5 of 6 spots",
        1,
    )
    page.locator(".plate circle").nth(1).click()
    page.fill("#filter", "sim006")
    (second,) = result.proteins.query("protein == 'SIM006' and identified").itertuples()
    figures = page.locator("#spots tbody .number").all_inner_texts()
    assert figures[1:] == [str(second.matched_peptides), f"{second.coverage:.0%}"]
    page.locator("#spots tbody a").click()
    expect(page.locator("#peptides h3")).to_contain_text("SIM006")
    for step in (page.go_back, page.go_back, page.reload):
        step()
        assert (page.input_value("#filter"), listed(page)) == ("sim006", ["plate spot=B2"])
    expect(page.locator("#spot h2")).to_have_text("plate spot=A1")


def test_the_mouse_and_the_keyboard(show, example_result):
    page = show(example_result)
    for key in ("Tab", "Enter", "ArrowRight", "Tab"):
        page.keyboard.press(key)
    expect(page.locator("#spot h2")).to_have_text("plate spot=A2")
    expect(page.locator("#spectrum").get_by_role("button", name="Zoom in")).to_be_focused()

    frame, sticks = page.locator(".zoomable"), page.locator("#spectrum .stick")
    n_peaks = sticks.count()
    frame.drag_to(frame, source_position={"x": 100, "y": 90}, target_position={"x": 300, "y": 90})
    assert 0 < sticks.count() < n_peaks
    frame.dblclick()
    assert sticks.count() == n_peaks

    page.locator("#spots a[tabindex='0']").focus()
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    expect(page.locator("#spot h2")).to_have_text("plate spot=A3")
    expect(page.locator("#evidence")).to_be_focused()


@pytest.mark.parametrize("width", [390, 1024])
def test_a_small_screen_and_fingers(show, example_result, width):
    pooled = combine({"20150326_SF_YG65_94_a_long_name": example_result})
    page = show(pooled, width=width, has_touch=True)
    assert page.locator("#spots td:nth-child(2)").first.bounding_box()["width"] > 300
    page.locator("#spots tbody a").nth(4).tap()
    expect(page.locator("#spot h2")).to_be_in_viewport()
    is_cut = "all => all.some(e => e.scrollWidth > e.clientWidth)"
    assert not page.locator("html, #spots td:first-child, #spot .card").evaluate_all(is_cut)
    assert page.locator("#peptides td.wide").first.bounding_box()["width"] > 300

    sticks, device = page.locator("#spectrum .stick"), page.context.new_cdp_session(page)
    n_peaks = sticks.count()
    for fingers in ([(0.2, 0.5)], [(0.45, 0.2), (0.55, 0.8)]):  # a drag, and a pinch
        page.get_by_role("button", name="Whole spectrum").tap()
        assert sticks.count() == n_peaks
        page.locator(".zoomable").scroll_into_view_if_needed()
        box = page.locator(".zoomable").bounding_box()
        for step, places in enumerate(np.linspace(*np.transpose(fingers), 5)):
            points = [{"x": box["x"] + at * box["width"], "y": box["y"] + 90} for at in places]
            kind = "touchMove" if step else "touchStart"
            device.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
        page.wait_for_timeout(200)  # at rest, or the next tap would only stop a fling
        device.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
        expect(sticks).not_to_have_count(n_peaks)


def test_a_spot_is_printed_alone_and_the_summary_whole(show, example_result, tmp_path):
    page = show(example_result, "#spot=plate+spot%3DB2&component=2", width=390)
    text = " ".join(printed(page, tmp_path))
    wanted = ["plate.mzML.gz", date.today().isoformat(), "Identified: SIM006", "Digestion: Trypsin"]
    assert all(words in text for words in wanted)
    assert all(letters in text for letters in page.locator(".letters").all_inner_texts())
    assert "spot=A1" not in text

    page.fill("#filter", "B2")
    page.get_by_role("link", name="Plate summary").click()
    text = " ".join(printed(page, tmp_path))
    assert all(name in text for name in [*example_result.spectra.spectrum, "SIM006", "miscleaved"])
    assert not re.search(r"\b(inf|None|nan|True)\b|Unmatched peaks", text)


@pytest.mark.parametrize("paper", ["A4", "Letter"])
def test_a_huge_spot_is_printed_on_three_pages(show, example_result, tmp_path, paper):
    """Six components, a sequence as long as titin's, and hundreds of peptides and peaks."""
    tables = dict(example_result.tables)
    own = {
        name: tables[name].query("spectrum == 'plate spot=A1'")
        for name in ("proteins", "peptides", "peaks")
    }
    group = ";".join(f"XP_0000000{n}.1" for n in range(300))
    hits = own["proteins"].assign(group=group, description="a long description " * 12)
    tables["proteins"] = pd.concat(hits.assign(component=n) for n in range(1, 7))
    tables["peptides"] = pd.concat(
        own["peptides"].eval(f"mz = mz + {n}\nstart = start + {416 * n}\nend = end + {416 * n}")
        for n in range(30)
    )
    others = own["peaks"].assign(component=0, explanation="many words " * 8)
    tables["peaks"] = pd.concat([own["peaks"], *[others] * 15])
    tables["sequences"] = tables["sequences"].assign(sequence=tables["sequences"].sequence * 80)
    tables["spectra"] = tables["spectra"].assign(sample_name="x", sample_notes="a note " * 500)
    sheets = printed(show(example_result.with_tables(**tables)), tmp_path, paper)
    assert len(sheets) == 3
    assert "peptides.tsv has all" in " ".join(sheets)
    assert "False discovery" in sheets[-1]


def test_what_the_analyses_add_is_put_in_words(show, example_result):
    fox = {"description": "Collagen OS=Cebus imitator OX=2715852", "collagen": True}
    result = changed(example_result, "protein == 'SIM001'", **fox, error_probability=0.123)
    result = changed(result, "protein == 'SIM001'", taxon="Carnivora", taxon_rank="order")
    result = changed(result, "protein == 'SIM002'", relative=True)
    result = changed(result, "protein == 'SIM006'", contaminant=True)
    shift = {"shift": 14.0157, "peptides": 9, "by_chance": 0.4, "residue": "E", "unimod": "Methyl"}
    chains = result.tables["chains"].assign(start=25, n_terminus="after a signal peptide")
    result = result.with_tables(shifts=pd.DataFrame([shift]), chains=chains)
    page = show(replace(result, remarks=("The data say otherwise.",)))
    wanted = {
        "#spot=plate+spot%3DA1": [
            *("Carnivora (order)", "run msensemble zooms on", "but doubtful", "is wrong is 12%"),
            *("mature chain is residues 25–416", "after a signal peptide"),
        ],
        "#spot=plate+spot%3DA2": ["This entry or a relative: SIM002"],
        "#spot=plate+spot%3DB2&component=2": ["A contaminant: SIM006"],
        "#view=summary": ["+14.02", "Methyl", "oxidised M", "Carnivora (1 spectrum)"],
    }
    for address, phrases in wanted.items():
        page.goto(page.url.partition("#")[0] + address)
        for words in [*phrases, "The data say otherwise.", "carbamidomethyl cysteine"]:
            expect(page.locator("body")).to_contain_text(words, use_inner_text=True)
        assert "Cebus" not in page.inner_text("body")


def test_neutral_masses_have_the_errors_of_their_ions(show, example, example_result):
    peaks = example_result.peaks.query("spectrum == 'plate spot=A1'")
    legends = []
    for ion, lighter in {"MH+": 0, "M": 1.007276}.items():
        spot = Spectrum(peaks.mz.to_numpy() - lighter, peaks.intensity.to_numpy())
        page = show(identify(spot, example / "proteins.fasta", ion=ion))
        legends.append(page.inner_text("#errors li"))
    assert legends[0] == legends[1]
    assert "Measured neutral masses" in page.text_content("#peptides thead")


def test_known_accessions_are_links(show, example_result):
    links = {
        "P02769": "https://www.uniprot.org/uniprotkb/P02769",
        "A0A024R161-2": "https://www.uniprot.org/uniprotkb/A0A024R161",
        "WP_007324036.1": "https://www.ncbi.nlm.nih.gov/protein/WP_007324036.1",
        "gi|9945819|gb|AAG03391.1|": "https://www.ncbi.nlm.nih.gov/protein/AAG03391.1",
    }
    group = ";".join([*links, "ALBU_BOVIN", "P02769_mutant"])
    page = show(changed(example_result, "protein == 'SIM001'", group=group))
    found = page.locator("#spot .external").all()
    assert {link.inner_text(): link.get_attribute("href") for link in found} == links


def test_every_spot_is_shown_without_analyses_and_from_format_1(show, example):
    with use_plugins(without=["explanations", "open-search", "taxon"]):
        bare = identify(example / "plate.mzML.gz", example / "proteins.fasta")
    assert "explanation" not in bare.peaks
    for result in (bare, read_results(Path(__file__).parent / "stored" / "result-format-1")):
        page = show(result)
        for link in [*page.locator("#spots tbody a").all(), page.locator("#to-summary")]:
            link.click()
            text = page.inner_text("#evidence")
            assert re.search("dentified|Failed|Plate summary", text)
            assert not re.search(r"NaN|undefined|null|false|-0(\.0*)? ", text)


def test_without_its_script_the_page_is_the_summary(show, example_result):
    page = show(example_result, java_script_enabled=False)
    assert "SIM005, SIM006" in page.inner_text("#summary")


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
        assert all(words in page.inner_text(place) for words in ("<img>", markup))


def test_a_plate_of_1536_draws_one_spot_at_a_time(show, example_result, tmp_path):
    wells = [f"{row}{column}" for row in ROW_NAMES for column in range(1, 49)]
    copies = pd.DataFrame({"spectrum": np.resize(example_result.spectra.spectrum, 1536)})
    tables = {
        name: copies.assign(well=wells)
        .merge(getattr(example_result, name))
        .assign(spectrum=lambda table: table.pop("well"))
        for name in ("proteins", "peptides", "spectra", "peaks")
    }
    tables = {"sequences": example_result.tables["sequences"], **tables}
    page = show(replace(example_result, tables=tables))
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
