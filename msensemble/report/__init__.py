"""The page, mzTab, idXML and plots."""
