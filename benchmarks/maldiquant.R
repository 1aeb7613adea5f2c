# Picks monoisotopic peaks as MALDIquant's introduction does, for picking.py and speed_spectra.py.
# Arguments: baseline method, half window, signal to noise, fewest isotopes, repeats, then files
# of m/z and intensity.
# Writes FILE.peaks for each, and prints the least seconds that picking all of them took.
suppressMessages(library(MALDIquant))
arguments <- commandArgs(trailingOnly = TRUE)
half_window <- as.integer(arguments[2])
files <- arguments[-(1:5)]

read_spectrum <- function(file) {
  points <- matrix(readBin(file, "double", file.size(file) / 8), ncol = 2)
  createMassSpectrum(points[, 1], points[, 2])
}

pick <- function(spectrum) {
  spectrum <- transformIntensity(spectrum, method = "sqrt")
  spectrum <- smoothIntensity(spectrum, method = "SavitzkyGolay", halfWindowSize = half_window)
  spectrum <- removeBaseline(spectrum, method = arguments[1])
  peaks <- detectPeaks(spectrum, halfWindowSize = 2 * half_window, SNR = as.numeric(arguments[3]))
  monoisotopicPeaks(peaks, size = as.integer(arguments[4]):10)
}

spectra <- lapply(files, read_spectrum)
seconds <- Inf
for (attempt in seq_len(as.integer(arguments[5]))) {
  start <- Sys.time()
  picked <- suppressWarnings(lapply(spectra, pick))
  seconds <- min(seconds, as.numeric(Sys.time() - start, units = "secs"))
}
for (i in seq_along(files)) writeBin(mass(picked[[i]]), paste0(files[i], ".peaks"))
cat(seconds)
