"""Writes small spectrum files, by the formats' own specifications."""

import base64
import zlib

import numpy as np

MZ = np.array([842.5094, 927.4934, 1045.5637, 1479.7954, 1567.7427, 2211.1046])
HEIGHT = np.array([1500.0, 320.5, 87.25, 12345.5, 999.0, 4100.75])


def encode(values, dtype="<f8", compress=False):
    raw = np.asarray(values, dtype).tobytes()
    return base64.b64encode(zlib.compress(raw) if compress else raw).decode()


def term(number, value="", name=""):
    return f'<cvParam accession="MS:{number}" name="{name}" value="{value}"/>'


def mzml_spectrum(mz=MZ, height=HEIGHT, id="a", level=1, dtype="<f8", compress=False):
    terms = term({"<f8": 1000523, "<f4": 1000521}[dtype]) + term(1000574 if compress else 1000576)
    arrays = "".join(
        f"<binaryDataArray>{terms}{term(kind)}<binary>{encode(values, dtype, compress)}</binary>"
        "</binaryDataArray>"
        for kind, values in [(1000514, mz), (1000515, height)]
    )
    return (
        f'<spectrum id="{id}" defaultArrayLength="{len(mz)}">{term(1000511, level)}'
        f"<binaryDataArrayList>{arrays}</binaryDataArrayList></spectrum>"
    )


def mzml(*spectra):
    return (
        '<?xml version="1.0"?><mzML xmlns="http://psi.hupo.org/ms/mzml"><run><spectrumList>'
        f"{''.join(spectra)}</spectrumList></run></mzML>"
    )


def mzxml(mz=MZ, height=HEIGHT):
    return (
        f'<mzXML><msRun><scan num="1" msLevel="1" peaksCount="{len(mz)}">'
        '<peaks precision="64" compressionType="zlib">'
        f"{encode(np.c_[mz, height], '>f8', True)}</peaks>"
        '<scan num="2" msLevel="2" peaksCount="0"><peaks/></scan></scan></msRun></mzXML>'
    )


def mzdata(mz=MZ, height=HEIGHT):
    arrays = "".join(
        f'<{kind}ArrayBinary><data precision="64" endian="big" length="{len(values)}">'
        f"{encode(values, '>f8')}</data></{kind}ArrayBinary>"
        for kind, values in [("mz", mz), ("inten", height)]
    )
    return f'<mzData><spectrumList><spectrum id="1">{arrays}</spectrum></spectrumList></mzData>'


def msd(mz=MZ, height=HEIGHT):
    arrays = "".join(
        f'<{kind}Array precision="64" compression="zlib" endian="little">'
        f"{encode(values, compress=True)}</{kind}Array>"
        for kind, values in [("mz", mz), ("int", height)]
    )
    return f'<mSD version="2.2"><spectrum>{arrays}</spectrum></mSD>'


def rows(layout, mz=MZ, height=HEIGHT):
    return "".join(layout.format(*peak) for peak in zip(mz.tolist(), height.tolist(), strict=True))


def flex_peak_list(mz=MZ, height=HEIGHT):
    return f"<pklist>{rows('<pk><absi>{1}</absi><mass>{0}</mass></pk>', mz, height)}</pklist>"


def mgf(mz=MZ, height=HEIGHT):
    peaks = rows("{} {}\n", mz, height)
    return f"COM=x\nBEGIN IONS\n{peaks}END IONS\nBEGIN IONS\nPEPMASS=927.5\n175.1 4\nEND IONS\n"


def csv(mz=MZ, height=HEIGHT):
    return "m/z,intensity\n" + rows("{},{}\n", mz, height)


WRITERS = {
    "mzML": lambda *arrays: mzml(mzml_spectrum(*arrays, compress=True)),
    "mzXML": mzxml,
    "mzData": mzdata,
    "msd": msd,
    "xml": flex_peak_list,
    "mgf": mgf,
    "csv": csv,
    "pkl": lambda *arrays: rows("{}\t{}\n", *arrays),
}


def write_fid(folder, intensity, **parameters):
    folder.mkdir(parents=True)
    np.asarray(intensity, "<i4").tofile(folder / "fid")
    usual = {"TD": len(intensity), "DELAY": 40_000, "DW": 0.5, "ML1": 4e5, "ML2": 250, "ML3": -0.05}
    lines = [f"##${key}= {value} \r\n" for key, value in (usual | parameters).items()]
    (folder / "acqu").write_text("".join(lines) + "##END=\n")
    return folder / "fid"
