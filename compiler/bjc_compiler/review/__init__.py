"""`bjc compile --review`: a person answers for each drafted trigger and check, in the browser or the terminal."""
