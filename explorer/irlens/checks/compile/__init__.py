"""What compiling alone shows; one file for each kind of Finding."""
