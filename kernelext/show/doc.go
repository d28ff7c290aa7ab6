// Package show displays results in a notebook cell.
//
//	rec := show.Must(data.Open("matrix-type"))
//	show.Value(show.Must(probe.Sweep(rec, "opponent_type")))
//
// [Value] shows whatever a result offers, and [Folded] hides that behind a line.
// [Chart], [Frame], [Text] and
// [Markdown] show one thing each, [Episode] steps through an episode, and
// [Recordings] lists what can be opened. [Keep] and [Kept] carry a value to a
// later cell. Anything that fails ends the cell with one line, as [Must] does.
//
// Nothing shown needs a script, a kernel or a network, so it works in a saved
// notebook. If that is untrusted, JupyterLab asks for a click before it draws
// a chart. Only going on to another episode needs the kernel, which answers
// with [Clicked]. Text is shown as text, except by [Markdown]. Outside a
// notebook the same calls print plain text.
package show
