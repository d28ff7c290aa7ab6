// Package front is the Beliefscope kernel: a relay between Jupyter and an
// unmodified GoNB. Run it with "beliefscope lab", "beliefscope run" or
// "beliefscope kernel install".
//
// Before the first cell it makes Beliefscope's packages importable, and imports
// them. It adds four magics, each short for one line of Go:
//
//	%recordings          show.Recordings()
//	%episode NAME [N]    show.Episode(show.Must(data.Open(NAME)), N)
//	%probe NAME COLUMN   show.Value(show.Must(probe.Sweep(show.Must(data.Open(NAME)), COLUMN)))
//	%figure ID [DIR...]  show.Value(show.Must(figures.Build(ID, DIR...)))
//
// It also closes the ways in which GoNB lets a mistake pass. An unknown magic,
// a shell command that fails, and a line of a raw string that GoNB would run as
// a command are errors. Cells queued behind an error do not run. An interrupt
// that arrives while a cell compiles still stops it. A wrongly signed message
// is dropped, where it would end GoNB.
//
// It limits what one cell shows, and gives a compile error the user's own line
// and a remedy. It shows the episode of a point that is clicked, without a cell.
//
// All else passes through as it is: input prompts, completion,
// inspection, widgets and shutdown.
package front
