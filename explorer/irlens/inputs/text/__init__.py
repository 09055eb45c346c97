"""Get IR out of what stands around it in a paste, and make whole what lacks a part."""
