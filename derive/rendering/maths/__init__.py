"""The small part of TeX in which formulas arrive: parsed, measured, broken and printed."""
