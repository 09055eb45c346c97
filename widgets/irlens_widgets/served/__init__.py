"""The live explorer on a page of its own, with no notebook and no kernel."""
