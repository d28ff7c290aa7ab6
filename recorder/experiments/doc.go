// Package experiments turns a game into something to record.
//
// [Play] records what a model believes, says and does at each moment of any
// games.Game. [Hops] asks a chain of ever longer inferences, and [Steering]
// edits the belief to see whether the action follows. [Catalog] lists the
// experiments that the record command knows by name. [ForGame] makes such entries
// of your own game, [NewEntry] of your own experiment, and [Register] adds them.
//
// The order in which a question lists its options is drawn for each episode.
// List columns always follow the game's own order, never the listing.
package experiments
